// Messages as they were said, with the facts that were drawn from them.

import { h } from "./dom.js";
import { moment } from "./format.js";
import { language, preview } from "./ui.js";
import { STATUSES } from "./words.js";

const ROLES = { user: "User", assistant: "Assistant" };

export const sessionName = (session) => session ?? "Without a session";

/** The Conversations page for a session. Messages that have none are shown as one conversation. */
export const toSession = ({ to }, session, options) =>
  to("conversations", session, { unnamed: session === null ? "1" : null, ...options });

export const memoryLink = (row, { to }) =>
  h("a.mention", { href: to("memories", row.id) }, preview(row.text));

/** Who said it. A name is shown with its role, so that it cannot pass for another role. */
export function speaker({ speaker: name, role }) {
  if (name === role) return h("b", null, ROLES[role]);
  return [h("b.text", language(name), name), h("span", null, ROLES[role])];
}

export const saidAt = (time) => h("time", { datetime: time }, moment(time));

/** A link to the place of a message in its conversation. */
export function placeLink(message, context) {
  const href = toSession(context, message.session, { message: message.id });
  const name = sessionName(message.session);
  return h("a.session", { href, title: "Show it in its conversation", ...language(name) }, name);
}

export function factList(facts, context) {
  const lines = facts.map((fact) =>
    h(
      "li",
      null,
      memoryLink(fact, context),
      fact.status !== "active" && h(`span.badge.${fact.status}`, null, STATUSES[fact.status]),
    ),
  );
  return h("ul.drawn", { "aria-label": "Facts drawn from it" }, lines);
}

/** One item of a list of messages. `note` goes beside the speaker. */
export function turn(message, { current, note }, ...content) {
  return h(
    `li.turn.${message.role}`,
    { "aria-current": current && "true" },
    h("div.notes", null, speaker(message), saidAt(message.created_at), note),
    content,
  );
}
