// Undoing a merge, a replacement or a rejection. Each call names the link that was on screen, so that the
// store undoes that one or nothing.

import { path } from "../api.js";
import { h } from "../dom.js";
import { Problem, sendOrVerify } from "../outcome.js";
import { confirm, modal, quote, toast } from "../ui.js";
import { changedSince, quoted, showMemory } from "./changes.js";
import { forget } from "./forget.js";

const MOST_VERSIONS = 100;

/** Undoes one link, which is "merged_into" or "superseded_by". Returns the row that came back. */
export function revert(id, link, other, context) {
  const { api } = context;
  return sendOrVerify(
    () => api.post(path`memories/${id}/revert`, { [link]: other }),
    async () => {
      const [now] = await api.rows([id]);
      if (now?.[link] === other) return null;
      const undone = link === "merged_into" ? now?.status === "active" : now && !now.superseded_by;
      if (!undone) throw changedSince(now, context);
      return now;
    },
  );
}

export const isPair = (ids) => (each) => ids.includes(each.row_id) && ids.includes(each.target_id);

/** Undoes the rejection of two rows. */
export function reopen(ids, context) {
  const { api } = context;
  return sendOrVerify(
    () => api.post("proposals/reopen", { row_id: ids[0], target_id: ids[1] }),
    async () => {
      const { items } = await api.get("proposals", { limit: 1000 });
      if (items.some(isPair(ids))) return true;
      const rows = await api.rows(ids);
      if (rows.length < 2) throw new Problem("One of the two has been forgotten, or has expired.");
      const moved = rows.find(({ status }) => status !== "active");
      if (moved) throw changedSince(moved, context);
      return null;
    },
  ).catch((error) => {
    if (error.status === 409) throw new Problem("Another undo or rejection keeps the two apart as well.");
    throw error.status === 404 ? new Problem("That rejection can no longer be undone.") : error;
  });
}

export function undoRejection(row, other, context) {
  confirm({
    title: "Undo this rejection?",
    body: [quoted(row), quoted(other), h("p", null, "The pair is proposed again, and may be merged.")],
    verb: "Undo rejection",
    act: () => reopen([row.id, other.id], context),
    after() {
      context.refresh();
      toast([quote(row.text), " and ", quote(other.text), " are among the proposals again."]);
    },
  });
}

export function undoMerge(row, context) {
  confirm({
    title: "Undo this merge?",
    async body() {
      const [parent] = await context.api.rows([row.merged_into]);
      return [
        h("p", null, "This becomes active again, with whatever was merged into it:"),
        quoted(row),
        parent && [h("p", null, "It will never again be merged with this, which stays:"), quoted(parent)],
      ];
    },
    verb: "Undo merge",
    act: () => revert(row.id, "merged_into", row.merged_into, context),
    after() {
      context.refresh();
      toast(["The merge is undone. ", quote(row.text), " is active again."]);
    },
  });
}

/** The active row that stands for this id now, through any merges and replacements. */
async function currentOf(id, api) {
  for (let step = 0, next = id; next && step < MOST_VERSIONS; step++) {
    const [row] = await api.rows([next]);
    if (!row || row.status === "active") return row;
    next = row.superseded_by ?? row.survivor_id;
  }
  return null;
}

/** Asks before undoing a replacement. `row` is the row that was replaced. */
export function undoReplacement(row, context) {
  const { api } = context;
  const currentVersions = () => Promise.all([row.id, row.superseded_by].map((id) => currentOf(id, api)));
  confirm({
    title: "Bring this memory back?",
    async body() {
      const [[old], current] = await Promise.all([
        api.rows([row.survivor_id]),
        currentOf(row.superseded_by, api),
      ]);
      const fate =
        current?.text === (old ?? row).text
          ? "The latest version says the same, so the two become one memory:"
          : "This stays active, and you can drop either one afterwards:";
      return [
        h("p", null, "This holds again, with its copies and rewordings:"),
        quoted(old ?? row),
        current ? [h("p", null, fate), quoted(current)] : h("p", null, "What replaced it has been erased."),
        h("p", null, "If the old text has been stored again since, the two count as one memory."),
      ];
    },
    verb: "Bring back",
    async act() {
      const back = await revert(row.id, "superseded_by", row.superseded_by, context);
      return { back, both: await currentVersions().catch(() => []) };
    },
    after({ back, both: [old, current] }) {
      context.refresh();
      const fate = back.status === "active" ? " is active again." : " holds again, merged into another.";
      toast(["The replacement is undone. ", quote(back.text), fate]);
      if (old && current && old.id !== current.id)
        offerToDrop([old, current], context, (left) => showMemory(left.id, context));
    },
  });
}

/** Offers to forget one of two active rows that may contradict each other. `leave` is given the other one. */
export function offerToDrop(rows, context, leave) {
  const option = (row, at) => {
    const onclick = () => {
      dialog.close();
      forget(row, context, () => leave(rows[1 - at]));
    };
    return h("li", null, quoted(row), h("button.wary", { onclick }, "Forget this one"));
  };
  const keep = h("button", { onclick: () => dialog.close() }, "Keep both");
  const dialog = modal(
    "Both are active now",
    h("p.hint", null, "The agent may be told either. If only one is true, forget the other."),
    h("ul.drop", null, rows.map(option)),
    h("footer", null, keep),
  );
  keep.focus({ preventScroll: true });
}
