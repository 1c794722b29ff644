// The list of a collection's sessions.

import { getAll, remove } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { dateTime, plural } from "../lib/format.js";
import { collectionLink, sessionLink, setTitle } from "../lib/route.js";
import { iconButton, linkButton } from "../ui/controls.js";
import { confirmDeletion } from "../ui/dialogs.js";
import { icon } from "../ui/icons.js";
import { picture } from "../ui/picture.js";
import { emptyState } from "../ui/states.js";
import { sheet } from "./layout.js";

function card(session, ondeleted) {
  const { yes, no, unsure } = session.counts;
  const [example] = session.examples;
  const drop = async () => {
    await remove(`/sessions/${session.id}`);
    await ondeleted();
  };
  const ask = () =>
    confirmDeletion(
      "Delete this search?",
      `“${session.name}” and its ${plural(yes + no + unsure, "mark")} will be gone for good. Your images stay.`,
      drop,
    );
  return h(
    "li.card.search-card",
    h(".search-cover", example ? picture(example, example, true) : icon("bookmark")),
    h(
      ".search-text",
      h("h2", h("a", { href: sessionLink(session.id) }, session.name)),
      h(
        "p",
        h("strong.yes-text", plural(yes, "match", "matches")),
        ` · ${plural(yes + no + unsure, "mark")}`,
      ),
      h("p.hint", dateTime(session.updated)),
    ),
    iconButton("trash", `Delete ${session.name}`, ask),
  );
}

export async function searchesView(view, name, signal) {
  const sessions = await getAll("/sessions", { collection: name }, signal);
  const start = () =>
    linkButton("New search", collectionLink(name), { icon: "plus", look: ".primary" });
  const list = sessions.length
    ? h(
        "ul.cards",
        sessions.map((session) => card(session, () => searchesView(view, name, signal))),
      )
    : emptyState(
        "search",
        "No searches yet",
        "Open an image, drag a box around what you want to find, and search.",
        start(),
      );
  setTitle("Searches");
  fill(
    view,
    sheet(
      "Searches",
      "Every mark is saved as you go. Open a search to carry on.",
      sessions.length && start(),
      list,
    ),
  );
}
