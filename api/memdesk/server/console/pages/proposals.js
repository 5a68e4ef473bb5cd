import { path } from "../api.js";
import { diff } from "../diff.js";
import { fill, h, icon } from "../dom.js";
import { number } from "../format.js";
import { empty, language, pageHead, preview, toast } from "../ui.js";
import { reasonInWords } from "../words.js";

const UP_NEXT = 5;
const ACTIONS = {
  merge: {
    question: "Do these say the same?",
    verb: "Merge",
    fates: ["stays", "is merged into it"],
    done: "Merged",
  },
  replace: {
    question: "Does the newer one replace the older?",
    verb: "Replace",
    fates: ["becomes history", "stays"],
    done: "Replaced",
  },
};

// These outlive a drawing of the page: each scope's acceptances, latest last, and the place in the list.
const accepted = new Map();
let position = 0;
let lastShown = null;
addEventListener("memdesk:signed-out", () => accepted.clear());

export async function proposals(context) {
  const { api, item, scope, canWrite, signal, refresh } = context;
  const { items } = await api.get("proposals", { limit: 1000 });
  if (!accepted.has(scope)) accepted.set(scope, []);
  const undoable = accepted.get(scope);
  const root = h("div.proposals");
  let busy = false;

  // An answer may close other proposals too, so the list is read again, and no key counts until then.
  async function change(act) {
    if (busy || !canWrite) return;
    busy = true;
    try {
      await act();
    } catch (error) {
      toast(error.message, "bad");
    }
    if (!signal.aborted) refresh();
  }

  const accept = (kind) =>
    change(async () => {
      const proposal = items[position];
      await api.post(path`proposals/${proposal.id}/accept`, { kind });
      undoable.push({ ...proposal, kind });
    });
  const reject = () =>
    change(async () => {
      await api.post(path`proposals/${items[position].id}/reject`);
      toast("Both are kept.");
    });
  const undo = () =>
    change(async () => {
      await undoAcceptance(api, undoable.at(-1)).catch((error) => {
        if (error.status !== 0 && error.status !== 503) undoable.pop(); // No retry would help.
        throw error;
      });
      undoable.pop();
      toast("Undone. Both are kept, and will not be proposed again.");
    });

  function go(to) {
    position = Math.max(0, Math.min(to, items.length - 1));
    lastShown = items[position]?.id ?? null;
    history.replaceState(null, "", context.here({}, lastShown));
    const focused = root.contains(document.activeElement) && document.activeElement.id;
    fill(
      root,
      pageHead("Proposals", "Pairs that memdesk will not settle without a person."),
      items.length ? comparison(items, { ...context, accept, reject, move }) : nothingLeft(),
      h("div", { role: "status" }, undoable.length > 0 && lastAccepted(undoable.at(-1), undo)),
      upNext(items, (at) => busy || go(at)),
    );
    if (focused)
      (document.getElementById(focused) ?? root.querySelector("h1")).focus({ preventScroll: true });
  }
  const move = (by) => busy || go(position + by);

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    const key = event.key.toLowerCase();
    const by = { j: 1, arrowright: 1, k: -1, arrowleft: -1 }[key];
    if (by) move(by);
    if (event.repeat) return; // A key held down must not answer pairs that nobody has read.
    if (key === "u" && undoable.length) undo();
    if (key === "a" && items.length) accept(items[position].kind);
    if (key === "r" && items.length) reject();
  }

  context.whenShown(() => {
    const named = items.findIndex(({ id }) => id === item);
    const closed = item && named < 0;
    if (closed && item !== lastShown) toast("That proposal is no longer open.", "bad");
    go(closed && item === lastShown ? position : named);
    if (!document.querySelector("dialog")) root.querySelector("h1").focus({ preventScroll: true });
    addEventListener("keydown", onKey, { signal });
  });
  return root;
}

async function undoAcceptance(api, { kind, row_id, target_id }) {
  const [id, link, other] =
    kind === "merge" ? [row_id, "merged_into", target_id] : [target_id, "superseded_by", row_id];
  const [row] = await api.rows([id]);
  // Otherwise a revert would undo something else that has happened to the row since.
  if (row?.[link] !== other) throw new Error("That memory has changed since, so there is nothing to undo.");
  await api.post(path`memories/${id}/revert`);
}

