// Beside a session's results: its name, examples and progress, and what can be done with it.

import { fill, h } from "../lib/dom.js";
import { number, plural } from "../lib/format.js";
import { currentFilters, sessionLink, setTitle } from "../lib/route.js";
import { button } from "../ui/controls.js";
import { report } from "../ui/toasts.js";
import { rangeText } from "./estimate.js";
import { exampleList } from "./examples.js";
import { chooseMethod } from "./method.js";
import { exportDialog, importMarks, saveConcept } from "./transfer.js";
import { yieldPlot } from "./yield-plot.js";

// Pages in a row without a match, after which the matches have probably run out.
const DRY_PAGES = 2;

function nameField(search) {
  const show = () => setTitle((input.value = search.session.name));
  const onchange = async () => {
    if (input.value.trim()) await search.change({ name: input.value.trim() }).catch(report);
    show();
  };
  const onkeydown = ({ key }) => {
    if (key === "Escape") show();
    if (key === "Escape" || key === "Enter") input.blur();
  };
  const input = h("input.session-name", {
    type: "text",
    maxlength: 200,
    "aria-label": "Name of this search",
    title: "Rename",
    onchange,
    onkeydown,
  });
  show();
  return input;
}

function advice(search, pages) {
  const href = sessionLink(search.session.id, "left", currentFilters());
  const left = search.estimate?.left;
  if (left) return ["By the sample, ", h("a", { href }, `${rangeText(left)} left`), "."];
  if (!pages.length)
    return "Click the matches, then choose “The rest are no”. Each page teaches the next.";
  const hasRunDry = pages.length > DRY_PAGES && pages.slice(-DRY_PAGES).every((page) => !page.yes);
  return (
    hasRunDry && [
      "The last pages had no match. ",
      h("a", { href }, "Estimate how many are left"),
      ".",
    ]
  );
}

function progress(search) {
  const [found, plot, tip] = [h(".found-count"), h(".yield"), h("p.hint.advice")];
  const show = () => {
    const { total, pages } = search.tally();
    const others = `${number(total.no)} no · ${number(total.unsure)} unsure`;
    fill(
      found,
      h("p", h("strong", number(total.yes)), total.yes === 1 ? " match found" : " matches found"),
      h("p.hint", others),
    );
    const last = pages.length > 0 && h("span", `latest: ${number(pages.at(-1).yes)}`);
    fill(
      plot,
      yieldPlot(pages),
      h(
        "p.hint.plot-caption",
        h("span", pages.length ? `Yield of ${plural(pages.length, "page")}` : "Yield of each page"),
        last,
      ),
    );
    fill(tip, advice(search, pages));
  };
  show();
  search.on("marks", show);
  search.on("estimate", show);
  return [found, plot, tip];
}

export function sidebar(search) {
  const action = (text, icon, act) =>
    button(text, () => act(search), { icon, look: ".menu-item", "aria-label": text, title: text });
  return h(
    "aside.sidebar",
    { "aria-label": "This search" },
    nameField(search),
    h("section.looking-for", h("h2", "Looking for"), exampleList(search)),
    h("section.progress", h("h2", "Progress"), progress(search)),
    h(
      ".session-actions",
      action("Export", "download", exportDialog),
      action("Save concept", "bookmark", saveConcept),
      action("Import marks", "upload", importMarks),
      action("Method", "sliders", chooseMethod),
    ),
  );
}
