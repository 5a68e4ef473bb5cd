// The sessions of a scope, and the messages of one with the facts that were drawn from them.

import { h, icon } from "../dom.js";
import { counted } from "../format.js";
import { watchRows } from "../fresh.js";
import { factList, sessionName, toSession, turn } from "../transcript.js";
import { cursorOf, empty, fullText, language, pageHead, pager, preview, when } from "../ui.js";

const PAGE_SESSIONS = 25;
const PAGE_MESSAGES = 50;

let shownAddress = null;

export function conversations(context) {
  watchRows(context);
  // A refresh of what is on screen leaves the reader where they are.
  context.whenShown(() => {
    if (shownAddress === location.hash) return;
    shownAddress = location.hash;
    scrollTo(0, 0);
    document.querySelector(".turn[aria-current]")?.scrollIntoView({ block: "center" });
  });
  return context.item || context.options.unnamed ? conversation(context) : list(context);
}

addEventListener("hashchange", () => (shownAddress = null));

async function list(context) {
  const { api, options, here } = context;
  const page = await api.get("sessions", { limit: PAGE_SESSIONS, cursor: cursorOf(options.after) });
  const lines = page.items.map(({ session, message_count, first_message, last_message_at }) => {
    const name = sessionName(session);
    return h(
      "li",
      null,
      h(
        "a",
        { href: toSession(context, session) },
        h(
          "div",
          null,
          h(session === null ? "i" : "b.text", language(name), name),
          preview(first_message.text),
        ),
        h(
          "span.notes",
          null,
          h("span.badge", null, counted(message_count, "message")),
          when(last_message_at),
        ),
      ),
    );
  });
  const none = options.after
    ? empty("conversations", "No more conversations")
    : empty(
        "conversations",
        "No conversations yet",
        h("p", null, "A conversation appears here when an agent adds its messages to this scope."),
        h("code", null, 'memory.add(messages, session="chat-1")'),
      );
  return [
    pageHead("Conversations", "What was said in each session, the latest first."),
    h(
      "section.card.flush",
      { "aria-label": "List of conversations" },
      lines.length ? h("ul.rows.sessions", null, lines) : none,
      pager("conversations", options.after, page, (after) => here({ after })),
    ),
  ];
}

async function conversation(context) {
  const { api, item: session, options, stats, here, to } = context;
  const [wanted] = await api.rows(options.message ? [options.message] : []);
  const around = wanted?.kind === "message" && wanted.session === session ? wanted.id : null;
  const read = (query) => api.get("transcript", { session, ...query });
  const [page, opening] = await Promise.all([
    read({ around, limit: PAGE_MESSAGES, cursor: cursorOf(options.after) }),
    around && read({ limit: 1 }),
  ]);
  const turns = page.items.map((message) =>
    turn(
      message,
      {
        current: message.id === around,
        note: h("a.details", { href: to("memories", message.id) }, "Details"),
      },
      fullText(message.text),
      message.facts.length > 0 && factList(message.facts, context),
    ),
  );
  const midway = opening && opening.items[0]?.id !== page.items[0]?.id;
  const waiting =
    stats.unextracted > 0 &&
    ` In this scope, ${counted(stats.unextracted, "message has", "messages have")} yet to be read for facts.`;
  return [
    h("a.crumb", { href: to("conversations") }, icon("back"), "All conversations"),
    pageHead(
      sessionName(session),
      ["Beneath each message are the facts that were drawn from it.", waiting],
      midway && h("a.button", { href: toSession(context, session) }, "Go to the beginning"),
    ),
    options.message &&
      !around &&
      h("p.hint", null, "The message that this link names is no longer stored here."),
    h(
      "section.card.flush.conversation",
      { "aria-label": "Messages" },
      turns.length
        ? h("ol.turns", null, turns)
        : empty(
            "conversations",
            "No messages here",
            h("p", null, "They were forgotten, or are in another scope."),
          ),
      pager("messages", options.after, page, (after) => here({ after })),
    ),
  ];
}
