// Zooming and panning in the large view. Close up, the visible part comes from the original file.

import { clamp, fill, h, setStyle } from "../lib/dom.js";
import { PREVIEW_SIDE, cropPhoto } from "./picture.js";

const MOST_ZOOM = 16;
const DOUBLING_WHEEL_PIXELS = 300;
const DETAIL_SIDE = 2048;
const SETTLED_MS = 200;
const RIGHT_OR_MIDDLE_BUTTON = 6;

export class Zoom {
  /** A layer for the frame, above the preview. */
  detail = h("div");
  #factor = 1;
  #image;
  #timer;

  constructor(image) {
    this.#image = image;
  }

  /** `shot` is what `framed` gives, with `detail` among its layers. */
  control(shot) {
    shot.onwheel = (event) => {
      event.preventDefault();
      this.by(2 ** (-event.deltaY / DOUBLING_WHEEL_PIXELS), this.#pointAt(event), event);
    };
    shot.oncontextmenu = (event) => this.#factor === 1 || event.preventDefault();
    shot.onpointerdown = (start) => {
      const held = this.#pointAt(start);
      shot.onpointermove = (event) =>
        event.buttons & RIGHT_OR_MIDDLE_BUTTON && this.by(1, held, event);
    };
    return shot;
  }

  /** Multiplies the zoom, and brings `point` of the image under `pointer`, or else to the middle. */
  by(ratio, point, pointer) {
    const frame = this.detail.parentElement;
    const { width, height } = this.#image;
    const shot = frame.parentElement.getBoundingClientRect();
    const middle = { clientX: shot.x + shot.width / 2, clientY: shot.y + shot.height / 2 };
    const [[x, y], { clientX, clientY }] = [point ?? this.#pointAt(middle), pointer ?? middle];
    this.#factor = clamp(this.#factor * ratio, 1, MOST_ZOOM);
    frame.classList.toggle("zoomed", this.#factor > 1);
    const scale = this.#factor * Math.min(shot.width / width, shot.height / height);
    setStyle(frame, {
      "--vw": width / this.#factor,
      "--vh": height / this.#factor,
      "--x": x - (clientX - middle.clientX) / scale,
      "--y": y - (clientY - middle.clientY) / scale,
    });
    clearTimeout(this.#timer);
    if (this.#factor > 1 && Math.max(width, height) > PREVIEW_SIDE)
      this.#timer = setTimeout(() => this.detail.isConnected && this.#sharpen(), SETTLED_MS);
  }

  #pointAt({ clientX, clientY }) {
    const frame = this.detail.getBoundingClientRect();
    const { width, height } = this.#image;
    return [
      clamp((clientX - frame.x) / frame.width, 0, 1) * width,
      clamp((clientY - frame.y) / frame.height, 0, 1) * height,
    ];
  }

  #sharpen() {
    const { left, top, right, bottom } = this.detail
      .closest(".lightbox-stage")
      .getBoundingClientRect();
    const visible = [
      ...this.#pointAt({ clientX: left, clientY: top }).map(Math.floor),
      ...this.#pointAt({ clientX: right, clientY: bottom }).map(Math.ceil),
    ];
    fill(this.detail, cropPhoto(this.#image, visible, DETAIL_SIDE));
  }
}
