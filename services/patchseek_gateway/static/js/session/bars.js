// The bars above and below a board.

import { fill, h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { button, sizeSlider, toggle } from "../ui/controls.js";
import { icon } from "../ui/icons.js";

export const toolbar = (signal, start, ...switches) =>
  h(
    ".toolbar",
    start,
    h(".spacer"),
    switches,
    toggle("Crops", "crops", signal, { icon: "crop", title: "Zoom to the matches (C)" }),
    sizeSlider(),
  );

/** Undo and the state of saving, and then `content`. */
export function actionBar(board, ...content) {
  const { search } = board;
  const { outbox } = search;
  const undo = button("Undo", () => board.undo(), { icon: "undo", key: "Z" });
  const [saving, failure] = [h(".saving"), h("span", { role: "alert" })];
  const failed = h(
    ".save-failed",
    icon("warning"),
    failure,
    button("Retry now", () => outbox.send()),
  );
  const show = () => {
    undo.disabled = !search.canUndo;
    saving.hidden = Boolean(outbox.error) || !search.marks.size;
    fill(saving, outbox.pending.size ? "Saving…" : [icon("yes"), "Saved"]);
    failed.hidden = !outbox.error;
    failed.title = outbox.error?.message ?? "";
    failure.textContent = outbox.error ? `${plural(outbox.pending.size, "mark")} not saved` : "";
  };
  search.on("marks", show);
  show();
  return h(".action-bar", undo, saving, failed, h(".spacer"), content);
}
