// Passing messages. They float above the page, so that nothing moves when one comes.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { topDialog } from "../lib/keys.js";
import { icon } from "./icons.js";

const SHOWN_MS = { info: 4000, error: 10000 };

export const dismissToast = () => document.querySelector(".toast")?.remove();
window.addEventListener("hashchange", dismissToast);

export function toast(text, kind = "info") {
  // An open dialog hides everything outside it, from the eye and from a screen reader.
  const host = topDialog() ?? document.body;
  dismissToast();
  const role = kind === "error" ? "alert" : "status";
  const element = h(
    `.toast.${kind}`,
    { role },
    icon(kind === "error" ? "warning" : "yes"),
    h("span", text),
  );
  host.append(element);
  setTimeout(() => element.remove(), SHOWN_MS[kind]);
}

export function report(error) {
  if (error.name !== "AbortError" && error.status !== 401) toast(sentence(error.message), "error");
  if (error.status === undefined && error.name !== "AbortError") console.error(error);
}

/** Runs an action, and tells the user if it fails. */
export async function reporting(action) {
  try {
    await action?.();
  } catch (error) {
    report(error);
  }
}
