// Drawing, moving, resizing and removing boxes on an image, by pointer or by keyboard.

import { clamp, fill, h } from "../lib/dom.js";
import { keyName } from "../lib/keys.js";
import { icon } from "./icons.js";
import { placeBox } from "./picture.js";

const CORNERS = { nw: [0, 1], ne: [2, 1], sw: [0, 3], se: [2, 3] };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEP = 0.02;
const LEAST_DRAG = 6;
const MOST_BOXES = 64;
const HELP = "Arrows move it, Shift and arrows resize it, Delete removes it.";

const upright = ([x0, y0, x1, y1]) =>
  [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)].map(Math.round);
const hasArea = ([x0, y0, x1, y1]) => x1 - x0 >= 1 && y1 - y0 >= 1;

export class BoxEditor {
  boxes = [];
  /** Whether a drag or a key press is under way. */
  isInUse = false;
  #image;
  #onchange;

  /** `onchange(boxes)` is called when a drag or a key press is over. */
  constructor(image, onchange) {
    this.#image = image;
    this.#onchange = onchange;
    this.element = h(".box-editor", { onpointerdown: (event) => this.#drag(event) });
  }

  set(boxes) {
    if (JSON.stringify(boxes) === JSON.stringify(this.boxes)) return;
    this.boxes = [...boxes];
    this.#draw();
  }

  /** Adds a box, by default in the middle, and gives it the focus. */
  add(box) {
    const { width, height } = this.#image;
    const inset = 0.3 + 0.03 * (this.boxes.length % 5);
    const middle = [inset * width, inset * height, (inset + 0.4) * width, (inset + 0.4) * height];
    this.#commit([...this.boxes, upright(box ?? middle)]);
    this.element.lastChild?.focus();
  }

  /** Moves the focus to the first box, making one if there is none. */
  enter(suggestion) {
    if (this.boxes.length) this.element.firstChild.focus();
    else this.add(suggestion);
  }

  #commit(boxes) {
    this.isInUse = false;
    const kept = boxes.filter(hasArea).slice(-MOST_BOXES);
    this.set(kept);
    this.#onchange(kept);
  }

  #draw() {
    if (this.element.contains(document.activeElement)) this.#leave();
    fill(
      this.element,
      this.boxes.map((box, index) => placeBox(this.#box(index), this.#image, box)),
    );
  }

  #leave() {
    this.element.closest("[tabindex]").focus();
  }

  #box(index) {
    const remove = () => this.#commit(this.boxes.toSpliced(index, 1));
    const onkeydown = (event) => {
      const name = keyName(event);
      if (event.key in ARROWS) this.#nudge(index, ARROWS[event.key], event.shiftKey);
      else if (name === "delete" || name === "backspace") remove();
      else if (name === "escape") this.#leave();
      else return;
      event.preventDefault();
    };
    const onkeyup = () => this.isInUse && this.#commit(this.boxes);
    return h(
      ".box",
      {
        tabindex: 0,
        role: "group",
        "aria-label": `Box ${index + 1}. ${HELP}`,
        "data-index": index,
        onkeydown,
        onkeyup,
      },
      Object.keys(CORNERS).map((corner) => h(".handle", { "data-corner": corner })),
      h(
        "button.box-remove",
        { type: "button", tabindex: -1, "aria-label": "Remove this box", onclick: remove },
        icon("no"),
      ),
    );
  }

  #moved([x0, y0, x1, y1], dx, dy) {
    dx = clamp(dx, -x0, this.#image.width - x1);
    dy = clamp(dy, -y0, this.#image.height - y1);
    return upright([x0 + dx, y0 + dy, x1 + dx, y1 + dy]);
  }

  #nudge(index, [across, down], resizes) {
    const { width, height } = this.#image;
    this.isInUse = true;
    const step = Math.ceil(KEY_STEP * Math.max(width, height));
    const [x0, y0, x1, y1] = this.boxes[index];
    this.boxes[index] = resizes
      ? [
          x0,
          y0,
          clamp(x1 + across * step, x0 + step, width),
          clamp(y1 + down * step, y0 + step, height),
        ]
      : this.#moved(this.boxes[index], across * step, down * step);
    placeBox(this.element.children[index], this.#image, this.boxes[index]);
  }

  #pointAt(event) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return [
      clamp((event.clientX - left) / width, 0, 1) * this.#image.width,
      clamp((event.clientY - top) / height, 0, 1) * this.#image.height,
    ];
  }

  /** What the boxes become as the pointer, pressed in `start`, reaches a point. */
  #gesture(start) {
    const [before, [fromX, fromY]] = [this.boxes, this.#pointAt(start)];
    const index = start.target.closest(".box")?.dataset.index;
    const corner = CORNERS[start.target.dataset.corner];
    if (corner)
      return (x, y) =>
        before.with(index, upright(before[index].with(corner[0], x).with(corner[1], y)));
    if (index && !start.shiftKey)
      return (x, y) => before.with(index, this.#moved(before[index], x - fromX, y - fromY));
    // A new box replaces a single one, which is how it is corrected. It never wipes out several.
    const kept = start.shiftKey || before.length > 1 ? before : [];
    return (x, y) => [...kept, upright([fromX, fromY, x, y])];
  }

  #drag(start) {
    if (start.button !== 0 || !start.isPrimary || start.target.closest("button")) return;
    const [before, boxesAt, over] = [this.boxes, this.#gesture(start), new AbortController()];
    let hasMoved = false;
    const on = (type, listener) =>
      this.element.addEventListener(type, listener, { signal: over.signal });
    this.isInUse = true;
    over.signal.onabort = () => (this.isInUse = false);
    this.element.setPointerCapture(start.pointerId);
    on("pointermove", (event) => {
      hasMoved ||=
        Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > LEAST_DRAG;
      if (hasMoved && event.isPrimary) this.set(boxesAt(...this.#pointAt(event)));
    });
    on(
      "pointerup",
      () => hasMoved && (this.boxes.every(hasArea) ? this.#commit(this.boxes) : this.set(before)),
    );
    on("pointercancel", () => this.set(before));
    on("lostpointercapture", (event) => event.target === this.element && over.abort());
  }
}
