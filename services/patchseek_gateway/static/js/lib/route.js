// Addresses: #/c/COLLECTION[/TAB] and #/s/SESSION[/TAB], with filters as a query.

import { queryString } from "./api.js";

const FILTERS = ["folder", "name", "taken_from", "taken_to"];

export function currentRoute() {
  const [path, search] = location.hash.slice(1).split("?");
  const [, kind, id, tab = ""] = path.split("/");
  return { kind, id, tab, query: Object.fromEntries(new URLSearchParams(search)) };
}

const link = (kind, id, tab, query) => `#/${kind}/${id}${tab && `/${tab}`}${queryString(query)}`;
export const collectionLink = (name, tab = "", query = {}) => link("c", name, tab, query);
export const sessionLink = (id, tab = "", query = {}) => link("s", id, tab, query);

export function go(address) {
  location.hash = address;
}

/** Changes the address's query without drawing the view again, and fires "querychange". */
export function setQuery(changes) {
  const { kind, id, tab, query } = currentRoute();
  history.replaceState(null, "", link(kind, id, tab, { ...query, ...changes }));
  window.dispatchEvent(new Event("querychange"));
}

export const filtersIn = (query) =>
  Object.fromEntries(FILTERS.filter((name) => query[name]).map((name) => [name, query[name]]));
export const currentFilters = () => filtersIn(currentRoute().query);
export const isFiltered = () => Object.keys(currentFilters()).length > 0;
export const NO_FILTERS = Object.fromEntries(FILTERS.map((name) => [name, ""]));

export function setTitle(text) {
  document.title = `${text} · Patchseek`;
}
