// A scope's proposals, the one on screen, and the answers given.
//
// A key press acts at once on what is on screen, and the API calls that it causes run one after another. So a
// slow save loses no key press, and only a key or a click ever replaces the pair on screen with another.

import { path } from "../api.js";
import { errorInWords, mayHaveActed, NoReply, NOT_KNOWN } from "../outcome.js";
import { idsOf, isAsShown, textsOf, whatChanged } from "./proposal-change.js";
import { isPair, reopen, revert } from "./undo.js";

const NOT_MERGED =
  "These cannot be merged: an undo or a rejection keeps them apart, or together they have too many texts.";

export class Queue {
  items = [];
  position = 0;
  /** The proposal on screen. It may have left `items`. */
  shown = null;
  /** "merge" or "replace": what accepting it would do. */
  kind = null;
  /** The answers that can be undone, latest last, as `{ proposal, action, saved }`. */
  answers = [];
  /**
   * Messages to show, as `{ tone, title, words }`, perhaps with a `proposal`, a `link` and the rows `left`.
   */
  notices = [];
  unreachable = false;
  /** The page sets these. */
  context = null;
  onChange = () => {};

  #turn = Promise.resolve();
  #changes = 0;
  /** The answers that were given since `items` was read. */
  #answersSinceRead = [];

  get saving() {
    return this.#changes > 0;
  }

  /** Whether the pair on screen has been settled by someone else, or its texts have changed or swapped. */
  get outdated() {
    return Boolean(this.shown) && !this.items.some(isAsShown(this.shown));
  }

