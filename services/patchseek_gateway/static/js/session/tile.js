// One result, or a stack of near-identical ones, with the buttons that mark it.

import { h } from "../lib/dom.js";
import { capital, nameOf, plural } from "../lib/format.js";
import { prefs } from "../lib/prefs.js";
import { icon } from "../ui/icons.js";
import { picture } from "../ui/picture.js";

export const LABELS = ["yes", "no", "unsure"];
/** The height of the buttons below the picture. Fingers need more. */
export const FOOTER = matchMedia("(pointer: coarse)").matches ? 42 : 32;

export const membersOf = (item) => [item, ...(item.similar ?? [])];

/** The label that all of a tile's images have, or "mixed". */
export function labelOf(search, item) {
  const labels = new Set(membersOf(item).map((image) => search.markOf(image).label));
  return labels.size > 1 ? "mixed" : [...labels][0];
}

export const isUnsaved = ({ outbox }, item) =>
  Boolean(outbox.error) && membersOf(item).some((image) => outbox.pending.has(image.id));

// The keyboard reaches a tile as a whole, and has a key for each of its buttons.
const tileButton = (action, label, key, ...content) =>
  h(
    "button",
    {
      type: "button",
      tabindex: -1,
      "data-action": action,
      "aria-label": label,
      title: `${label} (${key})`,
    },
    content,
  );

/** `note` is shown in a corner. The board acts on each button's `data-action`. */
export function makeTile(search, item, note) {
  const count = membersOf(item).length;
  const buttons = LABELS.map((label) =>
    tileButton(label, capital(label), label[0].toUpperCase(), icon(label)),
  );
  const [slot, badge] = [h(".tile-picture", { title: item.paths[0] }), h(".badge")];
  const unsaved = h(".unsaved", "Not saved, retrying");
  const tile = h(
    ".tile",
    { role: "group", "data-image": item.id, style: { "--footer": `${FOOTER}px` } },
    slot,
    badge,
    unsaved,
    note,
    h(
      ".tile-bar",
      buttons,
      h(".spacer"),
      count > 1 &&
        tileButton("stack", `Open the stack of ${count}`, "S", icon("stack"), String(count)),
      tileButton("enlarge", "Large view", "Space", icon("enlarge")),
    ),
  );
  let shownBoxes, shownState;
  tile.update = () => {
    const [label, { boxes }, failed] = [
      labelOf(search, item),
      search.markOf(item),
      isUnsaved(search, item),
    ];
    if (shownBoxes !== (shownBoxes = boxes.join()))
      slot.replaceChildren(picture(item, { ...item, boxes }, prefs.crops));
    if (shownState === (shownState = [label, failed].join())) return;
    tile.dataset.label = label ?? "";
    const words = [
      nameOf(item),
      count > 1 && `and ${plural(count - 1, "similar image")}`,
      label ?? "unmarked",
      failed && "not saved",
    ];
    tile.ariaLabel = words.filter(Boolean).join(", ");
    buttons.forEach((button, place) => (button.ariaPressed = String(LABELS[place] === label)));
    badge.replaceChildren(label ? icon(label) : "");
    unsaved.hidden = !failed;
  };
  tile.update();
  return tile;
}
