// The collections and their progress, kept fresh. `collections` fires "change" after each look.

import { getAll } from "../lib/api.js";

const BUSY_MS = 1500;
const CALM_MS = 3000;

class Collections extends EventTarget {
  items = [];
  /** Why the last look failed, if it did. */
  error = null;
  #timer;

  named(name) {
    return this.items.find((collection) => collection.name === name);
  }

  async refresh() {
    try {
      this.items = await getAll("/collections");
      this.error = null;
    } catch (error) {
      this.error = error;
    }
    clearTimeout(this.#timer);
    const isBusy = this.items.some(({ indexes }) =>
      indexes.some((index) => index.state === "indexing"),
    );
    if (this.error?.status !== 401) {
      this.#timer = setTimeout(
        () => document.hidden || this.refresh(),
        isBusy || this.error ? BUSY_MS : CALM_MS,
      );
    }
    this.dispatchEvent(new Event("change"));
  }

  /** Calls `listener(collection)` when anything about it changes, once `stage` is not busy. */
  watch(name, listener, signal, stage) {
    let last = JSON.stringify(this.named(name));
    const check = () => {
      if (stage?.isBusy) return;
      const now = JSON.stringify(this.named(name));
      if (now && now !== last) listener(this.named(name));
      last = now;
    };
    this.addEventListener("change", check, { signal });
  }
}

export const collections = new Collections();
document.addEventListener("visibilitychange", () => document.hidden || collections.refresh());
