// A grid of tiles that are marked by pointer or by keyboard.

import { h } from "../lib/dom.js";
import { nameOf, plural } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { fixedList } from "../lib/lists.js";
import { prefs } from "../lib/prefs.js";
import { button } from "../ui/controls.js";
import { show, titledDialog } from "../ui/dialogs.js";
import { Grid } from "../ui/grid.js";
import { Stage } from "../ui/stage.js";
import { inspect } from "./inspector.js";
import { NO_PAGE } from "./search.js";
import { FOOTER, LABELS, labelOf, makeTile, membersOf } from "./tile.js";

const STACK_TILE_SIZE = 280;

export class Board extends Stage {
  /** The round that new marks join, and the token of the ranking that is shown. */
  round = NO_PAGE;
  ranking = null;
  #spoken = h(".for-readers", { role: "status" });
  #anchor = 0;

  /** `note(index)` may give an element for a tile's corner. `dialog` is the one that holds the board. */
  constructor(search, { label, signal, fit, size, note, dialog = null }) {
    const render = (item, index) => {
      const tile = makeTile(search, item, note?.(index));
      tile.addEventListener("click", (event) => this.#press(event, index));
      tile.addEventListener("contextmenu", (event) => this.#press(event, index));
      return tile;
    };
    super(new Grid({ label, signal, fit, size, render, footer: FOOTER }), signal);
    this.search = search;
    this.element.append(this.#spoken);
    search.on("marks", () => this.grid.eachCell((tile) => tile.update()), signal);
    prefs.addEventListener("crops", () => this.grid.redraw(), { signal });
    const markAndMove = (label) => {
      if (this.grid.engage() && this.mark(label) && label) this.grid.focus(this.grid.index + 1);
    };
    onKeys(
      {
        ...this.grid.keys,
        ...this.markingKeys(markAndMove),
        space: () => this.grid.engage() && this.#enlarge(),
        b: () => this.grid.engage() && this.#enlarge(),
        s: () => this.grid.engage() && this.#openStack(),
        c: () => (prefs.crops = !prefs.crops),
      },
      signal,
      dialog,
    );
  }

  /** The keys that the grid and the large view share. */
  markingKeys(mark, undo = () => this.undo()) {
    const labels = {
      y: "yes",
      1: "yes",
      n: "no",
      2: "no",
      u: "unsure",
      3: "unsure",
      x: null,
      0: null,
    };
    const marking = Object.entries(labels).map(([key, label]) => [key, () => mark(label)]);
    return { ...Object.fromEntries(marking), z: undo, "mod+z": undo };
  }

  /** Marks the current tile with all of its stack, or else `images`. */
  mark(label, { images, boxes } = {}) {
    const { current } = this.grid;
    if (!current || this.isBusy) return false;
    const restore = this.bookmark();
    this.search.mark(images ?? membersOf(current), label, { round: this.round, boxes, restore });
    this.#spoken.textContent = `${nameOf(current)}: ${label ?? "unmarked"}`;
    return true;
  }

  /** Gives a function that comes back to the current tile, for undoing. */
  bookmark() {
    const { list, index } = this.grid;
    const { round, ranking } = this;
    return () => {
      if (this.grid.list !== list) {
        Object.assign(this, { round, ranking });
        this.show(list, index);
      }
      this.grid.focus(index);
    };
  }

  toggle(label) {
    this.mark(labelOf(this.search, this.grid.current) === label ? null : label);
  }

  undo() {
    if (!this.isBusy) this.search.undo();
  }

  #press(event, index) {
    const isMenu = event.type === "contextmenu";
    const action = isMenu ? "no" : (event.target.closest("[data-action]")?.dataset.action ?? "yes");
    const anchor = this.#anchor;
    event.preventDefault();
    this.grid.point((this.#anchor = index));
    if (action === "enlarge") this.#enlarge();
    else if (action === "stack") this.#openStack();
    else if (event.shiftKey) this.mark(action, { images: this.#between(anchor, index) });
    else this.toggle(action);
  }

  show(list, index) {
    this.#anchor = 0;
    super.show(list, index);
    this.onshow?.();
  }

  /** The images of this tile, and the unmarked ones on the way to it. */
  #between(anchor, index) {
    const from = Math.min(anchor, index);
    const items = Array.from({ length: Math.abs(index - anchor) + 1 }, (_, step) =>
      this.grid.list.at(from + step),
    );
    const isMeant = (item) => item === this.grid.current || (item && !labelOf(this.search, item));
    return items.filter(isMeant).flatMap(membersOf);
  }

  #enlarge() {
    if (this.grid.current && !this.isBusy) inspect(this);
  }

  #openStack() {
    const item = this.grid.current;
    if (!item?.similar?.length || this.isBusy) return;
    const images = membersOf(item).map((image) => ({ ...image, similar: [] }));
    const dialog = titledDialog(".stack", plural(images.length, "near-identical image"));
    const signal = show(dialog);
    const inner = new Board(this.search, {
      label: "Images in the stack",
      size: STACK_TILE_SIZE,
      signal,
      dialog,
    });
    Object.assign(inner, {
      round: this.round,
      ranking: this.ranking,
      bookmark: () => this.bookmark(),
    });
    const markAll = (label) => () => {
      this.mark(label, { images });
      dialog.close();
    };
    const buttons = LABELS.map((label) =>
      button(`All ${label}`, markAll(label), { icon: label, look: `.${label}` }),
    );
    dialog.append(
      inner.element,
      h(
        ".dialog-foot",
        buttons,
        h(".spacer"),
        button("Done", () => dialog.close(), { look: ".primary" }),
      ),
    );
    inner.show(fixedList(images));
    inner.grid.focus();
    signal.addEventListener("abort", () => this.grid.focus());
  }
}
