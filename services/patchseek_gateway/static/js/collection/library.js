// A collection's folder, its indexes and the files that could not be indexed.

import { get, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { capital, number } from "../lib/format.js";
import { setTitle } from "../lib/route.js";
import { collections } from "../shell/collections.js";
import { button, select } from "../ui/controls.js";
import { report, toast } from "../ui/toasts.js";
import { buildIndex, indexList } from "./indexes.js";
import { sheet } from "./layout.js";

const PAGE = 100;

const part = (title, about, actions, content) =>
  h(
    "section",
    h(".sheet-head", h("div", h("h2", title), h("p", about)), h(".row", actions)),
    content,
  );

function figures({ found, indexed, waiting, skipped, failed }) {
  const counts = {
    "Files found": found,
    Indexed: indexed,
    Waiting: waiting,
    Skipped: skipped,
    Failed: failed,
  };
  return Object.entries(counts).map(([term, count]) =>
    h(".card", h("dt", term), h("dd", number(count))),
  );
}

function problemTable(items) {
  const row = ({ path, state, reason }) =>
    h(
      "tr",
      h("td.path", path),
      h("td", h(`span.tag.${state}`, capital(state))),
      h("td", capital(reason)),
    );
  const head = h(
    "tr",
    ["File", "State", "Reason"].map((title) => h("th", { scope: "col" }, title)),
  );
  return h("table", h("thead", head), h("tbody", items.map(row)));
}

function problemList(name, signal) {
  const [element, chooser] = [h(".card"), h("div")];
  let generator, shown;
  const load = async (offset = 0) => {
    const page = await get(
      `/collections/${name}/problems`,
      { generator, offset, limit: PAGE },
      signal,
    );
    const turn = (text, to) =>
      button(text, () => load(to), { disabled: to < 0 || to >= page.total });
    const place = `${number(offset + 1)} to ${number(offset + page.items.length)} of ${number(page.total)}`;
    fill(
      element,
      page.total ? problemTable(page.items) : h("p.all-well", "No file has had a problem."),
      page.total > PAGE &&
        h(
          ".row.paging",
          h("span.muted", place),
          turn("Previous", offset - PAGE),
          turn("Next", offset + PAGE),
        ),
    );
  };
  const follow = async ({ indexes }) => {
    if (shown === (shown = indexes.map((index) => [index.id, index.failed, index.skipped]).join()))
      return;
    const names = [...new Set(indexes.map((index) => index.generator))];
    if (!names.includes(generator)) [generator] = names;
    const onchange = (event) => {
      generator = event.target.value;
      load().catch(report);
    };
    fill(
      chooser,
      names.length > 1 &&
        select(
          names.map((one) => [one, one]),
          generator,
          { "aria-label": "Index", onchange },
        ),
    );
    await load();
  };
  return { element, chooser, follow };
}

export async function libraryView(view, name, signal) {
  const collection = collections.named(name);
  const counts = h("dl.figures", figures(collection));
  const problems = problemList(name, signal);
  await problems.follow(collection);
  const request = (action, confirmation) => async () => {
    await post(`/collections/${name}/${action}`);
    toast(confirmation);
    await collections.refresh();
  };
  const follow = (now) => {
    fill(counts, figures(now));
    problems.follow(now).catch(report);
  };
  collections.watch(name, follow, signal);
  setTitle("Library");
  fill(
    view,
    sheet(
      "Library",
      h("code", collection.folder),
      button("Look for new files", request("scan", "Looking for new and changed files."), {
        icon: "refresh",
      }),
      counts,
      part(
        "Files with problems",
        "A file that you repair or replace is picked up by itself.",
        [
          problems.chooser,
          button("Retry failed files", request("retry", "Trying the failed files again."), {
            icon: "refresh",
          }),
        ],
        problems.element,
      ),
      part(
        "Indexes",
        "Each generator describes the images in its own way. You can search while an index is built.",
        button("Build an index", () => buildIndex(name, collections.named(name)), { icon: "plus" }),
        indexList(name, signal),
      ),
    ),
  );
}
