// The marks so far, to check and to change.

import { getAll } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, number } from "../lib/format.js";
import { fixedList } from "../lib/lists.js";
import { currentFilters, currentRoute, sessionLink, setQuery } from "../lib/route.js";
import { button, linkButton } from "../ui/controls.js";
import { emptyState } from "../ui/states.js";
import { actionBar, toolbar } from "./bars.js";
import { Board } from "./board.js";
import { LABELS } from "./tile.js";
import { importMarks } from "./transfer.js";

const chosenLabel = () => LABELS.find((label) => label === currentRoute().query.label) ?? "yes";

export function markedTab(search, signal) {
  const board = new Board(search, { label: "Marked images", signal });
  const work = async (loading) => {
    const label = chosenLabel();
    await search.outbox.flush();
    search.forgetHistory();
    // Fetched whole, because changing a mark would shift the later parts of the list.
    const marks = await getAll(`${search.path}/marks`, { label }, loading);
    if (marks.length)
      return board.show(fixedList(marks.reverse().map((mark) => ({ ...mark, box: null }))));
    const review = linkButton(
      "Review the results",
      sessionLink(search.session.id, "", currentFilters()),
      { look: ".primary" },
    );
    board.cover(
      emptyState(
        label,
        `Nothing is marked ${label}`,
        "Mark some results, or import marks from a spreadsheet.",
        review,
      ),
    );
  };
  const load = () =>
    board.load(work, { waiting: "Loading the marks…", failure: "The marks could not be loaded" });
  const choose = (label) => () => {
    setQuery({ label });
    showCounts();
    return load();
  };
  const choices = LABELS.map((label) =>
    button(label, choose(label), { icon: label, look: ".toggle" }),
  );
  const showCounts = () => {
    const { total } = search.tally();
    LABELS.forEach((label, place) => {
      choices[place].lastChild.textContent = `${capital(label)} ${number(total[label])}`;
      choices[place].ariaPressed = String(label === chosenLabel());
    });
  };
  showCounts();
  search.on("marks", showCounts);
  search.on("lesson", load);
  const bar = actionBar(
    board,
    button("Import marks", () => importMarks(search), { icon: "upload" }),
  );
  return {
    elements: [
      toolbar(signal, h(".row", { role: "group", "aria-label": "Label" }, choices)),
      board.element,
      bar,
    ],
    load,
  };
}
