// What a grid shows. A list has `count`, `at(index)` and `want(first, last)`, and calls its
// `onchange` when items arrive.

const CHUNK = 100;
const KEPT_CHUNKS = 12;
const PARALLEL = 2;
const RETRY_MS = 3000;

export const fixedList = (items) => ({
  items,
  get count() {
    return items.length;
  },
  at: (index) => items[index],
  want() {},
});

/** A long list of which only the parts near the view are fetched and kept. */
export class LongList {
  #chunks = new Map();
  #loading = new Set();
  #wanted = [];
  #fetchPart;
  #onerror;

  /** `fetchPart({offset, limit})` gives `{items, total}`. */
  static async open(fetchPart, onerror) {
    const list = new LongList();
    const first = await fetchPart({ offset: 0, limit: CHUNK });
    list.count = first.total;
    list.#chunks.set(0, first.items);
    list.#fetchPart = fetchPart;
    list.#onerror = onerror;
    return list;
  }

  at(index) {
    return this.#chunks.get(Math.floor(index / CHUNK))?.[index % CHUNK];
  }

  want(first, last) {
    const chunkOf = (index) => Math.floor(Math.min(index, this.count - 1) / CHUNK);
    this.#wanted = [];
    for (let chunk = chunkOf(first); chunk <= chunkOf(last + CHUNK / 2); chunk++)
      this.#wanted.push(chunk);
    this.#fetchWanted();
  }

  #fetchWanted() {
    for (const chunk of this.#wanted) {
      const isNew = chunk >= 0 && !this.#chunks.has(chunk) && !this.#loading.has(chunk);
      if (isNew && this.#loading.size < PARALLEL) this.#fetch(chunk);
    }
  }

  async #fetch(chunk) {
    this.#loading.add(chunk);
    try {
      this.#chunks.set(
        chunk,
        (await this.#fetchPart({ offset: chunk * CHUNK, limit: CHUNK })).items,
      );
    } catch (error) {
      if (error.name === "AbortError") return;
      this.#onerror(error);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    this.#loading.delete(chunk);
    const distance = (other) => Math.abs(other - this.#wanted[0]);
    const nearestFirst = [...this.#chunks.keys()].sort((a, b) => distance(a) - distance(b));
    for (const far of nearestFirst.slice(KEPT_CHUNKS)) this.#chunks.delete(far);
    this.onchange?.();
    this.#fetchWanted();
  }
}
