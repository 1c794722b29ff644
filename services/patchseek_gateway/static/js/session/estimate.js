// "How many are left?": marking a sample, and the estimate and cut-off that it gives.

import { post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number, percent, plural } from "../lib/format.js";
import { currentFilters, filtersIn, isFiltered, sessionLink } from "../lib/route.js";
import { button, linkButton, sizeSlider } from "../ui/controls.js";
import { emptyState } from "../ui/states.js";
import { Pager } from "./pager.js";
import { NO_PAGE } from "./search.js";
import { exportDialog } from "./transfer.js";

const SAMPLE = 100;
// After this many marks outside the sample, the ranking that it was drawn from is out of date.
const STALE_MARKS = 50;

export const rangeText = ({ low, high }) =>
  Math.round(low) === Math.round(high) ? number(low) : `${number(low)} to ${number(high)}`;
const filterText = (filters) =>
  Object.entries(filtersIn(filters ?? {}))
    .map(([name, value]) => `${name.replace("_", " ")} ${value}`)
    .join(", ");

function headline({ estimate, high }) {
  if (estimate) return `About ${number(estimate)}`;
  return high ? "Probably none" : "None";
}

function invitation(draw) {
  const scope = isFiltered() ? ` It keeps to your filters: ${filterText(currentFilters())}.` : "";
  const advice = `Mark a random sample from all along the ranking, and get an estimate of the matches not yet found and of where they end. It works best after a few pages of review.${scope}`;
  return emptyState(
    "chart",
    "How many matches are left?",
    advice,
    button(`Mark a sample of ${SAMPLE}`, draw, { look: ".primary" }),
  );
}

function rangeBar(found, { low, high }) {
  const share = (count) => `${(100 * count) / Math.max(1, found + high)}%`;
  const part = (look, count) => h(look, { style: { width: share(count) } });
  return [
    h(
      ".range",
      { "aria-hidden": true },
      part(".found", found),
      part(".sure", low),
      part(".possible", high - low),
    ),
    h(
      "p.hint.legend",
      h("span.found", `${number(found)} found`),
      low > 0 && h("span.sure", `at least ${number(low)} left`),
      high > low && h("span.possible", `up to ${number(high)} left`),
    ),
  ];
}

function cutoffCard(search) {
  const { cutoff } = search.estimate;
  if (!cutoff) {
    const save = button("Export the marks", () => exportDialog(search), {
      icon: "download",
      look: ".primary",
    });
    return h(
      ".card.finding",
      h("h2", "Suggested cut-off"),
      h("p.big", "Stop here"),
      h("p", "Too few matches seem to be left to draw a line in the ranking."),
      h(".row", save),
    );
  }
  return h(
    ".card.finding",
    h("h2", "Suggested cut-off"),
    h("p.big", plural(cutoff.count, "more image")),
    h(
      "p",
      `About ${percent(cutoff.precision)} of them match (${percent(cutoff.low)} to ${percent(cutoff.high)}), and they hold about ${percent(cutoff.recall)} of the matches left.`,
    ),
    cutoff.few_marks &&
      h("p.hint", `This rests on only ${plural(cutoff.marks, "mark")}. Mark more to be surer.`),
    h(
      ".row",
      button("Export to the cut-off", () => exportDialog(search, "cutoff"), {
        icon: "download",
        look: ".primary",
      }),
      linkButton("See them", sessionLink(search.session.id, "ranking", { cutoff: "yes" })),
    ),
  );
}

function findings(search, draw, restart) {
  const { left, filters, sampled, population, marks_since: since } = search.estimate;
  const scope = filterText(filters);
  return h(
    ".findings",
    h(
      ".card.finding",
      h("h2", "Matches not yet found"),
      h("p.big", headline(left)),
      h(
        "p",
        `${rangeText(left)}, with ${percent(left.confidence)} confidence, from ${plural(left.marks, "sampled mark")}${scope && ` (${scope})`}.`,
      ),
      rangeBar(search.tally().total.yes, left),
      since >= STALE_MARKS &&
        h(
          "p.hint",
          `You have made ${plural(since, "mark")} since. A fresh sample would use what they taught.`,
        ),
      h(
        ".row",
        sampled < population && button(`Mark ${SAMPLE} more`, draw),
        button("Start afresh", restart, { look: ".quiet" }),
      ),
    ),
    cutoffCard(search),
  );
}

export function estimateTab(search, signal) {
  const path = `${search.path}/sample`;
  const load = () => pager.load();
  const draw = async () => {
    await search.outbox.flush();
    await post(path, { size: SAMPLE, ...(search.estimate.state === "none" && currentFilters()) });
    await load();
  };
  const restart = async () => {
    await remove(path);
    search.forgetHistory();
    await load();
  };
  const fetchPage = async (limit, loading) => {
    await search.refreshEstimate(loading);
    const { state } = search.estimate;
    if (state !== "marking")
      return { instead: state === "none" ? invitation(draw) : findings(search, draw, restart) };
    return {
      items: (await search.ask("/sample", { pending: true, limit }, loading)).items,
      round: NO_PAGE,
    };
  };
  const [progress, togo] = [h("progress", { "aria-label": "Sample marked" }), h("span")];
  const bar = h(
    ".toolbar.idle",
    progress,
    togo,
    h(".spacer"),
    button("Discard the sample", restart, { look: ".quiet" }),
    sizeSlider(),
  );
  const onpage = () => {
    const { sampled = 0, pending = 0 } = search.estimate ?? {};
    Object.assign(progress, { max: sampled || 1, value: sampled - pending });
    togo.textContent = `${number(pending)} to go. Every image needs a mark.`;
    // The bars keep their room, so that the first page is measured for the space that it gets.
    for (const one of [bar, pager.bar]) one.classList.toggle("idle", pager.isEmpty);
  };
  const pager = new Pager(search, {
    label: "Sample",
    signal,
    fetchPage,
    onpage,
    waiting: "Loading the sample…",
    failure: "The sample could not be loaded",
  });
  search.on("lesson", load);
  return { elements: [bar, pager.board.element, pager.bar], load };
}
