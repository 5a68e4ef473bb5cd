// One memory: its text, its group, its history, and what a person can do to it.

import { path } from "../api.js";
import { h, icon } from "../dom.js";
import { counted, moment, number } from "../format.js";
import { empty, facts, fullText, more, preview, when } from "../ui.js";
import { eventInWords, reasonInWords, STATUSES } from "../words.js";
import { forget } from "./forget.js";
import { editButton } from "./memory-edit.js";
import { origins } from "./memory-origins.js";
import { replace } from "./replace.js";
import { undoMerge, undoRejection, undoReplacement } from "./undo.js";

const BRANCHES = 100;
const EVENTS = 5;

export const statusBadge = (row) => h(`span.badge.${row.status}`, null, STATUSES[row.status]);

export async function memoryPanel(context) {
  const { api, item, here } = context;
  const [row] = await api.rows([item]);
  const head = h(
    "header",
    null,
    h("h2", { id: "panel-title", tabindex: -1 }, "Memory"),
    row && statusBadge(row),
    h("a.button.quiet", { href: here({}, null), "aria-label": "Back to the list" }, icon("close")),
  );
  const panel = (...parts) => h("section.card.panel", { "aria-labelledby": "panel-title" }, head, parts);
  if (!row) {
    return panel(
      empty(
        "search",
        "No such memory",
        h("p", null, "It was forgotten, has expired, or is in another scope."),
      ),
    );
  }
  const [statusNotes, sources, group, history] = await Promise.all([
    Promise.all([whyInactive(row, context), replacedBy(row, context)]),
    origins(row, context),
    groupOf(row, context),
    events(row, context),
  ]);
  return panel(
    h("div.statement", null, fullText(row.text)),
    statusNotes,
    context.canWrite && actions(row, context),
    sources,
    group && [h("h3", null, "Group"), h("ul.group", { "aria-label": "Group" }, group)],
    h("h3", null, "History"),
    h("ol.history", { "aria-label": "History" }, history),
    h("h3", null, "Details"),
    facts(
      ["Said", moment(row.created_at)],
      ["Last said", moment(row.last_seen_at)],
      row.expires_at && [row.merge_count ? "This copy expires" : "Expires", moment(row.expires_at)],
      ["Importance", String(row.importance)],
      row.kind === "message" && ["Message from", row.speaker ?? row.role],
      row.kind === "fact" && !row.dedupe && ["Deduplication", "Off"],
      row.tags.length && ["Tags", row.tags.map((tag) => h("span.tag", null, tag))],
    ),
    Object.keys(row.metadata).length > 0 &&
      h("pre", { "aria-label": "Metadata" }, JSON.stringify(row.metadata, null, 2)),
    h("details", null, h("summary", null, "Id, for the API and the command line"), h("code", null, row.id)),
  );
}

const mention = (row, { here }) => h("a.mention", { href: here({}, row.id) }, preview(row.text));

/** Why the row is not active. */
async function whyInactive(row, context) {
  if (row.status === "active") return null;
  const merged = row.status === "merged";
  const [other] = await context.api.rows([merged ? row.merged_into : row.superseded_by].filter(Boolean));
  return h(
    "div.standing",
    null,
    h("b", null, merged ? "Merged into" : "Replaced by"),
    other ? mention(other, context) : h("p", null, "A memory that has since been erased."),
    merged && h("p", null, reasonInWords(row.merge_reason)),
  );
}

/** What the row replaced, with the way to undo that. */
async function replacedBy(row, context) {
  if (row.kind !== "fact" || row.status === "superseded") return null;
  const { items } = await context.api.get(path`memories/${row.id}/replaced`);
  return items.map((old) =>
    h(
      "div.standing",
      null,
      h("b", null, "It replaced"),
      mention(old, context),
      context.canWrite &&
        h("button.link", { onclick: () => undoReplacement(old, context) }, "Undo replacement"),
    ),
  );
}

async function groupOf(row, context) {
  const [survivor] = row.survivor_id === row.id ? [row] : await context.api.rows([row.survivor_id]);
  return survivor?.merged_from.length ? branch(survivor, context) : null;
}

async function branch(row, context) {
  const undo =
    context.canWrite &&
    row.status === "merged" &&
    h("button.link", { onclick: () => undoMerge(row, context) }, "Undo merge");
  const why = row.merged_into
    ? reasonInWords(row.merge_reason)
    : `The survivor. It answers for ${counted(row.merge_count, "other")}.`;
  return h(
    "li",
    null,
    h(
      "div",
      { "aria-current": row.id === context.item && "true" },
      mention(row, context),
      h("p", null, why, " ", undo),
    ),
    row.merged_from.length > 0 && h("ul", null, await branches(row.merged_from, context)),
  );
}

async function branches(ids, context) {
  const rows = await context.api.rows(ids.slice(0, BRANCHES));
  const rest = ids.slice(BRANCHES);
  const draw = (some) => Promise.all(some.map((row) => branch(row, context)));
  // Many exact copies would hide the merges that are worth checking, so they are folded behind a button.
  const copies = rows.filter(
    (row) => row.merge_reason === "exact" && !row.merge_count && row.id !== context.item,
  );
  const folded = copies.length > 2 ? copies : [];
  return [
    ...(await draw(rows.filter((row) => !folded.includes(row)))),
    folded.length > 0 && more(`Show ${folded.length} exact copies`, () => draw(folded)),
    rest.length > 0 && more(`Show more (${number(rest.length)} left)`, () => branches(rest, context)),
  ];
}

/**
 * A page of the row's history, latest first. `later` has the ids of the other rows that newer events name, so
 * that only the newest event about a pair can offer an undo.
 */
async function events(row, context, cursor, later = new Set()) {
  const page = await context.api.get(path`memories/${row.id}/history`, {
    newest_first: true,
    limit: EVENTS,
    cursor,
  });
  const told = page.items.map((entry) => ({ ...entry, ...eventInWords(entry, row.id) }));
  const others = await context.api.rows(told.map((event) => event.other).filter(Boolean));
  const lines = told.map(({ title, place, why, other, at, degraded, decision }) => {
    const named = others.find(({ id }) => id === other);
    const stillApplies = !later.has(other) && [row, named].every((each) => each?.status === "active");
    later.add(other);
    const undo =
      context.canWrite &&
      decision === "keep" &&
      stillApplies &&
      h("button.link", { onclick: () => undoRejection(row, named, context) }, "Undo rejection");
    return h(
      degraded ? "li.degraded" : "li",
      null,
      h("div", null, h("b", null, title), place && h("span", null, place), when(at)),
      named ? mention(named, context) : other && h("p", null, "The other memory has been erased."),
      why && h("p", null, why, " ", undo),
    );
  });
  const earlier = () => events(row, context, page.next_cursor, later);
  return [...lines, page.next_cursor && more("Show earlier", earlier)];
}

function actions(row, context) {
  const button = (selector, label, act) =>
    h(selector, { id: `act-${act.name}`, onclick: () => act(row, context) }, label);
  return h(
    "div.actions",
    null,
    row.status === "merged" && button("button.primary", "Undo merge", undoMerge),
    row.status === "superseded" && button("button.primary", "Bring back", undoReplacement),
    row.status === "active" && row.kind === "fact" && button("button", "Replace", replace),
    editButton(row, context),
    button("button.wary", "Forget", forget),
  );
}
