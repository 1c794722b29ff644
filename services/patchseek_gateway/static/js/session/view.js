// A session's page: the sidebar, and one of its tabs.

import { fill, h } from "../lib/dom.js";
import { currentFilters, sessionLink } from "../lib/route.js";
import { tab } from "../ui/controls.js";
import { estimateTab } from "./estimate.js";
import { markedTab } from "./marked.js";
import { rankingTab } from "./ranking.js";
import { reviewTab } from "./review.js";
import { sidebar } from "./sidebar.js";

const TABS = [
  { key: "", title: "Review", make: reviewTab },
  { key: "ranking", title: "Ranking", make: rankingTab },
  { key: "marks", title: "Marks", make: markedTab },
  { key: "left", title: "How many are left?", make: estimateTab },
];

export async function sessionView(view, search, key, signal) {
  const chosen = TABS.find((one) => one.key === key) ?? TABS[0];
  const { elements, load } = chosen.make(search, signal);
  const links = h("nav.tabs.underlined", { "aria-label": "Views of this search" });
  const addresses = () =>
    TABS.map((one) => sessionLink(search.session.id, one.key, currentFilters()));
  fill(
    links,
    addresses().map((href, place) => tab(TABS[place].title, href, TABS[place] === chosen)),
  );
  // The filters go along from tab to tab.
  window.addEventListener(
    "querychange",
    () => addresses().forEach((href, place) => (links.children[place].href = href)),
    { signal },
  );
  fill(
    view,
    h(
      ".session",
      h("h1.for-readers", `${chosen.title}: ${search.session.name}`),
      sidebar(search),
      h(".column", links, elements),
    ),
  );
  await load();
  // The sidebar and the export can do without the estimate.
  if (!search.estimate) search.refreshEstimate().catch(() => {});
}
