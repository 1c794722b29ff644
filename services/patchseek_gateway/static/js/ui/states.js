// What stands in for content that is loading, absent or out of reach.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";

export const emptyState = (name, title, advice, ...actions) =>
  h(".state", h(".state-icon", icon(name)), h("h2", title), h("p", advice), h(".row", actions));

export const loadingState = (text) =>
  h(".state.loading", { role: "status" }, h(".spinner"), h("p", text));

export function errorState(title, error, retry, ...actions) {
  if (error.status === undefined) console.error(error);
  const again = button("Try again", retry, { icon: "refresh", look: ".primary" });
  const element = emptyState("warning", title, sentence(error.message), again, ...actions);
  element.classList.add("failed");
  element.role = "alert";
  return element;
}
