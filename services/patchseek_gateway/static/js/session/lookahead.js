// Works out the next page while the user still looks at this one.

const PAUSE_MS = 200;

export class Lookahead {
  #plan = null;
  #timer;
  // A request that is given up still costs the server, so only one is ever under way.
  #running = Promise.resolve();

  constructor(signal) {
    signal.addEventListener("abort", () => this.forget());
  }

  /** Runs `work` after a pause. `key` names everything that its result depends on. */
  plan(key, work) {
    if (key === this.#plan?.key) return;
    this.forget();
    const plan = (this.#plan = { key });
    const start = () => plan === this.#plan && (plan.result = work().catch(() => null));
    this.#timer = setTimeout(() => (this.#running = this.#running.then(start)), PAUSE_MS);
  }

  /** A promise of the result or of null, if work for this key has begun. */
  take(key) {
    const result = key === this.#plan?.key ? this.#plan.result : null;
    this.forget();
    return result;
  }

  forget() {
    clearTimeout(this.#timer);
    this.#plan = null;
  }
}
