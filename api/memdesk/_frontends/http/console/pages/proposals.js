import { fill, h, icon } from "../dom.js";
import { currentRoute, rewrite } from "../route.js";
import { empty, pageHead, preview, quote, toast } from "../ui.js";
import { comparison, key, once } from "./comparison.js";
import { idsOf, textsOf } from "./proposal-change.js";
import { Queue } from "./queue.js";
import { offerToDrop } from "./undo.js";

const UP_NEXT = 5;
const REFRESH_MS = 5000;
const MOVES = { j: 1, arrowright: 1, k: -1, arrowleft: -1 };

// These last across redraws, so that key presses still work while the page is being reloaded.
const queues = new Map();
let onScreen = null;
addEventListener("memdesk:signed-out", () => queues.clear());
addEventListener("keydown", (event) => onScreen?.root.isConnected && onKey(event, onScreen));

export async function proposals(context) {
  if (!queues.has(context.scope)) queues.set(context.scope, new Queue());
  const queue = queues.get(context.scope);
  queue.context = context;
  const { item } = currentRoute();
  const staying = onScreen?.root.isConnected && onScreen.queue === queue;
  await (staying && item === onScreen.address ? queue.load() : queue.open(item));
  if (context.signal.aborted) return null;

  onScreen = view(queue, context);
  onScreen.draw();
  keepFresh(queue, context);
  return onScreen.root;
}

function view(queue, context) {
  const root = h("div.proposals");
  const self = { root, queue, address: currentRoute().item, drawn: null, draw };
  const drawing = (act) => (value) => {
    act(value);
    draw();
  };
  self.controls = {
    go: drawing((to) => queue.go(to)),
    move: drawing((by) => queue.move(by)),
    choose: drawing((kind) => (queue.kind = kind)),
    answer: drawing((action) => context.canWrite && queue.answer(action)),
    undo: drawing(() => queue.undo()),
  };

  function draw() {
    const focused = root.contains(document.activeElement) && document.activeElement.id;
    const route = currentRoute();
    // Update the address only if it still names this view, as a link may just have been followed.
    if (route.page === "proposals" && route.options.scope === context.scope && route.item === self.address) {
      self.address = queue.shown?.id ?? null;
      rewrite(context.here({}, self.address));
    }
    self.drawn = stateOf(queue);
    fill(
      root,
      pageHead("Proposals", "Pairs that memdesk will not settle without a person."),
      current(queue, self.controls, context),
      h("div.outcomes", { role: "status" }, outcomes(queue, self.controls, context)),
      upNext(queue, self.controls),
    );
    if (focused)
      (document.getElementById(focused) ?? root.querySelector("h1")).focus({ preventScroll: true });
  }

  queue.onChange = () => {
    if (!root.isConnected) return tellElsewhere(queue);
    if (stateOf(queue) !== self.drawn) draw();
    // The count beside the tab is part of the frame, so updating it needs a full refresh.
    const settled = !queue.saving && !queue.unreachable && !context.signal.aborted;
    return settled && queue.items.length !== context.stats.proposals && context.refresh();
  };
  return self;
}

/**
 * The state to compare in order to skip a needless redraw, which would clear the text selection and make a
 * screen reader repeat the outcomes.
 */
function stateOf(queue) {
  const { items, shown, notices, answers, unreachable } = queue;
  return JSON.stringify([items, shown, shown && queue.mayBeClosed(shown), notices, answers, unreachable]);
}

function keepFresh(queue, { signal }) {
  let reading = false;
  async function read() {
    if (reading || document.hidden) return;
    reading = true;
    await queue.load().catch(() => {}); // A failure sets `unreachable`, which the page shows.
    reading = false;
    if (!signal.aborted) queue.onChange();
  }
  const timer = setInterval(read, REFRESH_MS);
  document.addEventListener("visibilitychange", read, { signal });
  signal.addEventListener("abort", () => clearInterval(timer));
}

function onKey(event, { queue, controls }) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  const name = event.key.toLowerCase();
  if (MOVES[name]) controls.move(MOVES[name]);
  if (event.repeat) return; // A key held down must not answer pairs that nobody has read.
  if (name === "u") controls.undo();
  if (name === "a") controls.answer(queue.kind);
  if (name === "r") controls.answer("reject");
}

function current(queue, controls, context) {
  if (queue.shown && !queue.mayBeClosed(queue.shown)) return comparison(queue, controls, context);
  const why = "When review or the nightly tidy finds two memories that may be one, the pair waits here.";
  return queue.shown
    ? h("div.card.waiting", null, h("p.hint", null, "Waiting for the store…"))
    : h("div.card", null, empty("check", "Nothing to decide", h("p", null, why)));
}

function pairInWords({ proposal, left }) {
  const texts = left?.map(({ text }) => text) ?? (proposal ? textsOf(proposal) : []);
  return texts.map((text, at) => [at > 0 && " and ", quote(text)]);
}

function answerInWords({ proposal, action }) {
  const [older, newer] = textsOf(proposal).map(quote);
  return {
    merge: ["Merged", [newer, " into ", older]],
    replace: ["Replaced", [older, " with ", newer]],
    reject: ["Kept both", [older, " and ", newer]],
  }[action];
}

function outcomes({ notices, answers, unreachable }, { undo }, context) {
  const banner = (tone, title, lines, action) =>
    h(
      `div.outcome.${tone}`,
      null,
      icon(tone === "bad" ? "alert" : "check"),
      h("div", null, h("b", null, title), " ", lines),
      action,
    );
  const told = notices.map((notice) => {
    const { tone, title, words, link, proposal, conflicting } = notice;
    const rows = conflicting && idsOf(proposal).map((id, at) => ({ id, text: textsOf(proposal)[at] }));
    const dropped = () => {
      notices.splice(0);
      context.refresh();
    };
    return banner(
      tone,
      title,
      [
        words,
        " ",
        link && h("a", { href: context.to(link[0], link[1]) }, link[2]),
        h("p", null, pairInWords(notice)),
      ],
      rows && h("button", { id: "drop", onclick: () => offerToDrop(rows, context, dropped) }, "Drop one…"),
    );
  });
  const last = answers.at(-1);
  if (last) {
    const [title, pair] = last.saved ? answerInWords(last) : ["Saving…", pairInWords(last)];
    const button = h(
      "button",
      { id: "undo", onclick: once(undo), "aria-keyshortcuts": "U" },
      "Undo",
      key("U"),
    );
    told.push(banner(last.saved ? "good" : "saving", title, pair, button));
  }
  if (unreachable)
    told.push(banner("bad", "The proposals cannot be read just now.", "This page keeps trying."));
  return told;
}

/** Shows a toast for an answer that fails after the person has gone to another page. */
function tellElsewhere({ notices }) {
  const notice = notices.findLast(({ tone }) => tone === "bad");
  if (notice && queues.size) toast([notice.title, " ", notice.words, " ", pairInWords(notice)], "bad");
}

function upNext(queue, { go }) {
  const first = queue.neighbour(1);
  const lines = (first < 0 ? [] : queue.items.slice(first, first + UP_NEXT)).map((proposal, at) =>
    h(
      "li",
      null,
      h("button", { id: `next-${at}`, onclick: () => go(first + at) }, textsOf(proposal).map(preview)),
    ),
  );
  return lines.length > 0 && [h("h2.aside", null, "Up next"), h("ul.rows.queue.card.flush", null, lines)];
}
