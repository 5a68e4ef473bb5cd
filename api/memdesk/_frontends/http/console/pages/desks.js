import { path } from "../api.js";
import { h } from "../dom.js";
import { counted, percent } from "../format.js";
import { go } from "../route.js";
import { cursorOf, empty, language, pageHead, pager, searchBox } from "../ui.js";
import { windowBar } from "../window.js";
import { desk } from "./desk.js";

const PAGE_DESKS = 12;
const LONG_SHARED_CHARS = 20;

export const desks = (context) => (context.item ? desk(context) : list(context));

async function list(context) {
  const { api, options, to, here } = context;
  context.stayLive();
  const page = await api.get("desks", {
    contains: options.q,
    limit: PAGE_DESKS,
    cursor: cursorOf(options.after),
  });
  const cards = await Promise.all(
    page.items.map(async (session) => {
      // One desk that was just deleted, or cannot be read, must not hide the others.
      const stats = await api.get(path`desks/${session}`).catch(() => null);
      const summary = stats && [
        windowBar(stats, 14),
        h(
          "p",
          null,
          `Small desk ${percent(stats.small_desk_size, stats.capacity)} full · ${counted(stats.evicted_count, "eviction")}`,
        ),
      ];
      const attributes = { id: `desk-${session}`, href: to("desks", session) };
      return h("li", null, h("a.card", attributes, name(session, page.items), summary));
    }),
  );
  const onSearch = (q) => go(here({ q, after: null }));
  return [
    pageHead("Desks", "Each desk is the context window of one agent session."),
    (cards.length > 0 || Boolean(options.q)) &&
      h("div.toolbar", null, searchBox("Find a desk by name", options.q, onSearch)),
    cards.length ? h("ul.desks", null, cards) : h("div.card", null, nothing(options)),
    pager("desks", options.after, page, (after) => here({ after })),
  ];
}

/**
 * A desk's full name. A long prefix or suffix that it shares with another is dimmed, so the rest stands out.
 */
function name(session, sessions) {
  const own = Array.from(session);
  const others = sessions.filter((other) => other !== session).map((other) => Array.from(other));
  const shared = (one, other) => one.findIndex((character, at) => character !== other[at]);
  const start = Math.max(0, ...others.map((other) => shared(own, other)));
  const alike = others.filter((other) => shared(own, other) === start);
  const ends = alike.map((other) => shared(own.slice(start).reverse(), other.toReversed()));
  const end = own.length - Math.max(0, ...ends);
  const part = (from, to) => own.slice(from, to).join("");
  const parts =
    start + own.length - end < LONG_SHARED_CHARS
      ? session
      : [h("span.shared", null, part(0, start)), part(start, end), h("span.shared", null, part(end))];
  return h("h2.text", language(session), parts);
}

function nothing({ q, after }) {
  if (q) return empty("search", "No desk matches", h("p", null, "Try a shorter part of its name."));
  if (after) return empty("desks", "No more desks");
  return empty(
    "desks",
    "No desks yet",
    h("p", null, "A desk appears here when an agent opens one in this scope."),
    h("code", null, 'memory.desk("session-1", budget=32_000)'),
  );
}
