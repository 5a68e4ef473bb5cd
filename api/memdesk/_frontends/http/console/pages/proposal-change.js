// What has become of a proposal since it was shown.

import { path } from "../api.js";
import { isPair } from "./undo.js";

export const idsOf = (proposal) => [proposal.target_id, proposal.row_id];
export const textsOf = (proposal) => [proposal.target_text, proposal.text];
export const isAsShown = (shown) => (each) =>
  each.id === shown.id && each.text === shown.text && each.target_text === shown.target_text;

const KEPT_APART_BY = {
  keep: { action: "reject", words: "The pair has already been rejected, and both are kept." },
  unmerge: { words: "The two were merged and then parted again, so both are kept." },
  restore: { words: "One replaced the other and that was undone, so both are kept." },
};

/**
 * Returns null if the proposal is still open and unchanged. Otherwise `words` say what happened, `action` is
 * the answer that would have had the same effect, and `link` is a page, an item and a label. If a row has
 * been erased, `left` has the rows that remain.
 */
export async function whatChanged(proposal, api) {
  const ids = idsOf(proposal);
  const open = (await api.get("proposals", { limit: 1000 })).items.find(isPair(ids));
  if (open && isAsShown(proposal)(open)) return null;
  if (open) {
    const words =
      open.id === proposal.id
        ? "The pair has other texts now."
        : "The older text is now the one that was said last, so the pair has turned round.";
    return { words, link: ["proposals", open.id, "See it as it is now"] };
  }

  const rows = await api.rows(ids);
  const linkTo = (row, label = "Open that memory") => row && ["memories", row.id, label];
  if (rows.length < 2) {
    const words = rows.length
      ? "The other memory of the pair has been forgotten, or has expired."
      : "Both memories of the pair have been forgotten, or have expired.";
    return { words, left: rows, link: linkTo(rows[0], "Open the one that is left") };
  }
  const [older, newer] = rows;
  for (const [row, other] of [rows, [newer, older]]) {
    const link = linkTo(other, "Open the one that stays");
    if (row.merged_into === other.id)
      return { action: row === newer && "merge", words: "The two have already been merged.", link };
    if (row.superseded_by === other.id)
      return { action: row === older && "replace", words: "One has already replaced the other.", link };
  }
  const moved = rows.find(({ status }) => status !== "active");
  if (moved) {
    const how = moved.status === "merged" ? "merged into" : "replaced by";
    return {
      words: `The ${moved === older ? "older" : "newer"} one has been ${how} a third.`,
      link: linkTo(moved),
    };
  }
  const { items } = await api.get(path`memories/${newer.id}/history`, { newest_first: true, limit: 1000 });
  const keptApart = KEPT_APART_BY[items.find(isPair(ids))?.decision];
  return { words: "The pair is no longer proposed, and both are kept.", ...keptApart, link: linkTo(newer) };
}
