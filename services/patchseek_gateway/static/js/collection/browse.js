// The start: look through a collection, or bring an image, and choose what to search for.

import { MOST_PER_REQUEST, get, post, thumbnailUrl } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { nameOf, plural } from "../lib/format.js";
import { onKeys, topDialog } from "../lib/keys.js";
import { LongList, fixedList } from "../lib/lists.js";
import {
  collectionLink,
  currentFilters,
  currentRoute,
  go,
  isFiltered,
  sessionLink,
  setQuery,
  setTitle,
} from "../lib/route.js";
import { collections } from "../shell/collections.js";
import { button, linkButton, select, sizeSlider } from "../ui/controls.js";
import { pickExample } from "../ui/example-picker.js";
import { IMAGE_TYPES, acceptFiles, chooseFile, uploadExample } from "../ui/files.js";
import { filterBar } from "../ui/filters.js";
import { Grid } from "../ui/grid.js";
import { photo } from "../ui/picture.js";
import { Stage } from "../ui/stage.js";
import { emptyState } from "../ui/states.js";
import { report } from "../ui/toasts.js";

const ORDERS = [
  ["varied", "Varied sample"],
  ["path", "By folder and name"],
];
const currentOrder = () => (currentRoute().query.order === "path" ? "path" : "varied");

export function nothingIndexed(name) {
  const { state, folder } = collections.named(name);
  if (state === "indexing")
    return emptyState("image", "Reading the first images", "They will appear here in a moment.");
  const advice = ["Put some in ", h("code", folder), " and they will appear here."];
  return emptyState(
    "image",
    "No images yet",
    advice,
    linkButton("Open the library", collectionLink(name, "library")),
  );
}

export function browseView(view, name, signal) {
  const submit = async (image, boxes) => {
    const title = `Like ${nameOf(image)}`.slice(0, 200).toWellFormed();
    const session = await post("/sessions", {
      collection: name,
      name: title,
      examples: [{ image: image.id, boxes }],
    });
    go(sessionLink(session.id));
  };
  const startFromFile = async (file) =>
    pickExample({ image: await uploadExample(file), verb: "Search", submit });
  const render = (image, index) => {
    const onclick = () => {
      grid.focus(index);
      pickExample({ grid, verb: "Search", submit });
    };
    return h(
      "button.photo",
      { type: "button", onclick },
      photo(thumbnailUrl(image)),
      h("span.caption", nameOf(image)),
    );
  };
  const grid = new Grid({ label: "Images", render, signal });
  const stage = new Stage(grid, signal);
  const total = h("span.muted", { role: "status" });
  const refresh = button("Show new images", () => load(), {
    icon: "refresh",
    look: ".primary.floating",
    hidden: true,
  });
  const isInUse = () =>
    topDialog() || grid.element.scrollTop || grid.element.matches(":hover, :focus-within");
  /** Loads the images again, or only offers to if that would move them under the user. */
  const renew = (offer) => {
    if (!isInUse()) return load();
    refresh.lastChild.textContent = offer;
    refresh.hidden = false;
  };
  const fetchPart = (part, loading) =>
    get(
      `/collections/${name}/images`,
      { ...currentFilters(), order: currentOrder(), ...part },
      loading,
    );
  const showTotal = () => (total.textContent = plural(grid.list.count, "image"));

  // While a small collection is indexed, new images join at the end, so that none moves.
  let growing, indexed;
  const isSmall = () =>
    currentOrder() === "varied" && collections.named(name).indexed < MOST_PER_REQUEST;
  const grow = async (items, loading) => {
    const page = await fetchPart({ limit: MOST_PER_REQUEST }, loading);
    const shown = new Set(items.map((image) => image.id));
    items.push(...page.items.filter((image) => !shown.has(image.id)));
    return fixedList(items);
  };
  const work = async (loading) => {
    refresh.hidden = true;
    refresh.lastChild.textContent = "Show new images";
    indexed = collections.named(name).indexed;
    growing = isSmall() && collections.named(name).state === "indexing" ? [] : null;
    const list = await (growing
      ? grow(growing, loading)
      : LongList.open((part) => fetchPart(part, loading), report));
    if (list.count) stage.show(list);
    else stage.cover(isFiltered() ? filters.nothingPasses() : nothingIndexed(name));
    showTotal();
  };
  const load = () =>
    stage.load(work, { waiting: "Loading images…", failure: "The images could not be loaded" });
  const follow = async (collection) => {
    if (!grid.list.count) return load();
    const isReady = collection.state === "ready";
    if (collection.indexed !== indexed) {
      if (!growing || !isSmall() || collection.indexed < indexed)
        return isReady ? renew("Show new images") : (refresh.hidden = false);
      indexed = collection.indexed;
      await grow(growing, signal);
      grid.list.onchange?.();
      showTotal();
    }
    // They came in the order of indexing, which is one folder after another.
    if (growing && isReady) await renew("Show a varied sample");
  };

  const filters = filterBar(name, load, signal);
  const onchange = (event) => {
    setQuery({ order: event.target.value });
    load();
  };
  stage.element.append(refresh);
  fill(
    view,
    h(
      ".column",
      h(
        ".welcome",
        h(
          "div",
          h("h1", "What are you looking for?"),
          h("p", "Open an image and drag a box around it, or drop or paste one of your own."),
        ),
        button("Use my own image", () => chooseFile(IMAGE_TYPES, startFromFile), {
          icon: "upload",
          look: ".primary",
        }),
      ),
      h(
        ".toolbar",
        filters.element,
        h(".spacer"),
        total,
        select(ORDERS, currentOrder(), { "aria-label": "Order", onchange }),
        sizeSlider(),
      ),
      stage.element,
    ),
  );
  setTitle(name);
  onKeys(grid.keys, signal);
  acceptFiles("Drop an image to search with it", startFromFile, signal);
  collections.watch(name, (collection) => follow(collection).catch(report), signal, stage);
  load();
}
