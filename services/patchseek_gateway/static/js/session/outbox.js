// Marks on their way to the server. They are kept in the browser and sent again until it has them.

import { ApiError, call } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { store, stored } from "../lib/prefs.js";

const RETRY_MS = [1000, 2000, 4000, 8000];
const PATIENCE_MS = 10000;
const MOST_MARKS = 1000;
const outboxes = new Map();

export const unsavedError = ({ status, message }) =>
  new ApiError(status, `Some marks are not saved yet. ${sentence(message)}`);

/** Fires "change", and "refused" for marks that the server will never take. */
class Outbox extends EventTarget {
  /** Why the last attempt failed, until one succeeds. */
  error = null;
  #session;
  #sending = null;
  #failures = 0;
  #timer;

  constructor(session) {
    super();
    this.#session = session;
    /** {label, boxes, round} by image id. */
    this.pending = new Map(stored(`outbox:${session}`));
  }

  add(marks) {
    for (const [image, mark] of marks) this.pending.set(image, mark);
    this.#changed();
    this.send();
  }

  /** Resolves when nothing is pending or an attempt has failed. */
  send() {
    clearTimeout(this.#timer);
    return (this.#sending ??= this.#drain().finally(() => (this.#sending = null)));
  }

  /** Resolves once the server has every mark, and rejects if it cannot be reached. */
  async flush() {
    do await this.send();
    while (this.pending.size && !this.error);
    if (this.error) throw unsavedError(this.error);
  }

  async #drain() {
    while (this.pending.size) {
      const [{ round }] = this.pending.values();
      const batch = [...this.pending]
        .filter(([, mark]) => mark.round === round)
        .slice(0, MOST_MARKS);
      const marks = batch.map(([image, { label, boxes }]) => ({ image, label, boxes }));
      try {
        const signal = AbortSignal.timeout(PATIENCE_MS);
        await call("POST", `/sessions/${this.#session}/marks`, { body: { marks, round }, signal });
        this.#settle(batch);
      } catch (error) {
        if (!this.#dropRefused(batch, error)) return this.#retryLater(error);
      }
    }
  }

  #settle(batch) {
    // A mark that was changed meanwhile stays, to be sent again.
    for (const [image, mark] of batch)
      if (this.pending.get(image) === mark) this.pending.delete(image);
    this.error = null;
    this.#failures = 0;
    this.#changed();
  }

  /** One impossible mark, or a deleted session, must not hold up the queue for ever. */
  #dropRefused(batch, error) {
    const place = Object.keys(error.fields ?? {})[0]?.match(/^marks\.(\d+)/)?.[1];
    const isGone = error.status === 404 && error.code === "not_found";
    if (!isGone && !(error.status === 422 && place)) return false;
    const refused = isGone ? batch : [batch[place]];
    this.#settle(refused);
    this.dispatchEvent(new CustomEvent("refused", { detail: error }));
    return true;
  }

  #retryLater(error) {
    this.error = error;
    this.#timer = setTimeout(() => this.send(), RETRY_MS[this.#failures++] ?? RETRY_MS.at(-1));
    this.#changed();
  }

  #changed() {
    store(`outbox:${this.#session}`, this.pending.size ? [...this.pending] : null);
    this.dispatchEvent(new Event("change"));
  }
}

export function outboxOf(session) {
  if (!outboxes.has(session)) outboxes.set(session, new Outbox(session));
  return outboxes.get(session);
}

window.addEventListener("beforeunload", (event) => {
  if ([...outboxes.values()].some((outbox) => outbox.pending.size)) event.preventDefault();
});
