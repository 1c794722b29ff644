// Saved concepts: applying, downloading, uploading and deleting them.

import { getAll, post, remove, upload, url } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { dateTime, method, number } from "../lib/format.js";
import { collectionLink, go, sessionLink, setTitle } from "../lib/route.js";
import { button, iconButton, linkButton } from "../ui/controls.js";
import { confirmDeletion } from "../ui/dialogs.js";
import { acceptFiles, chooseFile } from "../ui/files.js";
import { icon } from "../ui/icons.js";
import { emptyState } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { buildIndex } from "./indexes.js";
import { sheet } from "./layout.js";

function row(concept, collection, reload) {
  const path = `/concepts/${concept.id}`;
  const apply = async () =>
    go(
      sessionLink(
        (await post("/sessions", { collection, concept: concept.id, name: concept.name })).id,
      ),
    );
  const build = () => buildIndex(collection, concept, reload);
  const drop = () => remove(path).then(reload);
  const ask = () =>
    confirmDeletion(
      "Delete this concept?",
      `“${concept.name}” will be gone for good. Searches that began from it keep working.`,
      drop,
    );
  const fits = concept.collections.includes(collection);
  const { yes, no } = concept.counts;
  return h(
    "li.entry",
    h(".state-icon", icon("bookmark")),
    h(
      ".entry-text",
      h("h2", concept.name),
      h(
        "p.hint",
        `${number(yes)} yes, ${number(no)} no · ${method(concept.generator, concept.generator_options)} · ${dateTime(concept.created)}`,
      ),
      !fits &&
        h("p.hint", `${collection} has no index of the kind that this concept was learned on.`),
    ),
    fits
      ? button(`Search ${collection}`, apply, { icon: "search" })
      : button("Build the index", build, { icon: "plus" }),
    linkButton("", url(`${path}/file`), {
      icon: "download",
      look: ".quiet.square",
      download: "",
      title: "Download",
      "aria-label": `Download ${concept.name}`,
    }),
    iconButton("trash", `Delete ${concept.name}`, ask),
  );
}

export async function conceptsView(view, name, signal) {
  const list = h("div");
  const reload = async () => {
    const concepts = await getAll("/concepts", {}, signal);
    const advice = "When a search has learned what you mean, choose “Save concept” in it.";
    fill(
      list,
      concepts.length
        ? h(
            "ul.card.entries",
            concepts.map((concept) => row(concept, name, reload)),
          )
        : emptyState(
            "bookmark",
            "No concepts yet",
            advice,
            linkButton("See the searches", collectionLink(name, "searches")),
          ),
    );
  };
  const add = async (file) => {
    toast(`Added “${(await upload("/concepts/upload", file)).name}”.`);
    await reload();
  };
  await reload();
  setTitle("Concepts");
  acceptFiles("Drop a concept file to add it", add, signal);
  const about =
    "A concept is what a search has learned. Use it on another collection, or pass it on as one file.";
  fill(
    view,
    sheet(
      "Concepts",
      about,
      button("Upload a concept", () => chooseFile(".patchseek", add), { icon: "upload" }),
      list,
    ),
  );
}
