import { h } from "../lib/dom.js";

const MOST_BARS = 40;
const LEAST_SLOTS = 8;

/** A bar for each of the latest pages, with its yes marks at the foot. */
export function yieldPlot(pages) {
  const shown = pages.slice(-MOST_BARS);
  const tallest = Math.max(...shown.map(({ yes, no, unsure }) => yes + no + unsure));
  const bar = (page, place) => {
    const part = (label) =>
      page[label] > 0 && h(`.${label}`, { style: { height: `${(100 * page[label]) / tallest}%` } });
    const title = `Page ${pages.length - shown.length + place + 1}: ${page.yes} yes, ${page.no} no, ${page.unsure} unsure`;
    return h(".bar", { title }, ["no", "unsure", "yes"].map(part));
  };
  const slots = Array.from({ length: LEAST_SLOTS - shown.length }, () => h(".bar.ahead"));
  const summary = `Matches on each page: ${shown.map((page) => page.yes).join(", ") || "none yet"}`;
  return h(".plot", { role: "img", "aria-label": summary }, shown.map(bar), slots);
}
