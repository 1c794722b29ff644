import { h } from "../lib/dom.js";
import { show, titledDialog } from "../ui/dialogs.js";

const GROUPS = {
  Marking: [
    ["Yes", "Y", "1"],
    ["No", "N", "2"],
    ["Unsure", "U", "3"],
    ["Clear the mark", "X"],
    ["Undo", "Z"],
    ["Next page", "Enter"],
    ["The rest are no, next page", "R"],
  ],
  Looking: [
    ["Move between images", "←", "↑", "↓", "→"],
    ["Large view", "Space"],
    ["Open a stack", "S"],
    ["Zoom to the matches", "C"],
    ["Heat map, in the large view", "H"],
    ["Zoom, in the large view", "+", "-"],
    ["Filter by file name", "/"],
    ["This list", "?"],
  ],
  "Boxes, in the large view": [
    ["Confirm, make or select a box", "B"],
    ["Add a box", "A"],
    ["Move it", "←", "↑", "↓", "→"],
    ["Resize it", "Shift + arrows"],
    ["Remove it", "Delete"],
    ["Leave it", "Esc"],
  ],
  "With a mouse": [
    ["Yes", "Click"],
    ["No", "Right click"],
    ["Yes, from the last tile to this one", "Shift + click"],
    ["Draw one more box", "Shift + drag"],
    ["Zoom, in the large view", "Wheel"],
    ["Pan", "Right drag"],
  ],
};

export function showShortcuts() {
  const line = ([what, ...keys]) => [
    h("dt", what),
    h(
      "dd",
      keys.map((key) => h("kbd", key)),
    ),
  ];
  const groups = Object.entries(GROUPS).map(([title, lines]) =>
    h("section", h("h3", title), h("dl", lines.map(line))),
  );
  show(
    titledDialog(
      ".wide",
      "Keyboard shortcuts",
      h(".dialog-body.shortcuts", { tabindex: 0 }, groups),
    ),
  );
}