const key = (name) => h("kbd", { "aria-hidden": "true" }, name);

function comparison(items, { to, canWrite, accept, reject, move }) {
  const proposal = items[position];
  const action = ACTIONS[proposal.kind];
  const otherKind = proposal.kind === "merge" ? "replace" : "merge";
  const [older, newer] = diff(proposal.target_text, proposal.text);
  const side = (age, fate, id, text, runs) =>
    h(
      "div",
      null,
      h(
        "header",
        null,
        h("h3", null, age),
        h("span", null, fate),
        h("a", { href: to("memories", id), "aria-label": `Open the ${age.toLowerCase()} memory` }, "Open"),
      ),
      h(
        "div.text",
        language(text),
        runs.map((run) => (run.changed ? h(age === "Older" ? "del" : "ins", null, run.text) : run.text)),
      ),
    );
  const step = (by, name, label, shortcut) =>
    h(
      "button.quiet",
      {
        id: `step-${name}`,
        onclick: () => move(by),
        disabled: !items[position + by],
        "aria-label": label,
        "aria-keyshortcuts": shortcut,
      },
      icon(name),
    );
  // The second click of a double click would land on the next pair.
  const once = (act) => (event) => event.detail > 1 || act();
  return h(
    "section.card.flush.comparison",
    { "aria-labelledby": "question" },
    h(
      "header",
      null,
      h(
        "div",
        null,
        h("h2", { id: "question" }, action.question),
        h("p", null, reasonInWords(proposal.reason), ` Score ${proposal.score.toFixed(2)}.`),
      ),
      h(
        "div.steps",
        null,
        step(-1, "back", "Previous proposal", "K"),
        `${number(position + 1)} of ${number(items.length)}`,
        step(1, "next", "Next proposal", "J"),
      ),
    ),
    h(
      "div.sides",
      null,
      side("Older", action.fates[0], proposal.target_id, proposal.target_text, older),
      side("Newer", action.fates[1], proposal.row_id, proposal.text, newer),
    ),
    h(
      "footer",
      null,
      canWrite && [
        // Neither answer is dressed as the default: close wording is often opposite meaning.
        h(
          "button",
          { id: "accept", onclick: once(() => accept(proposal.kind)), "aria-keyshortcuts": "A" },
          action.verb,
          key("A"),
        ),
        h("button", { id: "reject", onclick: once(reject), "aria-keyshortcuts": "R" }, "Keep both", key("R")),
        h(
          "button.quiet",
          { id: "other", onclick: once(() => accept(otherKind)) },
          `${ACTIONS[otherKind].verb} instead`,
        ),
      ],
      h("span.hint.keys", null, key("J"), " next ", key("K"), " previous"),
    ),
  );
}

function lastAccepted(proposal, undo) {
  const gone = proposal.kind === "merge" ? proposal.text : proposal.target_text;
  const button = h(
    "button",
    { id: "undo", onclick: (event) => event.detail > 1 || undo(), "aria-keyshortcuts": "U" },
    "Undo",
    key("U"),
  );
  return h(
    "div.accepted",
    null,
    icon("check"),
    h("b", null, ACTIONS[proposal.kind].done),
    preview(gone),
    button,
  );
}

function upNext(items, go) {
  const lines = items
    .slice(position + 1, position + 1 + UP_NEXT)
    .map((proposal, at) =>
      h(
        "li",
        null,
        h(
          "button",
          { id: `next-${at}`, onclick: () => go(position + 1 + at) },
          preview(proposal.target_text),
          preview(proposal.text),
        ),
      ),
    );
  return lines.length > 0 && [h("h2.aside", null, "Up next"), h("ul.rows.queue.card.flush", null, lines)];
}

function nothingLeft() {
  const why = h(
    "p",
    null,
    "When review or the nightly tidy finds two memories that may be one, the pair waits here.",
  );
  return h("div.card", null, empty("check", "Nothing to decide", why));
}
