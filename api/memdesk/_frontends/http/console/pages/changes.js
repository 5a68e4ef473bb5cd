// What the dialogs that change a memory share.

import { h } from "../dom.js";
import { Problem } from "../outcome.js";
import { preview } from "../ui.js";

export const quoted = (row) => h("blockquote", null, preview(row.text));

/** Shows a memory, or with null the list, whether or not the address names it already. */
export function showMemory(id, { item, here, refresh }) {
  if (id === item) refresh();
  else location.hash = here({}, id);
}

/** Says what has become of a row since it was shown. `row` is as it is now, if it is still there. */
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
