// The review: mark a page, and the next one is ranked from every mark so far.

import { MOST_PER_REQUEST, thumbnailUrl } from "../lib/api.js";
import { number, plural } from "../lib/format.js";
import { prefs } from "../lib/prefs.js";
import { currentFilters, isFiltered } from "../lib/route.js";
import { collections } from "../shell/collections.js";
import { button, toggle } from "../ui/controls.js";
import { filterBar } from "../ui/filters.js";
import { photo } from "../ui/picture.js";
import { emptyState } from "../ui/states.js";
import { toolbar } from "./bars.js";
import { Pager } from "./pager.js";
import { noResults, rankingTexts } from "./remedies.js";

// Their ids have to fit in an address, also behind a proxy.
const MOST_ASSUMED = 200;
// What was skipped is remembered while the page is open, also across the session's tabs.
const skippedBySession = new Map();

/** The best `size` tiles that were not skipped. */
async function bestTiles(search, size, skipped, signal, assumedNo = []) {
  const query = { ...currentFilters(), outline: true, fold: prefs.fold };
  query.assume_no = assumedNo.map((image) => image.id).join();
  const items = [];
  for (let offset = 0; ;) {
    const limit = Math.min(MOST_PER_REQUEST, size + skipped.size);
    const page = await search.ask("/results", { ...query, offset, limit }, signal);
    items.push(...page.items.filter((item) => !skipped.has(item.id)));
    query.ranking = page.ranking;
    offset += limit;
    if (items.length >= size || offset >= page.total)
      return { items: items.slice(0, size), ranking: page.ranking };
  }
}

export function reviewTab(search, signal) {
  const { id, collection } = search.session;
  const load = () => pager.load();
  const showSkipped = () => {
    pager.skipped.clear();
    return load();
  };
  const onlySkipped = () => {
    const advice = `You skipped ${plural(pager.skipped.size, "image")}, which have no mark.`;
    return emptyState(
      "image",
      "No new images are left",
      advice,
      button("Show them again", showSkipped, { look: ".primary" }),
    );
  };
  const fetchAhead = async (size, rest) => {
    if (rest.length > MOST_ASSUMED) return null;
    const page = await bestTiles(search, size, pager.skipped, signal, rest);
    // The browser keeps these at hand for as long as something refers to them.
    return { ...page, photos: page.items.map((item) => photo(thumbnailUrl(item))) };
  };
  const fetchPage = async (size, loading, ahead) => {
    const page = ahead?.items.length
      ? ahead
      : await bestTiles(search, size, pager.skipped, loading);
    if (!page.items.length)
      return {
        instead: pager.skipped.size && !isFiltered() ? onlySkipped() : noResults(search, filters),
      };
    return { ...page, round: 1 + (search.tally().pages.at(-1)?.round ?? 0) };
  };
  const again = button("Skipped", showSkipped, { look: ".quiet.skipped-again", hidden: true });
  const onpage = () => {
    if (search.estimate?.left) search.refreshEstimate().catch(() => {});
    again.hidden = !pager.skipped.size;
    again.firstChild.textContent = `Show ${number(pager.skipped.size)} skipped`;
  };
  const pager = new Pager(search, {
    label: "Results",
    signal,
    extras: again,
    fetchPage,
    fetchAhead,
    onpage,
    ...rankingTexts(search),
  });
  pager.skipped = skippedBySession.get(id) ?? pager.skipped;
  skippedBySession.set(id, pager.skipped);

  const filters = filterBar(collection, load, signal);
  const fold = toggle("Stacks", "fold", signal, {
    icon: "stack",
    title: "Fold near-identical images into one tile",
  });
  prefs.addEventListener("fold", load, { signal });
  search.on("lesson", load);
  collections.watch(collection, () => pager.isEmpty && load(), signal, pager.board);
  return {
    elements: [toolbar(signal, filters.element, fold), pager.board.element, pager.bar],
    load,
  };
}
