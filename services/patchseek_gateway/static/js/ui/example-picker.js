// The large view in which the user says which part of an example they mean.

import { fill, h } from "../lib/dom.js";
import { button } from "./controls.js";
import { Lightbox } from "./lightbox.js";
import { picture } from "./picture.js";

/**
 * For `image`, or for the images of `grid`. `submit(image, boxes)` runs when the user presses
 * the button named `verb`, and `discard`, if given, when they remove the example.
 */
export function pickExample({ grid, image, verb, submit, discard }) {
  const [chosen, caption] = [h(".chosen"), h("p.hint")];
  const showChoice = (boxes) => {
    fill(chosen, picture(box.image, { boxes }, true));
    caption.textContent = boxes.length
      ? "Looking for what is in the box."
      : "Without a box, the whole image counts.";
  };
  const onimage = ({ boxes = [] }) => {
    box.editor.set(boxes);
    showChoice(boxes);
  };
  const box = new Lightbox({ grid, image, onimage, onboxes: showChoice });
  const closing = (action) => async () => {
    await action(box.image, box.editor.boxes);
    box.close();
  };
  const confirm = button(verb, closing(submit), {
    icon: "search",
    look: ".primary.large",
    key: "Enter",
  });
  fill(
    box.panel,
    h(
      "section",
      h("h3", "What do you mean?"),
      h("p", "Drag a box around it."),
      chosen,
      caption,
      confirm,
    ),
    h(
      "section",
      button("Add a box", () => box.editor.add(), { icon: "box", key: "A" }),
      discard && button("Remove this example", closing(discard), { icon: "trash" }),
      h("p.hint.keys-only", "Arrows move a box, and Shift with arrows resizes it."),
    ),
  );
  box.open({
    enter: () => confirm.click(),
    a: () => box.editor.add(),
    b: () => box.editor.enter(),
  });
}
