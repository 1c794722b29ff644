// Filters by file name, folder and capture date. They live in the address.

import { getAll } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { NO_FILTERS, currentFilters, isFiltered, setQuery } from "../lib/route.js";
import { button, dropdown, field, iconButton } from "./controls.js";
import { icon } from "./icons.js";
import { emptyState } from "./states.js";
import { reporting } from "./toasts.js";

const TYPING_PAUSE_MS = 300;
const lastPart = (path) => path.split("/").at(-1);

function folderMenu(collection, change) {
  const panel = h(".folders", { role: "group", "aria-label": "Folders" });
  const below = (parent) => getAll(`/collections/${collection}/folders`, { parent });
  const entry = (text, path, name, count) => {
    const choose = async () => {
      change({ folder: path });
      const children = await below(path);
      if (children.length) list(path, children).focus();
      else panel.hidePopover();
    };
    const isChosen = path === (currentFilters().folder ?? "");
    const element = button(text, choose, {
      icon: name,
      look: ".menu-item",
      "aria-current": isChosen,
    });
    if (count) element.append(h("small", number(count)));
    return element;
  };
  const list = (parent, children) => {
    const above = parent.split("/").slice(0, -1).join("/");
    const here = entry(parent ? lastPart(parent) : "All folders", parent, "folder");
    fill(
      panel,
      parent && entry(above ? lastPart(above) : "All folders", above, "left"),
      here,
      h(
        ".subfolders",
        children.map(({ path, images }) => entry(lastPart(path), path, "folder", images)),
      ),
      !children.length && !parent && h("p.hint", "This collection has no subfolders."),
    );
    return here;
  };
  const open = async () => {
    const folder = currentFilters().folder ?? "";
    const children = await below(folder);
    const above = folder.split("/").slice(0, -1).join("/");
    if (children.length || !folder) list(folder, children);
    else list(above, await below(above));
  };
  return dropdown(button("Folder", null, { icon: "folder", look: ".filter" }), panel, () =>
    reporting(open),
  );
}

function dateRange({ taken_from: from, taken_to: to }) {
  if (from && to) return `${from} to ${to}`;
  return from ? `From ${from}` : to && `Until ${to}`;
}

/** `onchange()` is called once the address holds the new filters. */
export function filterBar(collection, onchange, signal) {
  let timer;
  signal.addEventListener("abort", () => clearTimeout(timer));
  const change = (changes) => {
    setQuery(changes);
    show();
    onchange();
  };
  const input = (name, attributes) => {
    const oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(applyTyped, TYPING_PAUSE_MS);
    };
    return h("input", { name, oninput, value: currentFilters()[name], ...attributes });
  };
  const inputs = [
    input("name", {
      type: "search",
      placeholder: "File name",
      "aria-label": "File name",
      autocomplete: "off",
    }),
    ...["taken_from", "taken_to"].map((name) =>
      input(name, { type: "date", min: "1800-01-01", max: "9999-12-31" }),
    ),
  ];
  inputs[0].addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    inputs[0].blur();
  });
  const applyTyped = () =>
    change(
      Object.fromEntries(inputs.map((one) => [one.name, one.validity.valid ? one.value : ""])),
    );
  const clear = () => {
    for (const one of inputs) one.value = "";
    change(NO_FILTERS);
  };

  const folders = folderMenu(collection, change);
  const dates = dropdown(
    button("Date", null, { icon: "calendar", look: ".filter" }),
    h(
      ".dates",
      field("Taken from", inputs[1]),
      field("Taken until", inputs[2], "Images without a capture date are left out."),
    ),
  );
  const clearButton = iconButton("no", "Clear the filters", clear);
  const show = () => {
    const filters = currentFilters();
    const chosen = [
      [folders[0], "Folder", filters.folder],
      [dates[0], "Date", dateRange(filters)],
    ];
    for (const [opener, name, value] of chosen) {
      opener.querySelector("span").textContent = value ?? name;
      opener.ariaLabel = value ? `${name}: ${value}` : name;
      opener.classList.toggle("active", Boolean(value));
    }
    clearButton.hidden = !isFiltered();
  };
  show();
  return {
    element: h(
      ".filters",
      { role: "search" },
      h(".search", icon("search"), inputs[0]),
      folders,
      dates,
      clearButton,
    ),
    nothingPasses: () =>
      emptyState(
        "search",
        "No image passes the filters",
        "Try another name, folder or date.",
        button("Clear filters", clear),
      ),
  };
}
