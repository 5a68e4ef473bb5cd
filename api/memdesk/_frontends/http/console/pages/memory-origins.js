// Where a memory comes from: a fact's versions, wordings and messages, or a message's conversation and facts.

import { path } from "../api.js";
import { h } from "../dom.js";
import { moment, number } from "../format.js";
import { factList, memoryLink, placeLink, sessionName, toSession, turn } from "../transcript.js";
import { fullText, language, more } from "../ui.js";

const VERSIONS = 10;
const SOURCES = 5;
const TURNS = 5;

const section = (title, selector, items) => [
  h("h3", null, title),
  h(selector, { "aria-label": title }, items),
];

export function origins(row, context) {
  // A link to another memory keeps the current list and its filters.
  const to = (page, item, options) =>
    page === "memories" ? context.here({}, item) : context.to(page, item, options);
  return (row.kind === "message" ? ofMessage : ofFact)(row, { ...context, to }).catch((error) => {
    if (error.status !== 404) throw error;
    return h("p.hint", null, "This memory has just been erased.");
  });
}

async function ofFact(row, context) {
  const [versions, said] = await Promise.all([allVersions(row, context), sources(row.sources, context)]);
  const survivor = versions.find(({ id }) => id === row.survivor_id);
  const wordings = survivor ? [survivor.text, ...survivor.wordings].filter((text) => text !== row.text) : [];
  return [
    versions.length > 1 && section("Versions", "ol.history.versions", timeline(versions, row, context)),
    wordings.length > 0 &&
      section(
        "Other wordings",
        "ul.wordings",
        wordings.map((text) => h("li", null, fullText(text))),
      ),
    row.sources.length > 0 && section("Drawn from", "ul.turns", said),
  ];
}

/** Every version of the row, latest first. */
async function allVersions(row, { api }) {
  const found = [];
  let cursor = null;
  do {
    const page = await api.get(path`memories/${row.id}/versions`, {
      newest_first: true,
      limit: 1000,
      cursor,
    });
    found.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return found;
}

/** Shows the versions nearest to the row's own, with buttons that show the rest. */
function timeline(versions, row, context) {
  const draw = (some) => some.map((each) => version(each, row, context));
  const rest = (which, some) =>
    some.length > 0 && more(`Show ${number(some.length)} ${which}`, () => draw(some));
  const own = versions.findIndex(({ id }) => id === row.survivor_id);
  const start = own < VERSIONS ? 0 : own - VERSIONS / 2;
  return [
    rest("later", versions.slice(0, start)),
    draw(versions.slice(start, start + VERSIONS)),
    rest("earlier", versions.slice(start + VERSIONS)),
  ];
}

function version(each, row, context) {
  const { valid_from: from, valid_until: until } = each;
  const [tone, name] = toneAndLabel(each);
  return h(
    "li",
    { "aria-current": each.id === row.survivor_id && "true" },
    h(
      "div",
      null,
      h(`b.badge.${tone}`, null, name),
      h("span.hint", null, until ? `${moment(from)} to ${moment(until)}` : `From ${moment(from)}`),
    ),
    memoryLink(each, context),
    each.outdated_by &&
      h(
        "p",
        null,
        "A later memory seems to replace it. Both are active until that is decided in ",
        h("a", { href: context.to("proposals") }, "Proposals"),
        ".",
      ),
  );
}

function toneAndLabel({ status, outdated_by, valid_from, valid_until }) {
  const ahead = (time) => new Date(time) > Date.now();
  if (status === "superseded") return ["superseded", ahead(valid_until) ? "Ending" : "Replaced"];
  if (outdated_by) return ["warning", "Outdated"];
  return ["active", ahead(valid_from) ? "To come" : "Current"];
}

async function sources(ids, context) {
  const rest = ids.slice(SOURCES);
  const messages = await context.api.rows(ids.slice(0, SOURCES));
  return [
    ...messages.map((message) =>
      turn(message, { note: placeLink(message, context) }, memoryLink(message, context)),
    ),
    rest.length > 0 && more(`Show more (${number(rest.length)} left)`, () => sources(rest, context)),
  ];
}

async function ofMessage(row, context) {
  const { items } = await context.api.get("transcript", {
    session: row.session,
    around: row.id,
    limit: TURNS,
  });
  const facts = items.find(({ id }) => id === row.id)?.facts ?? [];
  const name = sessionName(row.session);
  return [
    h("h3", null, "Facts drawn from it"),
    facts.length ? factList(facts, context) : h("p.hint", null, "No stored fact cites this message."),
    section(
      "Conversation",
      "ol.turns",
      items.map((message) => turn(message, { current: message.id === row.id }, memoryLink(message, context))),
    ),
    h(
      "a.whole.text",
      { href: toSession(context, row.session, { message: row.id }), lang: language(name).lang },
      `Open the conversation: ${name}`,
    ),
  ];
}
