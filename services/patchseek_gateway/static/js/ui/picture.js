// An image with its regions drawn on it. Boxes and outlines are in the image's own pixels.

import { previewUrl, thumbnailUrl, url } from "../lib/api.js";
import { clamp, h, svg } from "../lib/dom.js";

const CROP_MARGIN = 0.15;
// A part of an outline is left out if it is this much smaller than the largest.
const SPECK = 0.2;
const THUMBNAIL_SIDE = 384;
export const PREVIEW_SIDE = 1024;
// A crop is cut from the smallest source that gives it this many pixels.
const SHARP_SIDE = 200;

const boxPath = ([x0, y0, x1, y1]) => `M${x0} ${y0}H${x1}V${y1}H${x0}Z`;

/** Curves through the midpoints of the edges, which hides the heat map's coarse cells. */
function roundedPath(polygon) {
  const points = polygon.slice(0, -1);
  const middle = (index) => {
    const [a, b] = [points.at(index), points[(index + 1) % points.length]];
    return `${(a[0] + b[0]) / 2} ${(a[1] + b[1]) / 2}`;
  };
  return `M${middle(-1)}${points.map(([x, y], index) => `Q${x} ${y} ${middle(index)}`).join("")}Z`;
}

function withoutSpecks(polygons) {
  const areaOf = (points) =>
    Math.abs(
      points.slice(1).reduce((sum, [x, y], at) => sum + points[at][0] * y - points[at][1] * x, 0),
    );
  const least = SPECK * Math.max(...polygons.map(areaOf));
  return polygons.filter((polygon) => areaOf(polygon) > least);
}

/** A person's boxes if there are any, or else what the learner found. */
export function regionLayer(image, { boxes, outline, box }) {
  const polygons = withoutSpecks(outline ?? []);
  const found = polygons.length ? polygons.map(roundedPath) : box ? [boxPath(box)] : [];
  const d = (boxes?.length ? boxes.map(boxPath) : found).join("");
  const whole = boxPath([0, 0, image.width, image.height]);
  return svg(
    boxes?.length ? "svg.regions.confirmed" : "svg.regions",
    {
      viewBox: `0 0 ${image.width} ${image.height}`,
      preserveAspectRatio: "none",
      "aria-hidden": true,
    },
    d && [svg("path.shade", { d: whole + d }), svg("path.halo", { d }), svg("path.line", { d })],
  );
}

/** Shows `view`, a box of the image, as large as fits. The layers span the whole image. */
export function framed(image, view, ...layers) {
  const [x0, y0, x1, y1] = view ?? [0, 0, image.width, image.height];
  const sizes = {
    w: image.width,
    h: image.height,
    vw: x1 - x0,
    vh: y1 - y0,
    x: (x0 + x1) / 2,
    y: (y0 + y1) / 2,
  };
  const style = Object.fromEntries(
    Object.entries(sizes).map(([name, value]) => [`--${name}`, value]),
  );
  return h(".shot", h(".frame", { style }, layers));
}

export function photo(src, alt = "") {
  const onerror = (event) => event.target.classList.add("missing");
  return h("img", { src, alt, draggable: "false", decoding: "async", onerror });
}

export function placeBox(element, image, [x0, y0, x1, y1]) {
  const [across, down] = [
    (x) => `${(100 * x) / image.width}%`,
    (y) => `${(100 * y) / image.height}%`,
  ];
  Object.assign(element.style, {
    left: across(x0),
    top: down(y0),
    width: across(x1 - x0),
    height: down(y1 - y0),
  });
  return element;
}

/** A box cut from the original file, placed over that part of the frame. */
export const cropPhoto = (image, box, size) =>
  placeBox(photo(url(`/images/${image.id}/crop`, { box: box.join(), size })), image, box);

function around(image, boxes) {
  const edge = (pick, side) => pick(...boxes.map((box) => box[side]));
  const [x0, y0, x1, y1] = [
    edge(Math.min, 0),
    edge(Math.min, 1),
    edge(Math.max, 2),
    edge(Math.max, 3),
  ];
  const margin = CROP_MARGIN * Math.max(x1 - x0, y1 - y0);
  const grown = [x0 - margin, y0 - margin, x1 + margin, y1 + margin];
  return grown.map((value, side) =>
    Math.round(clamp(value, 0, side % 2 ? image.height : image.width)),
  );
}

function zoomedPhotos(image, view) {
  const [longest, side] = [
    Math.max(image.width, image.height),
    Math.max(view[2] - view[0], view[3] - view[1]),
  ];
  const isEnough = (source) => source >= longest || (side / longest) * source >= SHARP_SIDE;
  if (isEnough(THUMBNAIL_SIDE)) return photo(thumbnailUrl(image));
  if (isEnough(PREVIEW_SIDE)) return photo(previewUrl(image));
  return [photo(previewUrl(image)), cropPhoto(image, view)];
}

/** A small picture of `image` with `regions`, which are {boxes, outline, box}. */
export function picture(image, regions, isZoomed = false) {
  const boxes = regions.boxes?.length ? regions.boxes : regions.box && [regions.box];
  const view = isZoomed && boxes ? around(image, boxes) : null;
  return framed(
    image,
    view,
    view ? zoomedPhotos(image, view) : photo(thumbnailUrl(image)),
    regionLayer(image, regions),
  );
}