  /** Whether an answer given since `items` was read may close this proposal. If so, it is not shown. */
  mayBeClosed(proposal) {
    const ids = idsOf(proposal);
    return this.#answersSinceRead.some(({ proposal: other, action }) =>
      action === "reject" ? isPair(ids)(other) : idsOf(other).some((id) => ids.includes(id)),
    );
  }

  /** The place of the next proposal in that direction that has no answer yet, or -1. */
  neighbour(by) {
    let at = this.position + (by > 0 && this.outdated ? 0 : by);
    while (this.items[at] && this.#answersSinceRead.some(({ proposal }) => proposal.id === this.items[at].id))
      at += by;
    return this.items[at] ? at : -1;
  }

  go(to) {
    this.position = Math.max(0, Math.min(to, this.items.length - 1));
    this.shown = this.items[this.position] ?? null;
    this.kind = this.shown?.kind;
  }

  move(by) {
    const to = this.neighbour(by);
    if (to >= 0 || this.outdated) this.go(to >= 0 ? to : this.position);
  }

  load() {
    return this.#inTurn(() => this.#read());
  }

  /** Loads the queue for a newly opened page, and goes to the proposal with this id, or else to the first. */
  async open(id) {
    const { api } = this.context;
    const before = this.shown;
    await this.load();
    await this.#inTurn(() => this.#dropUndone());
    const at = this.items.findIndex((each) => each.id === id);
    const notices = this.notices.filter(({ unconfirmed }) => unconfirmed);
    if (id && at < 0) {
      const known = before?.id === id && { proposal: before, ...(await whatChanged(before, api)) };
      notices.push({ tone: "bad", title: "That proposal is no longer open.", ...known });
    }
    this.notices = notices;
    this.go(before?.id === id && at < 0 ? this.position : at);
  }

  /** `action` is "merge", "replace" or "reject". */
  answer(action) {
    if (!this.shown || this.mayBeClosed(this.shown)) return;
    const answer = { proposal: this.shown, action, position: this.position, saved: false };
    this.answers.push(answer);
    this.#answersSinceRead.push(answer);
    const next = [1, -1].map((by) => this.neighbour(by)).find((at) => at >= 0);
    if (next !== undefined) this.go(next);
    this.#change(() => this.#send(answer));
  }

  undo() {
    const answer = this.answers.pop();
    if (!answer) return;
    if (answer.action === "reject") {
      this.#answersSinceRead = this.#answersSinceRead.filter((each) => each !== answer);
      const isIt = isPair(idsOf(answer.proposal));
      if (!this.items.some(isIt)) this.items.splice(answer.position, 0, answer.proposal);
      this.go(this.items.findIndex(isIt));
    }
    this.#change(() => answer.saved && this.#takeBack(answer));
  }

  #inTurn(work) {
    const done = this.#turn.then(work);
    this.#turn = done.catch(() => {});
    return done;
  }

  #change(work) {
    this.notices = this.notices.filter(({ words }) => words === NOT_KNOWN);
    this.#changes += 1;
    this.#inTurn(async () => {
      await work();
      this.#changes -= 1;
      await this.#read();
    })
      .catch(() => {}) // A failure sets `unreachable`, which the page shows.
      .then(() => this.onChange());
  }

  /**
   * Reads the list again. While changes are being saved it does nothing, as the list would be out of date at
   * once. The last change to finish reads it.
   */
  async #read() {
    if (this.saving) return;
    try {
      for (const { unconfirmed } of this.notices) if (unconfirmed) await this.#explain(unconfirmed, true);
      const { items } = await this.context.api.get("proposals", { limit: 1000 });
      this.unreachable = false;
      if (!this.saving) this.#take(items);
    } catch (error) {
      this.unreachable = true;
      throw error;
    }
  }

  #take(items) {
    const hidden = !this.shown || this.mayBeClosed(this.shown);
    const onward = [this.shown, ...this.items.slice(this.position)].filter(Boolean);
    const places = onward.map((each) => items.findIndex(isPair(idsOf(each))));
    this.position = places.find((at) => at >= 0) ?? Math.min(this.position, items.length);
    this.items = items;
    this.#answersSinceRead = [];
    if (hidden) this.go(this.position);
    else this.shown = items.find(isAsShown(this.shown)) ?? this.shown;
  }

  async #send(answer) {
    const { proposal, action } = answer;
    const { api } = this.context;
    const shown = textsOf(proposal);
    // If this repeats an answer that got no reply, a refusal may only mean that the first one was saved.
    const earlier = this.notices.find(({ unconfirmed }) => unconfirmed?.proposal.id === proposal.id);
    this.notices = this.notices.filter((notice) => notice !== earlier);
    try {
      if (action === "reject") await api.post(path`proposals/${proposal.id}/reject`, { shown });
      else await api.post(path`proposals/${proposal.id}/accept`, { kind: action, shown });
      answer.saved = true;
    } catch (error) {
      const lost = mayHaveActed(error) || earlier?.unconfirmed.action === action;
      await this.#explain(answer, lost, error).catch(() => {
        const warning = { title: "Not confirmed.", words: NOT_KNOWN, unconfirmed: answer };
        this.#fail(answer, lost ? warning : { words: errorInWords(error) });
      });
    }
  }

  /** Asks the store what became of an answer that was refused with an `error`, or whose reply was `lost`. */
  async #explain(answer, lost, error) {
    const change = await whatChanged(answer.proposal, this.context.api);
    const warning = this.notices.find(({ unconfirmed }) => unconfirmed === answer);
    this.notices = this.notices.filter((notice) => notice !== warning);
    if (lost && change?.action === answer.action) {
      answer.saved = true;
      if (warning) for (const list of [this.answers, this.#answersSinceRead]) list.push(answer);
    } else if (change) {
      this.#fail(answer, change);
    } else if (error?.status === 409 && answer.action === "merge") {
      this.#fail(answer, { words: NOT_MERGED });
    } else if (lost) {
      // The call may still arrive, so `unconfirmed` has the answer checked again whenever the list is read.
      this.#fail(answer, { words: "No reply came, and the pair is still open.", unconfirmed: answer });
    } else {
      this.#fail(answer, { words: errorInWords(error) });
    }
  }

  #fail(answer, notice) {
    // Drop this answer and the earlier ones, so that an undo meant for it cannot undo an earlier answer.
    this.answers.splice(0, this.answers.indexOf(answer) + 1);
    if (notice.unconfirmed) this.#answersSinceRead = this.#answersSinceRead.filter((each) => each !== answer);
    const link = notice.unconfirmed && ["proposals", answer.proposal.id, "Go to the pair"];
    const title = "Your answer was not saved.";
    this.notices.push({ tone: "bad", title, proposal: answer.proposal, link, ...notice });
  }

  async #takeBack(answer) {
    const { proposal, action } = answer;
    const [older, newer] = idsOf(proposal);
    const context = { ...this.context, refresh() {} };
    try {
      if (action === "reject") await reopen([newer, older], context);
      else if (action === "merge") await revert(newer, "merged_into", older, context);
      else await revert(older, "superseded_by", newer, context);
    } catch (error) {
      if (error instanceof NoReply) this.answers.push(answer);
      else this.answers = [];
      const title = error instanceof NoReply ? "The undo is not confirmed." : "That could not be undone.";
      this.notices.push({ tone: "bad", title, words: errorInWords(error), proposal });
      return;
    }
    const words =
      action === "reject" ? "The pair is open again." : "Both are active, and will not be proposed again.";
    this.notices.push({ tone: "good", title: "Undone.", words, proposal, conflicting: action === "replace" });
    await this.#dropUndone().catch(() => {});
  }

  /** Drops the latest answers from the undo list if they no longer apply, as when a row was forgotten. */
  async #dropUndone() {
    for (let last = this.answers.at(-1); last?.saved; last = this.answers.at(-1)) {
      if ((await whatChanged(last.proposal, this.context.api))?.action === last.action) return;
      this.answers = this.answers.filter((each) => each !== last);
    }
  }
}
