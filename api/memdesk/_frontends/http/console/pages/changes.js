// What the dialogs that change a memory share.

import { h } from "../dom.js";
import { Problem } from "../outcome.js";
import { preview } from "../ui.js";

export const quoted = (row) => h("blockquote", null, preview(row.text));

/** Shows a memory, or the list if `id` is null. If the address is there already, it refreshes the page. */
export function showMemory(id, { item, here, refresh }) {
  if (id === item) refresh();
  else location.hash = here({}, id);
}

/**
 * A Problem that says what happened to a row since it was shown. `row` is its current state, or nothing if it
 * has been erased.
 */
export function changedSince(row, { to, refresh }) {
  refresh();
  if (!row) return new Problem("This memory has been forgotten, or has expired.");
  const [words, id] = {
    active: ["This memory is active again.", null],
    merged: ["This memory has since been merged into another.", row.merged_into],
    superseded: ["This memory has since been replaced.", row.superseded_by],
  }[row.status];
  const link = id && h("a", { href: to("memories", id) }, "Open that memory");
  return new Problem(`${words} Nothing was changed. `, link);
}
