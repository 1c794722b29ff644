// A session's examples: showing them, adding one, and changing its boxes.

import { fill, h } from "../lib/dom.js";
import { nameOf } from "../lib/format.js";
import { button } from "../ui/controls.js";
import { pickExample } from "../ui/example-picker.js";
import { IMAGE_TYPES, acceptFiles, chooseFile, uploadExample } from "../ui/files.js";
import { icon } from "../ui/icons.js";
import { picture } from "../ui/picture.js";

export function exampleList(search) {
  const element = h(".examples");
  const others = (image) => search.session.examples.filter((one) => one.id !== image.id);
  const save = (examples) =>
    search.change({ examples: examples.map(({ id, boxes }) => ({ image: id, boxes })) });
  const submit = (image, boxes) => save([...others(image), { ...image, boxes }]);
  const add = async (file) =>
    pickExample({ image: await uploadExample(file), verb: "Add as an example", submit });
  const edit = (image) => {
    const discard = others(image).length ? () => save(others(image)) : null;
    pickExample({ image, verb: "Search for this", submit, discard });
  };
  const tile = (image) => {
    const label = `Example ${nameOf(image)}: change its box`;
    return h(
      "button.example",
      { type: "button", "aria-label": label, title: label, onclick: () => edit(image) },
      picture(image, image, true),
    );
  };
  const show = () => {
    const { examples, concept } = search.session;
    fill(
      element,
      concept &&
        h(".example.concept", { title: concept.name }, icon("bookmark"), h("span", concept.name)),
      examples.map(tile),
      button("Add an example", () => chooseFile(IMAGE_TYPES, add), {
        icon: "plus",
        look: ".example.add",
        "aria-label": "Add an example",
      }),
    );
  };
  show();
  search.on("lesson", show);
  acceptFiles("Drop an image to add it as an example", add, search.signal);
  return element;
}
