// Forgetting a memory, after showing all that goes and all that stays.

import { path, request } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, number, sum } from "../format.js";
import { Problem, sendOrVerify } from "../outcome.js";
import { confirm, quote, toast } from "../ui.js";
import { changedSince, quoted, showMemory } from "./changes.js";

const total = (writes) => sum(writes.map(({ count }) => count));
const memories = (count) => counted(count, "memory", "memories");
const staying = (count) => counted(count, "related memory stays", "related memories stay");

/**
 * Opens the dialog. Afterwards `leave` is called with the id of a kept memory, or null, to navigate onward.
 */
export function forget(row, context, leave = (id) => showMemory(id, context)) {
  const { api, scope } = context;
  const everywhere = h("input", { type: "checkbox", onchange: () => draw() });
  const choice = h("label.tick", null, everywhere, "Erase it everywhere");
  const [summary, lists] = [h("p"), h("div.fates")];
  let plan;

  const chosen = ({ erased, kept, erased_everywhere }) =>
    everywhere.checked ? { erased: erased_everywhere, kept: [] } : { erased, kept };

  function draw() {
    const { erased, kept } = chosen(plan);
    fill(
      summary,
      `This erases ${memories(total(erased))}, and cannot be undone.`,
      kept.length > 0 && ` ${staying(total(kept))}, unless you erase it everywhere.`,
    );
    choice.hidden = !plan.kept.length && !everywhere.checked;
    fill(lists, list("Erased", erased), list("Stays", kept), notes(row, erased, kept, everywhere.checked));
  }

  async function read() {
    const [now] = await api.rows([row.id]);
    return now && api.get(path`memories/${row.id}/forget-preview`);
  }

  async function body() {
    plan = await read();
    if (!plan) throw changedSince(null, context);
    draw();
    return [summary, choice, lists];
  }

  async function act() {
    const seen = chosen(plan);
    const done = { erased: total(seen.erased), kept: total(seen.kept), next: seen.kept[0]?.id };
    // The dialog may have been open for a long time, so read again. Nothing may be erased that it did not
    // show.
    const now = await read();
    if (!now) return { ...done, already: true };
    if (Object.entries(chosen(now)).some(([fate, writes]) => !isAmong(writes, seen[fate]))) {
      plan = now;
      draw();
      throw new Problem("More memories are concerned now, so nothing was erased. Check the lists again.");
    }
    const query = { scope, everywhere: everywhere.checked };
    return sendOrVerify(
      async () => {
        const { erased, kept } = await request("DELETE", path`memories/${row.id}`, { query });
        return { erased: erased.length, kept: kept.length, next: kept[0] };
      },
      // The named row is erased last, so if it is gone then the whole forget succeeded.
      async () => !(await api.rows([row.id])).length && done,
    );
  }

  function after({ erased, kept, next, already }) {
    leave(next ?? null);
    if (already) return toast([quote(row.text), " is erased already."]);
    const left = kept > 0 && ` ${staying(kept)}.`;
    return toast(["Forgot ", quote(row.text), ` Erased ${memories(erased)}.`, left]);
  }

  confirm({ title: "Forget this memory?", verb: "Forget", danger: true, body, act, after });
}

function isAmong(writes, seen) {
  const name = ({ text, kind, superseded, dedupe }) => JSON.stringify([text, kind, superseded, dedupe]);
  const names = new Set(seen.map(name));
  return writes.every((each) => names.has(name(each)));
}

function list(title, writes) {
  const line = (each) => {
    const badges = [
      each.count > 1 && `Stored ${number(each.count)} times`,
      each.superseded && "Replaced version",
      each.kind === "message" ? "Message" : !each.dedupe && "Deduplication off",
    ].filter(Boolean);
    const about = badges.map((badge) => h("span.badge", null, badge));
    return h("li", null, quoted(each), about.length > 0 && h("span.notes", null, about));
  };
  return (
    writes.length > 0 && [
      h("h3", null, `${title} (${number(total(writes))})`),
      h("ul", { "aria-label": title }, writes.map(line)),
    ]
  );
}

function notes(row, erased, kept, everywhere) {
  const lines = [
    everywhere && "A longer text is erased whole, with whatever else it says.",
    !everywhere && row.merge_count > 0 && erased.length > 1 && "To keep a merged text, undo its merge first.",
    kept.some((each) => each.superseded) &&
      "A replaced version stays as history, and does not become active.",
    row.status === "superseded" && "What replaced it stays, unless it is listed as erased.",
    "Other wordings that were never merged with it are not found, and what was said on a desk stays.",
  ];
  return h("p.hint", null, lines.filter(Boolean).join(" "));
}
