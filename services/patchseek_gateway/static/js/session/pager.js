// Marking a screenful at a time. The tiles stay as they are until the user turns the page.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { fixedList } from "../lib/lists.js";
import { prefs } from "../lib/prefs.js";
import { button } from "../ui/controls.js";
import { reporting } from "../ui/toasts.js";
import { actionBar } from "./bars.js";
import { Board } from "./board.js";
import { Lookahead } from "./lookahead.js";
import { membersOf } from "./tile.js";

export class Pager {
  /** Images that were on a page that was turned, and got no mark. */
  skipped = new Set();
  #options;
  #lookahead;

  /**
   * `fetchPage(size, signal, ahead)` gives {items, round, ranking}, or {instead} with something else
   * to show, and `onpage()` is called once it is shown. `ahead` is what `fetchAhead(size, rest)` gave
   * for "the rest are no", if that still holds. `extras` go in the bar. The other options are those
   * of `Stage.load`.
   */
  constructor(search, { label, signal, extras, ...options }) {
    this.#options = options;
    this.search = search;
    this.#lookahead = new Lookahead(signal);
    this.board = new Board(search, { label, signal, fit: true });
    const count = h("span.muted.marked-count");
    const next = button("Next page", () => this.#turn(false), {
      key: "Enter",
      once: true,
      title: "Unmarked images stay unmarked",
    });
    const rest = button("The rest are no", () => this.#turn(true), {
      look: ".primary",
      key: "R",
      once: true,
      title: "Mark the unmarked images no, and go on",
    });
    this.bar = actionBar(this.board, extras, count, next, rest);
    const showCount = () => {
      const images = this.#images();
      const marked = images.length - this.#unmarked().length;
      count.textContent = images.length
        ? `${number(marked)} of ${number(images.length)} marked`
        : "";
      next.disabled = rest.disabled = !images.length;
    };
    showCount();
    search.on("marks", showCount);
    search.on("marks", () => this.board.isBusy || this.#lookAhead());
    this.board.onshow = () => {
      showCount();
      this.#lookAhead();
      options.onpage();
    };
    prefs.addEventListener("size", () => this.isEmpty || this.load(), { signal });
    const turn = (restAreNo) => () => reporting(() => this.#turn(restAreNo));
    onKeys({ enter: turn(false), r: turn(true), "shift+enter": turn(true) }, signal);
  }

  get isEmpty() {
    return !this.board.grid.list.count;
  }

  load(ahead) {
    const { board } = this;
    this.#lookahead.forget();
    const work = async (signal) => {
      const known = await ahead;
      signal.throwIfAborted();
      const page = await this.#options.fetchPage(board.grid.capacity, signal, known);
      const { items, round, ranking, instead } = page;
      if (instead) return board.cover(instead);
      Object.assign(board, { round, ranking });
      board.show(fixedList(items));
      if (document.activeElement === document.body) board.grid.focus();
    };
    return board.load(work, this.#options);
  }

  get #situation() {
    return [this.search.revision, this.board.grid.capacity, this.board.ranking].join();
  }

  #lookAhead() {
    const { fetchAhead } = this.#options;
    if (!fetchAhead || this.isEmpty) return this.#lookahead.forget();
    const [size, rest] = [this.board.grid.capacity, this.#unmarked()];
    this.#lookahead.plan(this.#situation, () => fetchAhead(size, rest));
  }

  #images() {
    return this.board.grid.list.items.flatMap(membersOf);
  }

  #unmarked() {
    return this.#images().filter((image) => !this.search.markOf(image).label);
  }

  async #turn(restAreNo) {
    const { board, search } = this;
    if (board.isBusy || this.isEmpty) return;
    const [rest, comeBack] = [this.#unmarked(), board.bookmark()];
    const skipped = restAreNo ? [] : rest.filter((image) => !this.skipped.has(image.id));
    const restore = () => {
      for (const image of skipped) this.skipped.delete(image.id);
      comeBack();
    };
    const ahead = restAreNo || !rest.length ? this.#lookahead.take(this.#situation) : null;
    search.mark(restAreNo ? rest : [], "no", { round: board.round, restore });
    this.#lookahead.forget();
    // If the marks cannot be saved the page stays, so that the user sees which they are.
    await board.during(search.outbox.flush());
    for (const image of skipped) this.skipped.add(image.id);
    await this.load(ahead);
    board.grid.focus();
  }
}
