// The large view of one image: the picture, its boxes and its facts, with a panel of actions.

import { previewUrl, thumbnailUrl } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { dateTime, nameOf, number } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { BoxEditor } from "./box-editor.js";
import { iconButton } from "./controls.js";
import { show } from "./dialogs.js";
import { framed, photo } from "./picture.js";
import { Zoom } from "./zoom.js";

function facts(image) {
  const rows = [
    [
      "Path",
      image.paths.length
        ? image.paths.map((path) => h("div", path))
        : "Not in the collection's folder",
    ],
    ["Taken", image.taken ? dateTime(image.taken) : "Unknown"],
    ["Camera", image.camera ?? "Unknown"],
    ["Size", `${number(image.width)} × ${number(image.height)} pixels`],
  ];
  return rows.map(([term, value]) => [h("dt", term), h("dd", value)]);
}

export class Lightbox {
  #title = h("h2");
  #place = h("span.muted");
  #picture = h(".lightbox-picture");
  #facts = h("dl.facts");
  #grid;
  #zoom;
  #options;

  /**
   * Shows `image`, or else steps through `grid`. `onimage(image)` is called for each image shown,
   * and `onboxes(boxes)` when the user changes its boxes. Fill `panel`, then call `open`.
   */
  constructor({ grid, image, ...options }) {
    this.#grid = grid;
    this.#options = options;
    this.image = image;
    this.panel = h(".lightbox-actions");
    this.steps = [
      iconButton("left", "Previous image", () => this.step(-1), { look: ".step.previous" }),
      iconButton("right", "Next image", () => this.step(1), { look: ".step.next" }),
    ];
    this.stage = h(
      ".lightbox-stage",
      { tabindex: -1, autofocus: true },
      this.#picture,
      grid && this.steps,
    );
    this.dialog = h(
      "dialog.lightbox",
      { "aria-label": "Large view" },
      h(
        ".lightbox-head",
        h(".lightbox-title", { "aria-live": "polite" }, this.#title, this.#place),
        iconButton("smaller", "Zoom out", () => this.#zoom.by(1 / 2)),
        iconButton("larger", "Zoom in", () => this.#zoomIn()),
      ),
      this.stage,
      h(".lightbox-panel", this.panel, h("section", h("h3", "Details"), this.#facts)),
      iconButton("no", "Close", () => this.close(), { look: ".quiet.square.lightbox-close" }),
    );
    // After a click on a button, Enter and Space mean what they did before.
    this.dialog.addEventListener("click", ({ detail, target }) => {
      if (detail && target.closest("button") === document.activeElement) this.stage.focus();
    });
    this.signal = show(this.dialog);
    this.signal.addEventListener("abort", () => grid?.focus());
  }

  open(keys) {
    const stepping = this.#grid && {
      arrowleft: () => this.step(-1),
      arrowright: () => this.step(1),
    };
    const zooming = {
      "+": () => this.#zoomIn(),
      "=": () => this.#zoomIn(),
      "-": () => this.#zoom.by(1 / 2),
    };
    const all = { space: () => this.close(), ...stepping, ...zooming, ...keys };
    onKeys(all, this.signal, this.dialog);
    this.#show(this.image ?? this.#grid.current);
  }

  close() {
    this.dialog.close();
  }

  step(by) {
    const index = this.#grid.index + by;
    const image = index >= 0 && this.#grid.list.at(index);
    if (!image) return;
    this.#grid.focus(index);
    this.#show(image);
  }

  /** Closes in on the latest box, or else on the match. */
  #zoomIn() {
    const box = this.editor.boxes.at(-1) ?? this.image.box;
    this.#zoom.by(2, box && [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2]);
  }

  #show(image) {
    if (this.#picture.contains(document.activeElement)) this.stage.focus();
    this.image = image;
    this.editor = new BoxEditor(image, this.#options.onboxes);
    this.overlay = h(".overlay");
    // The thumbnail is at hand, and shows until the preview has arrived.
    const photos = [photo(thumbnailUrl(image)), photo(previewUrl(image), nameOf(image))];
    this.#zoom = new Zoom(image);
    const layers = [photos, this.#zoom.detail, this.overlay, this.editor.element];
    fill(this.#picture, this.#zoom.control(framed(image, null, layers)));
    fill(this.#facts, facts(image));
    this.#title.textContent = nameOf(image);
    if (this.#grid) {
      const { index, list } = this.#grid;
      this.#place.textContent = `${number(index + 1)} of ${number(list.count)}`;
      this.steps[0].ariaDisabled = String(index === 0);
      this.steps[1].ariaDisabled = String(index === list.count - 1);
    }
    this.#options.onimage(image);
  }
}
