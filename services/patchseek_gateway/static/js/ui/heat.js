import { h } from "../lib/dom.js";

const COLD = [14, 10, 60];
const HOT = [255, 196, 0];

/** Darkens what does not match and warms what does. It has a pixel for each cell: CSS stretches it. */
export function heatLayer(rows) {
  const canvas = h("canvas.heat", { width: rows[0].length, height: rows.length });
  const pen = canvas.getContext("2d");
  rows.forEach((row, y) =>
    row.forEach((heat, x) => {
      const [colour, cover] = heat < 0.6 ? [COLD, 0.6 - heat] : [HOT, 0.8 * (heat - 0.6)];
      pen.fillStyle = `rgb(${colour.join(" ")} / ${cover})`;
      pen.fillRect(x, y, 1, 1);
    }),
  );
  return canvas;
}
