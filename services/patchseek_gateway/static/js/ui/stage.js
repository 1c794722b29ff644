// A grid, and the loading, empty or error state that covers it.

import { fill, h } from "../lib/dom.js";
import { latest } from "../lib/latest.js";
import { fixedList } from "../lib/lists.js";
import { errorState, loadingState } from "./states.js";

export class Stage {
  #cover = h(".cover");

  constructor(grid, signal) {
    this.grid = grid;
    this.nextSignal = latest(signal);
    this.element = h(".stage", grid.element, this.#cover);
  }

  get isBusy() {
    return this.element.ariaBusy === "true";
  }

  cover(state) {
    this.show(fixedList([]));
    fill(this.#cover, state);
  }

  show(list, index) {
    fill(this.#cover);
    this.grid.show(list, index);
  }

  /** Takes no input until `promise` has settled. */
  during(promise) {
    this.element.ariaBusy = "true";
    return promise.finally(() => (this.element.ariaBusy = null));
  }

  /**
   * Runs `work(signal)`, which ends by calling `show` or `cover`. Until then the old tiles stay.
   * `remedies(error)` may offer buttons besides "Try again".
   */
  async load(work, { waiting, failure, remedies }) {
    const signal = this.nextSignal();
    this.element.ariaBusy = "true";
    if (!this.grid.list.count) fill(this.#cover, loadingState(waiting));
    try {
      await work(signal);
    } catch (error) {
      const again = () => this.load(work, { waiting, failure, remedies });
      if (!signal.aborted) this.cover(errorState(failure, error, again, remedies?.(error)));
    }
    if (!signal.aborted) this.element.ariaBusy = null;
  }
}
