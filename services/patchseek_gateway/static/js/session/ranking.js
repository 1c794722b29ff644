// The whole ranking as one long list. It keeps its order until the user asks for a new one.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number, plural } from "../lib/format.js";
import { LongList } from "../lib/lists.js";
import { currentFilters, filtersIn } from "../lib/route.js";
import { button } from "../ui/controls.js";
import { filterBar } from "../ui/filters.js";
import { report, toast } from "../ui/toasts.js";
import { actionBar, toolbar } from "./bars.js";
import { Board } from "./board.js";
import { noResults, rankingTexts } from "./remedies.js";

const EXPIRED = 410;

/** The estimate's cut-off, which counts images under the filters that its sample was drawn with. */
export function cutoffUnderFilters({ estimate }) {
  const isSame =
    JSON.stringify(filtersIn(estimate?.filters ?? {})) === JSON.stringify(currentFilters());
  return isSame ? (estimate?.cutoff ?? null) : null;
}

export function rankingTab(search, signal) {
  let cutoff;
  const note = (index) => {
    const place = number(index + 1);
    if (index + 1 === cutoff?.count) return h(".rank.last", `${place} · cut-off`);
    return h(index >= cutoff?.count ? ".rank.beyond" : ".rank", place);
  };
  const board = new Board(search, { label: "Ranking", signal, note });
  const total = h("span.muted");
  const jump = button("Go to the cut-off", () => board.grid.focus(cutoff.count - 1), {
    hidden: true,
  });

  const onerror = (error) => {
    if (error.status !== EXPIRED) return report(error);
    toast("The ranking had grown old, and was made again.");
    load(board.grid.firstInView);
  };
  const load = (index = 0) => {
    const work = async (loading) => {
      search.forgetHistory();
      const query = { ...currentFilters(), outline: true };
      await search.refreshEstimate(loading);
      const fetchPart = async (part) => {
        const page = await get(`${search.path}/results`, { ...query, ...part }, loading);
        board.ranking = query.ranking = page.ranking;
        return page;
      };
      const list = await LongList.open(fetchPart, onerror);
      cutoff = cutoffUnderFilters(search);
      jump.hidden = !cutoff;
      total.textContent = `${plural(list.count, "unmarked image")}, best first`;
      if (list.count) board.show(list);
      else board.cover(noResults(search, filters));
      if (index) board.grid.focus(index);
    };
    return board.load(work, rankingTexts(search));
  };
  const filters = filterBar(search.session.collection, load, signal);
  search.on("lesson", () => load());
  const again = button("Rank again", load, {
    icon: "refresh",
    look: ".primary",
    title: "Learn from the new marks",
  });
  return {
    elements: [
      toolbar(signal, filters.element),
      board.element,
      actionBar(board, total, jump, again),
    ],
    load,
  };
}
