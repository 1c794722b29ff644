// Shows the view that the address names. Each view gets a signal that aborts when it is left.

import { browseView } from "./collection/browse.js";
import { conceptsView } from "./collection/concepts.js";
import { libraryView } from "./collection/library.js";
import { searchesView } from "./collection/searches.js";
import { access } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { onKeys } from "./lib/keys.js";
import { latest } from "./lib/latest.js";
import { prefs } from "./lib/prefs.js";
import { collectionLink, currentRoute, setTitle } from "./lib/route.js";
import { Search } from "./session/search.js";
import { sessionView } from "./session/view.js";
import { collections } from "./shell/collections.js";
import { showShortcuts } from "./shell/shortcuts.js";
import { signInForm, useTokenInAddress } from "./shell/sign-in.js";
import { showTopBar } from "./shell/top-bar.js";
import { linkButton } from "./ui/controls.js";
import { emptyState, errorState, loadingState } from "./ui/states.js";

const COLLECTION_VIEWS = new Map([
  ["", browseView],
  ["searches", searchesView],
  ["concepts", conceptsView],
  ["library", libraryView],
]);
const LINGER_MS = 250;
const view = document.getElementById("view");
const nextSignal = latest();
let signInFailure = "";

function showAlone(title, content, signal) {
  setTitle(title);
  showTopBar(null, null, signal);
  fill(view, !content.querySelector("h1") && h("h1.for-readers", title), content);
}

function showSignIn() {
  if (view.querySelector(".sign-in:not([inert])")) return;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  showAlone("Sign in", signInForm(signInFailure, route), nextSignal());
}

function showNotFound(signal) {
  const home = linkButton("Go to the start", "#/", { look: ".primary" });
  const advice = "It may have been deleted, or the address may be mistyped.";
  showAlone(
    "Not found",
    emptyState("search", "There is nothing at this address", advice, home),
    signal,
  );
}

function showFirstCollection(signal) {
  const first =
    collections.items.find((one) => one.served) ??
    collections.named(prefs.collection) ??
    collections.items[0];
  if (first) return location.replace(collectionLink(first.name));
  const advice = [
    "Stop Patchseek and run ",
    h("code", "patchseek serve FOLDER"),
    ", or try ",
    h("code", "patchseek demo"),
    ".",
  ];
  showAlone("Welcome", emptyState("folder", "No collection yet", advice), signal);
  collections.addEventListener("change", () => collections.items.length && route(), { signal });
}

async function showRoute(signal) {
  signInFailure = await useTokenInAddress();
  const { kind, id, tab } = currentRoute();
  const isKnown = kind === "s" ? collections.items.length : collections.named(id);
  if (collections.error || !isKnown) await collections.refresh();
  if (collections.error) throw collections.error;
  signal.throwIfAborted();
  if (kind === "s") {
    const search = await Search.open(id, signal);
    showTopBar(search.session.collection, "searches", signal);
    await sessionView(view, search, tab, signal);
  } else if (kind === "c" && collections.named(id) && COLLECTION_VIEWS.has(tab)) {
    prefs.collection = id;
    showTopBar(id, tab, signal);
    await COLLECTION_VIEWS.get(tab)(view, id, signal);
  } else if (kind) showNotFound(signal);
  else showFirstCollection(signal);
}

/** The old view stays for a moment and takes no input, so that a quick change does not flash. */
function leaveView(signal) {
  const old = view.firstElementChild;
  old.inert = true;
  const showLoading = () =>
    old.isConnected && !signal.aborted && fill(view, loadingState("Loading…"));
  setTimeout(showLoading, LINGER_MS);
}

async function route() {
  const signal = nextSignal();
  leaveView(signal);
  try {
    await showRoute(signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 404) showNotFound(signal);
    else showAlone("Error", errorState("This page could not be loaded", error, route), signal);
  }
}

access.addEventListener("signed-out", showSignIn);
window.addEventListener("hashchange", route);
onKeys({ "?": showShortcuts, "/": () => view.querySelector("input[type=search]")?.focus() });
route();
