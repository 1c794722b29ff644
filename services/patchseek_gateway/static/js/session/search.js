// An open session: its settings, its marks, and what can be undone.

import { get, getAll, patch } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { report, toast } from "../ui/toasts.js";
import { outboxOf, unsavedError } from "./outbox.js";

/** The round of marks that belong to no page of the review. */
export const NO_PAGE = 0;
const UNMARKED = { label: null, boxes: [] };

/** Fires "marks", "estimate", and "lesson" when the ranking has to be asked for again. */
export class Search extends EventTarget {
  /** {label, boxes, round} by image id, whether saved yet or not. */
  marks = new Map();
  estimate = null;
  /** Grows whenever a mark changes. */
  revision = 0;
  #history = [];

  static async open(id, signal) {
    const search = Object.assign(new Search(), {
      path: `/sessions/${id}`,
      outbox: outboxOf(id),
      signal,
    });
    await search.outbox.send();
    [search.session] = await Promise.all([get(search.path, {}, signal), search.reloadMarks()]);
    const onrefused = ({ detail }) => {
      toast(`A mark was refused. ${sentence(detail.message)}`, "error");
      search.reloadMarks().catch(report);
    };
    let wasFailing = false;
    const onchange = () => {
      const { error } = search.outbox;
      if (error && !wasFailing) report(unsavedError(error));
      if (wasFailing && !error) toast("Your marks are saved now.");
      wasFailing = Boolean(error);
      search.#tell("marks");
    };
    search.outbox.addEventListener("change", onchange, { signal });
    search.outbox.addEventListener("refused", onrefused, { signal });
    return search;
  }

  on(type, listener, signal = this.signal) {
    this.addEventListener(type, listener, { signal });
  }

  /** Asks the server something that depends on the marks, once it has them all. */
  async ask(path, query, signal = this.signal) {
    await this.outbox.flush();
    return get(this.path + path, query, signal);
  }

  async reloadMarks() {
    const unsent = [...this.outbox.pending];
    const saved = await getAll(`${this.path}/marks`, {}, this.signal);
    this.marks = new Map(saved.map(({ id, label, boxes, round }) => [id, { label, boxes, round }]));
    this.#note([...unsent, ...this.outbox.pending]);
    this.#tell("marks");
  }

  async refreshEstimate(signal) {
    this.estimate = await this.ask("/estimate", {}, signal);
    this.#tell("estimate");
  }

  async change(settings) {
    this.session = await patch(this.path, settings);
    if (!settings.name) this.relearn();
  }

  relearn() {
    this.#tell("lesson");
  }

  markOf(image) {
    return this.marks.get(image.id) ?? UNMARKED;
  }

  /** `restore`, if given, is called when this step is undone. Without `boxes`, a yes keeps its own. */
  mark(images, label, { round, boxes, restore }) {
    const before = images.map((image) => [image.id, { round, ...this.markOf(image) }]);
    const after = before.map(([id, old]) => [
      id,
      { label, boxes: label === "yes" ? (boxes ?? old.boxes) : [], round: old.round },
    ]);
    this.#history.push({ before, restore });
    this.#apply(after);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  undo() {
    const step = this.#history.pop();
    if (!step) return;
    this.#apply(step.before);
    step.restore?.();
  }

  forgetHistory() {
    this.#history = [];
    this.#tell("marks");
  }

  /** The marks counted by label: in all, and for each page in order. */
  tally() {
    const none = () => ({ yes: 0, no: 0, unsure: 0 });
    const [total, pages] = [none(), new Map()];
    for (const { label, round } of this.marks.values()) {
      total[label]++;
      if (round === NO_PAGE) continue;
      if (!pages.has(round)) pages.set(round, { round, ...none() });
      pages.get(round)[label]++;
    }
    return { total, pages: [...pages.values()].sort((a, b) => a.round - b.round) };
  }

  #apply(marks) {
    this.#note(marks);
    this.outbox.add(marks);
  }

  #note(marks) {
    this.revision++;
    for (const [id, mark] of marks) {
      if (mark.label) this.marks.set(id, mark);
      else this.marks.delete(id);
    }
  }

  #tell(type) {
    this.dispatchEvent(new Event(type));
  }
}
