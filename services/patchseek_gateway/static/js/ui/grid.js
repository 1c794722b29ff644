// A scrolling grid of equal cells. Only those near the view, and the current one, are in the DOM.

import { clamp, h } from "../lib/dom.js";
import { fixedList } from "../lib/lists.js";
import { prefs } from "../lib/prefs.js";

const GAP = 8;
const PADDING = 16;
const LEAST_WIDTH = 60;
const LEAST_HEIGHT = 70;
const SPARE_ROWS = 2;
const PICTURE_SHAPE = 3 / 4;

export class Grid {
  /** The cell that has, or would get, the keyboard's focus. */
  index = 0;
  list = fixedList([]);
  #cells = new Map();
  #shape;
  #frame = null;
  #drawnTop = 0;
  #options;

  /**
   * `render(item, index)` makes a cell, and `footer` is the height of what it has below its
   * picture. With `fit`, a whole number of rows fills the view. `size` overrides the user's tile size.
   */
  constructor({ label, signal, ...options }) {
    this.#options = { footer: 0, ...options };
    this.canvas = h(".grid-canvas");
    const onfocusin = (event) => {
      const [index] = [...this.#cells].find(([, cell]) => cell.contains(event.target)) ?? [];
      if (index !== undefined) this.#setCurrent(index);
    };
    this.element = h(".grid", { role: "group", "aria-label": label, onfocusin }, this.canvas);
    this.element.addEventListener("scroll", () => this.#drawGradually(), { passive: true });
    const observer = new ResizeObserver(() => this.#layOut());
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
    prefs.addEventListener("size", () => this.#layOut(), { signal });
  }

  get current() {
    return this.list.at(this.index);
  }

  /** How many cells the view holds without scrolling. */
  get capacity() {
    const { columns, rows } = this.#measure();
    return columns * rows;
  }

  get firstInView() {
    const { columns, height } = this.#shape;
    return Math.round(this.element.scrollTop / (height + GAP)) * columns;
  }

  get keys() {
    const by = (cells) => () => this.engage() && this.focus(this.index + cells());
    const byRows = (rows) => () => {
      if (!this.engage()) return;
      const target = this.index + rows * this.#shape.columns;
      if (target >= 0 && target < this.list.count + this.#shape.columns - 1) this.focus(target);
    };
    return {
      arrowleft: by(() => -1),
      arrowright: by(() => 1),
      arrowup: byRows(-1),
      arrowdown: byRows(1),
      pageup: by(() => -this.capacity),
      pagedown: by(() => this.capacity),
      home: () => this.focus(0),
      end: () => this.focus(Infinity),
    };
  }

  show(list, index = 0) {
    this.list.onchange = null;
    this.list = list;
    list.onchange = () => this.#layOut(0);
    this.index = index;
    this.element.scrollTop = 0;
    this.redraw();
  }

  /** Makes every cell anew, in its place. */
  redraw() {
    const hadFocus = this.element.contains(document.activeElement);
    this.#cells.clear();
    this.canvas.replaceChildren();
    this.#layOut();
    if (hadFocus) this.#cells.get(this.index)?.focus({ preventScroll: true });
  }

  eachCell(visit) {
    for (const cell of this.#cells.values()) if (cell.item) visit(cell);
  }

  focus(index = this.index) {
    if (!this.list.count) return;
    this.#setCurrent(clamp(index, 0, this.list.count - 1));
    const { columns, height } = this.#shape;
    const top = Math.floor(this.index / columns) * (height + GAP);
    const lowest = top + height + 2 * PADDING - this.element.clientHeight;
    this.element.scrollTop = clamp(this.element.scrollTop, lowest, top);
    this.#draw();
    this.point(this.index);
  }

  /**
   * Whether a key may act on the current cell. If that has been scrolled out of sight it may not,
   * and the first cell in view takes its place.
   */
  engage() {
    const { columns, height, view } = this.#shape;
    const top =
      PADDING + Math.floor(this.index / columns) * (height + GAP) - this.element.scrollTop;
    const isInView = top + height > 0 && top < view;
    if (!isInView) this.focus(this.firstInView);
    return isInView;
  }

  /** Gives a cell the focus where it is: nothing may scroll away under the pointer. */
  point(index) {
    this.#setCurrent(index);
    this.#cells.get(index).focus({ preventScroll: true });
  }

  #setCurrent(index) {
    this.#cells.get(this.index)?.setAttribute("tabindex", -1);
    this.index = index;
    this.#cells.get(index)?.setAttribute("tabindex", 0);
  }

  /** With `fit`, tiles shrink until `count` are in view: none may get a "no" unseen. */
  #measure(count = 0) {
    const { footer, fit, size = prefs.size } = this.#options;
    const view = this.element.clientHeight;
    const [across, down] = [this.element.clientWidth, view].map((side) => side - 2 * PADDING + GAP);
    for (let columns = Math.max(2, Math.round(across / (size + GAP))); ; columns++) {
      const width = Math.max(LEAST_WIDTH, across / columns - GAP);
      const natural = Math.round(width * PICTURE_SHAPE + footer);
      const rows = Math.max(1, Math.round(down / (natural + GAP)));
      const height = fit ? Math.max(LEAST_HEIGHT, Math.floor(down / rows - GAP)) : natural;
      if (!fit || columns * rows >= count || across / (columns + 1) - GAP < LEAST_WIDTH)
        return { columns, rows, width, height, view };
    }
  }

  #layOut(most) {
    const { columns, width, height } = (this.#shape = this.#measure(this.list.count));
    const { style } = this.canvas;
    style.height = `${Math.ceil(this.list.count / columns) * (height + GAP) - GAP + 2 * PADDING}px`;
    style.setProperty("--cell-width", `${width}px`);
    style.setProperty("--cell-height", `${height}px`);
    for (const [index, cell] of this.#cells) this.#place(cell, index);
    this.#draw(most);
  }

  #place(cell, index) {
    const { columns, width, height } = this.#shape;
    cell.style.left = `${PADDING + (index % columns) * (width + GAP)}px`;
    cell.style.top = `${PADDING + Math.floor(index / columns) * (height + GAP)}px`;
  }

  /**
   * A row a frame, and none while half a screen flies by in one. Otherwise a slow frame would make
   * the next one longer still.
   */
  #drawGradually() {
    this.#frame ??= requestAnimationFrame(() => {
      const { columns, view } = this.#shape;
      this.#frame = null;
      this.#draw(Math.abs(this.element.scrollTop - this.#drawnTop) > view / 2 ? 0 : columns);
    });
  }

  /** Makes at most `most` cells, those in view first. Placeholders stand in for the others. */
  #draw(most = Infinity) {
    const { columns, height, view } = this.#shape;
    const scrollTop = (this.#drawnTop = this.element.scrollTop);
    const rowAt = (y) => Math.floor(y / (height + GAP));
    const first = Math.max(0, rowAt(scrollTop) - SPARE_ROWS) * columns;
    const last =
      Math.min(this.list.count, (rowAt(scrollTop + view) + SPARE_ROWS + 1) * columns) - 1;
    this.list.want(first, last);
    for (const [index, cell] of this.#cells) {
      if ((index < first || index > last) && index !== this.index) {
        cell.querySelector("img")?.removeAttribute("src"); // Cancels a download.
        cell.remove();
        this.#cells.delete(index);
      }
    }
    const all = Array.from({ length: last + 1 - first }, (_, step) => first + step);
    const above = all.splice(0, rowAt(scrollTop) * columns - first);
    for (const index of [...all, ...above.reverse()]) {
      const isDue = !this.#cells.get(index)?.item && this.list.at(index);
      if (isDue && most-- <= 0) this.#drawGradually();
      this.#ensure(index, most >= 0 && isDue);
    }
    if (this.index < this.list.count) this.#ensure(this.index, this.current);
  }

  #ensure(index, item) {
    const old = this.#cells.get(index);
    if (old && (old.item || !item)) return;
    const cell = item ? this.#options.render(item, index) : h(".placeholder");
    cell.item = item;
    cell.classList.add("cell");
    cell.tabIndex = index === this.index ? 0 : -1;
    this.#place(cell, index);
    this.#cells.set(index, cell);
    this.canvas.append(cell);
    if (old === document.activeElement) cell.focus({ preventScroll: true });
    old?.remove();
  }
}
