// The whole ranking as one long list. It keeps its order until the user asks for a new one.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number, percent, plural } from "../lib/format.js";
import { LongList } from "../lib/lists.js";
import { currentFilters, currentRoute, setQuery } from "../lib/route.js";
import { button } from "../ui/controls.js";
import { filterBar } from "../ui/filters.js";
import { report, toast } from "../ui/toasts.js";
import { actionBar, toolbar } from "./bars.js";
import { Board } from "./board.js";
import { noResults, rankingTexts } from "./remedies.js";

const EXPIRED = 410;

export function rankingTab(search, signal) {
  const note = (index) => h(".rank", number(index + 1));
  const board = new Board(search, { label: "Ranking", signal, note });
  const total = h("span.muted");
  const isCut = () => Boolean(currentRoute().query.cutoff && search.estimate.cutoff);
  const switchCut = () => {
    setQuery({ cutoff: isCut() ? "" : "yes" });
    return load();
  };
  const cut = button("Stop at the cut-off", switchCut, { look: ".toggle", hidden: true });

  const onerror = (error) => {
    if (error.status !== EXPIRED) return report(error);
    toast("The ranking had grown old, and was made again.");
    load(board.grid.firstInView);
  };
  const load = (index = 0) => {
    const work = async (loading) => {
      search.forgetHistory();
      await search.refreshEstimate(loading);
      const query = { ...currentFilters(), outline: true, cutoff: isCut() || null };
      const fetchPart = async (part) => {
        const page = await get(`${search.path}/results`, { ...query, ...part }, loading);
        board.ranking = query.ranking = page.ranking;
        delete query.cutoff; // The token pins it.
        return page;
      };
      const list = await LongList.open(fetchPart, onerror);
      const { cutoff } = search.estimate;
      Object.assign(cut, { hidden: !cutoff, ariaPressed: String(isCut()) });
      const about =
        isCut() && list.count === cutoff.count
          ? `about ${percent(cutoff.precision)} of which match`
          : "best first";
      total.textContent = `${plural(list.count, "unmarked image")}, ${about}`;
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
      actionBar(board, total, cut, again),
    ],
    load,
  };
}
