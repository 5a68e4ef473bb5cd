// Replacing a memory with what is true now.

import { path } from "../api.js";
import { h } from "../dom.js";
import { counted, moment } from "../format.js";
import { Problem, sendOrVerify } from "../outcome.js";
import { confirm, language, quote, toast } from "../ui.js";
import { changedSince, quoted, showMemory } from "./changes.js";

export function replace(row, context) {
  const { api } = context;
  const field = h("textarea", { rows: 4, required: true, ...language(row.text) }, row.text);
  const untouched = field.value; // A textarea turns every line ending into a line feed.
  let beneath;

  async function body() {
    const [now] = await api.rows([row.id]);
    if (now?.status !== "active") throw changedSince(now, context);
    const { items } = await api.get(path`memories/${row.id}/forgotten-with`, { limit: 1000 });
    beneath = items.filter((other) => other.survivor_id === row.id);
    const fate =
      "These were merged into it. Rewordings are replaced with it, and shorter memories become active again.";
    return [
      h("label.field", null, "What is true now", field),
      h(
        "p",
        null,
        "The old text is kept as history, and can be brought back. Tags, importance and metadata carry over.",
        expiryInWords(now),
        new Date(now.valid_from) > new Date() && ` The new text also holds from ${moment(now.valid_from)}.`,
      ),
      beneath.length > 0 && [h("p", null, fate), beneath.map(quoted)],
    ];
  }

  async function act() {
    const text = field.value;
    if (text === untouched) throw new Problem("The text has not changed.");
    // This is an update, so the store decides what the new text inherits. That depends on the whole group.
    const fresh = await sendOrVerify(
      () => api.patch(path`memories/${row.id}`, { text, expected: { id: row.id, status: "active" } }),
      async () => {
        const [now] = await api.rows([row.id]);
        if (now?.status === "active") return null;
        const [successor] = await api.rows([now?.superseded_by].filter(Boolean));
        if (successor?.text !== text) throw changedSince(now, context);
        return successor;
      },
    );
    const [others, taken] = await Promise.all(
      [beneath.map(({ id }) => id), fresh.merged_from].map((ids) => api.rows(ids).catch(() => [])),
    );
    return { fresh, taken, back: others.filter(({ status }) => status === "active").length };
  }

  function after({ fresh, taken, back }) {
    showMemory(fresh.id, context);
    toast([
      ["Replaced ", quote(row.text), " with ", quote(fresh.text)],
      fresh.status === "merged" && " Another memory says that already, so the new text is merged into it.",
      fresh.expires_at &&
        ` ${fresh.status === "merged" ? "This copy" : "It"} expires on ${moment(fresh.expires_at)}.`,
      taken.map(({ text }) => [" Merged into it, as it says this too: ", quote(text)]),
      back > 0 && ` ${counted(back, "shorter memory is", "shorter memories are")} active again.`,
    ]);
  }

  confirm({ title: "Replace this memory", verb: "Replace", body, act, after });
}

function expiryInWords({ expires_at, merge_count }) {
  if (!expires_at) return null;
  return merge_count
    ? " The new text expires only if every copy of the old one would have."
    : ` The new text expires when the old one would have, on ${moment(expires_at)}.`;
}
