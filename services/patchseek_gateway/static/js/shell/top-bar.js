// The bar above every view: collection, sections, indexing progress and problems.

import { fill, h } from "../lib/dom.js";
import { duration, number, plural, sentence } from "../lib/format.js";
import { prefs } from "../lib/prefs.js";
import { collectionLink } from "../lib/route.js";
import { button, dropdown, iconButton, linkButton, tab } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { addFolder } from "./add-folder.js";
import { collections } from "./collections.js";
import { showShortcuts } from "./shortcuts.js";

const SECTIONS = { "": "Browse", searches: "Searches", concepts: "Concepts", library: "Library" };

export function indexingText({ found, waiting, seconds_left: seconds }) {
  if (!found) return "Looking for images…";
  if (!waiting) return "Finishing the index…";
  return `Indexing ${number(found - waiting)} of ${number(found)}${seconds ? ` · ${duration(seconds)} left` : ""}`;
}

export const progressBar = ({ found, waiting }) =>
  h("progress", { "aria-label": "Indexing", max: found || 1, value: found - waiting });

function applyTheme() {
  document.documentElement.style.colorScheme = prefs.theme ?? "";
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (prefs.theme ?? system) === "dark" ? "light" : "dark";
  prefs.theme = wanted === system ? null : wanted;
  applyTheme();
}

function collectionMenu(name, section) {
  const panel = h("nav", { "aria-label": "Collections" });
  const entry = (one) =>
    linkButton(
      [h("span", one.name), h("small", number(one.indexed))],
      collectionLink(one.name, section),
      {
        icon: "folder",
        look: ".menu-item",
        title: one.folder,
        "aria-current": one.name === name,
      },
    );
  const opener = button(name, null, {
    look: ".quiet.collection",
    "aria-label": `Collection: ${name}`,
  });
  opener.append(icon("down"));
  const add = button("Add a folder", addFolder, { icon: "plus", look: ".menu-item" });
  return dropdown(opener, panel, () => fill(panel, collections.items.map(entry), add));
}

function status(name) {
  const href = collectionLink(name, "library");
  const [progress, problems] = [h("a.pill", { href }), h("a.pill.warn", { href })];
  const notice = h(".notice", { role: "status" });
  const show = () => {
    const collection = collections.named(name);
    if (!collection) return;
    const busy = collection.indexes.find((index) => index.state === "indexing");
    const troubled = collection.failed + collection.skipped;
    fill(
      progress,
      busy
        ? [progressBar(busy), h("span", indexingText(busy))]
        : plural(collection.indexed, "file"),
    );
    fill(problems, icon("warning"), plural(troubled, "problem"));
    problems.hidden = !troubled;
    const message =
      collections.error?.message ?? collection.indexes.find((index) => index.notice)?.notice;
    const text = message ? sentence(message) : "";
    if (text !== notice.textContent) fill(notice, text && [icon("warning"), text]);
  };
  show();
  return { elements: [progress, problems, notice], show };
}

/** Without a collection's name, the bar is bare. */
export function showTopBar(name, section, signal) {
  const state = name && status(name);
  if (state) collections.addEventListener("change", state.show, { signal });
  const sections = Object.entries(SECTIONS).map(([key, text]) =>
    tab(text, collectionLink(name, key), key === section),
  );
  fill(
    document.getElementById("top"),
    h(
      "a.brand",
      { href: "#/", "aria-label": "Patchseek" },
      h("img", { src: "static/icon.svg", alt: "" }),
      h("span", "Patchseek"),
    ),
    name && [collectionMenu(name, section), h("nav.tabs", { "aria-label": "Sections" }, sections)],
    h(".spacer"),
    state?.elements,
    iconButton("keyboard", "Keyboard shortcuts", showShortcuts, {
      look: ".quiet.square.keys-only",
    }),
    iconButton("theme", "Switch between light and dark", switchTheme),
  );
}

applyTheme();
