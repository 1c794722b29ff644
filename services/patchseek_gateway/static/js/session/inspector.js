// The large view of a result: marking it, its heat map, and correcting its boxes.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { capital, plural, sentence } from "../lib/format.js";
import { latest } from "../lib/latest.js";
import { prefs } from "../lib/prefs.js";
import { button, toggle } from "../ui/controls.js";
import { heatLayer } from "../ui/heat.js";
import { Lightbox } from "../ui/lightbox.js";
import { placeBox } from "../ui/picture.js";
import { LABELS, isUnsaved, labelOf } from "./tile.js";

const EXPIRED = 410;

async function matchIn(image, { search, ranking }, signal) {
  const path = `/matches/${image.id}`;
  try {
    if (ranking) return await get(search.path + path, { ranking }, signal);
  } catch (error) {
    if (error.status !== EXPIRED) throw error;
  }
  return search.ask(path, {}, signal);
}

export function inspect(board) {
  const { search } = board;
  let match, problem;
  const suggestion = () => match?.box ?? box.image.box;
  const [markNote, boxNote] = [h("p.hint", { role: "status" }), h("p.hint")];
  const buttons = LABELS.map((label) =>
    button(capital(label), () => board.toggle(label), {
      icon: label,
      look: `.${label}`,
      key: label[0].toUpperCase(),
    }),
  );
  const confirm = button("Confirm the box", () => box.editor.enter(suggestion()), {
    icon: "yes",
    key: "B",
  });

  const show = () => {
    const { image, editor, overlay } = box;
    const { boxes } = search.markOf(image);
    const isSuggested = !boxes.length && Boolean(suggestion());
    const others = image.similar?.length;
    fill(
      overlay,
      prefs.heat && match && heatLayer(match.heat),
      isSuggested && placeBox(h(".suggestion"), image, suggestion()),
    );
    if (!editor.isInUse) editor.set(boxes);
    buttons.forEach(
      (one, place) => (one.ariaPressed = String(LABELS[place] === labelOf(search, image))),
    );
    box.stage.dataset.label = labelOf(search, image) ?? "";
    confirm.disabled = !isSuggested;
    const stackNote = others ? `Also marks ${plural(others, "near-identical image")}.` : "";
    markNote.textContent = isUnsaved(search, image) ? "Not saved yet, retrying." : stackNote;
    boxNote.textContent = boxes.length
      ? "Drag a box or its corners to adjust it."
      : (problem ??
        "The dashed box is a guess. Drag on the image to correct it, which marks the image yes.");
  };
  const onimage = async (image) => {
    const signal = nextSignal();
    match = problem = null;
    show();
    try {
      match = await matchIn(image, board, signal);
    } catch (error) {
      problem = `The match could not be shown. ${sentence(error.message)}`;
    }
    if (!signal.aborted) show();
  };
  const onboxes = (boxes) => board.mark("yes", { images: [box.image], boxes });

  const box = new Lightbox({ grid: board.grid, onimage, onboxes });
  const nextSignal = latest(box.signal);
  fill(
    box.panel,
    h("section", h("h3", "Is this a match?"), h(".verdicts", buttons), markNote),
    h(
      "section",
      h("h3", "Where"),
      confirm,
      button("Add a box", () => box.editor.add(), { icon: "box", key: "A" }),
      toggle("Heat map", "heat", box.signal, { icon: "heat", key: "H" }),
      boxNote,
    ),
  );
  search.on("marks", show, box.signal);
  prefs.addEventListener("heat", show, { signal: box.signal });
  const markAndMove = (label) => board.mark(label) && label && box.step(1);
  const undo = () => {
    board.undo();
    box.step(0);
  };
  box.open({
    ...board.markingKeys(markAndMove, undo),
    a: () => box.editor.add(),
    b: () => box.editor.enter(suggestion()),
    h: () => (prefs.heat = !prefs.heat),
  });
}
