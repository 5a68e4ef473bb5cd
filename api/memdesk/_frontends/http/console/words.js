// The API's reasons and audit entries, in plain words.

export const STATUSES = { active: "Active", merged: "Merged", superseded: "Replaced" };

export const KINDS = {
  source: "Source and chat",
  tool_result: "Tool result",
  reasoning: "Reasoning",
  agent_context: "Agent context",
};

const REASONS = {
  exact: "The two texts are exactly the same.",
  normalized: "The texts are the same but for case, spacing, character width or a closing stop.",
  contained: "The longer text has every sentence of the shorter.",
  contains: "The longer text has every sentence of the shorter.",
  accepted: "A person accepted the proposal.",
  rejected: "A person rejected the proposal.",
  similar: "The wording is close, but no rule can tell whether the meaning is the same.",
  synonym: "A model found that the two say the same, and their numbers, dates and names agree.",
  clause: "The shorter text is a clause of the longer, and a model agreed that the longer says all of it.",
  unsure: "A model finds that these may say the same, but is not sure enough to merge them.",
  group: "A model finds that these say the same, but not so of every text already merged into them.",
  contradiction: "A model finds that the later one makes the earlier untrue.",
  negation: "One denies what the other says.",
  number: "They give different numbers for what seems the same thing.",
  unit: "They give different units for what seems the same thing.",
  date: "They give different dates for what seems the same thing.",
  value: "They give different values for something that has only one.",
  opposite: "They say opposite things.",
  uncertain: "It was like another memory, so it was queued for review.",
  new: "It was unlike any recent memory.",
  distinct: "Nothing was found to merge it with.",
  proposed: "A close match was left to a person.",
  dedupe_off: "It was written with deduplication off.",
  too_many_attempts: "Too many attempts failed. The memory stays active.",
  "gate:disabled": "The gate was off, so it was queued for review.",
  "gate:budget_exceeded": "The gate ran out of time, so it was queued for review.",
  "gate:candidates_unavailable": "The gate could not read recent memories, so it was queued for review.",
  restored: "It came from an export.",
  message: "It is a message of a conversation, and is kept as it was said.",
  extracted: "The extractor went by what was said in a conversation.",
  attributes: "Its tags, importance, metadata or expiry were set.",
  notfound: "The memory that it was to replace had been erased.",
  conflict: "The memory that it was to replace had been replaced or merged already.",
  replaces: "",
};

export function reasonInWords(reason) {
  return Object.hasOwn(REASONS, reason) ? REASONS[reason] : "";
}

const PLACES = {
  "memory.ingest.gate": "at the gate",
  "memory.review.ingest": "in review",
  "memory.tidy": "in a tidy",
};

// Each decision's title, first as seen from the entry's row and then from its target.
const EVENTS = {
  create: ["Stored", "Compared with a newcomer"],
  skip: ["Merged", "Absorbed a copy"],
  merge: ["Merged", "Absorbed a memory"],
  modify: ["Absorbed a memory", "Merged"],
  unmerge: ["Merge undone", "Merge undone"],
  supersede: ["Replaced", "Replaced an older memory"],
  release: ["Active again, as the longer memory was replaced", "Gave up a shorter memory"],
  restore: ["Brought back", "Replacement undone"],
  refuse: ["Stored, though it could no longer replace", "A late replacement was refused"],
  keep: ["Kept apart", "Kept apart"],
  reopen: ["Rejection undone", "Rejection undone"],
  read: ["Read for facts"],
  edit: ["Changed"],
  drop: ["Given up on"],
  erase: ["Erased"],
};

/** An audit entry as it concerns the row `id`. `other` is the id of the other row that it names. */
export function eventInWords(entry, id) {
  const own = entry.row_id === id;
  const kept = entry.decision === "create" && entry.action === "memory.review.ingest";
  // An undo's entry has the reason of the change that it undid, which would read as the reason for the undo.
  const undoing = ["unmerge", "restore", "release", "reopen"].includes(entry.decision);
  return {
    title: kept ? "Kept" : (EVENTS[entry.decision]?.[own ? 0 : 1] ?? entry.decision),
    place: PLACES[entry.action],
    why: undoing || (entry.decision === "create" && !own) ? "" : reasonInWords(entry.reason),
    other: own ? entry.target_id : entry.row_id,
  };
}
