// A collection's indexes: their progress, and building and dropping them.

import { get, post, remove } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { method, plural, sentence } from "../lib/format.js";
import { collections } from "../shell/collections.js";
import { indexingText, progressBar } from "../shell/top-bar.js";
import { button, field, iconButton } from "../ui/controls.js";
import { confirmDeletion, formDialog } from "../ui/dialogs.js";
import { pluginForm } from "../ui/plugin-form.js";

async function ensureIndex(name, generator, options, isDefault) {
  await post(`/collections/${name}/indexes`, {
    generator,
    generator_options: options,
    default: isDefault,
  });
  await collections.refresh();
}

/** Asks which generator to use, starting from that of `like`. */
export async function buildIndex(name, like, onbuilt) {
  const { items, problems } = await get("/plugins");
  const form = pluginForm(
    "Generator",
    items.filter((one) => one.kind === "generator"),
    like.generator,
    like.generator_options,
  );
  const isDefault = h("input", { type: "checkbox" });
  const content = [
    form.element,
    field("Use it for new searches", isDefault),
    problems.map((text) => h("p.hint", sentence(text))),
  ];
  formDialog("Build an index", content, "Build", async () => {
    await ensureIndex(name, ...form.read(), isDefault.checked);
    await onbuilt?.();
  });
}

function entry(name, index, isDefault, isOnly) {
  const title = method(index.generator, index.generator_options);
  const drop = () =>
    remove(`/collections/${name}/indexes/${index.id}`).then(() => collections.refresh());
  const ask = () =>
    confirmDeletion(
      "Drop this index?",
      `${title} can be built again. Searches that use it keep their marks, and need another index.`,
      drop,
      "Drop",
    );
  const state = h(".index-state");
  const element = h(
    "li.entry",
    h(".entry-text", h("h3", title, isDefault && h("span.tag", "Default")), state),
    !isDefault &&
      button("Make default", () =>
        ensureIndex(name, index.generator, index.generator_options, true),
      ),
    !isOnly && iconButton("trash", `Drop the ${index.generator} index`, ask),
  );
  const show = (now) =>
    fill(
      state,
      now.state === "ready"
        ? h("p", `Ready · ${plural(now.indexed, "file")}`)
        : [progressBar(now), h("p", indexingText(now))],
      now.notice && h("p.problem", sentence(now.notice)),
    );
  return { element, show };
}

export function indexList(name, signal) {
  const list = h("ul.card.entries");
  let ids, entries;
  const show = ({ indexes }) => {
    // The buttons are kept while only the progress changes, and with them the focus.
    if (ids !== (ids = indexes.map((index) => index.id).join())) {
      entries = indexes.map((index, place) =>
        entry(name, index, place === 0, indexes.length === 1),
      );
      fill(
        list,
        entries.map((one) => one.element),
      );
    }
    indexes.forEach((index, place) => entries[place].show(index));
  };
  show(collections.named(name));
  collections.watch(name, show, signal);
  return list;
}
