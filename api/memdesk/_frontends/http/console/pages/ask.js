// What the agent would be told: the block that `context` gives for a question, and where its items come from.

import { dayIn, endOfDay } from "../calendar.js";
import { h } from "../dom.js";
import { counted, number } from "../format.js";
import { watchRows } from "../fresh.js";
import { memoryLink, placeLink, speaker } from "../transcript.js";
import { empty, language, pageHead, toast } from "../ui.js";

const BUDGET = 2000; // The default budget of `context`.
const MAX_BUDGET = 1_000_000_000;
const SOURCES = 2;

export async function ask(context) {
  if (context.options.q) watchRows(context);
  const answered = await answer(context);
  return [
    pageHead("Ask", "See what the agent would be told. Asking changes no memory."),
    questionForm(context),
    answered,
  ];
}

function questionForm({ options, me, here, refresh }) {
  const question = h("input", {
    id: "question",
    value: options.q,
    required: true,
    dir: "auto",
    autocomplete: "off",
  });
  const budget = h("input", {
    id: "budget",
    type: "number",
    min: 1,
    max: MAX_BUDGET,
    value: options.budget ?? BUDGET,
    required: true,
  });
  const day = h("input", {
    id: "as-of",
    type: "date",
    min: "1000-01-01",
    max: "8999-12-31",
    value: options.as_of,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const before = location.href;
    location.hash = here({ q: question.value, budget: budget.valueAsNumber, as_of: day.value });
    if (location.href === before) refresh();
  };
  return h(
    "form.card.question",
    { onsubmit, "aria-label": "Ask" },
    h("label.field", null, "Question", question),
    h("label.field", null, "Budget in tokens", budget),
    h(
      "label.field",
      { title: `The end of that day in ${me.timezone}. Leave it empty for now.` },
      "As of",
      day,
    ),
    h("button.primary", { id: "ask-now" }, "Ask"),
  );
}

const notice = (symbol, title, words) => h("div.card", null, empty(symbol, title, h("p", null, words)));
const refusal = (words) => h("p.card.problem", { role: "alert" }, words);

async function answer(context) {
  const { api, options, me } = context;
  if (!options.q?.trim())
    return notice("ask", "Ask as a user would", "The block is built as it is for the agent's prompt.");
  const budget = Number(options.budget ?? BUDGET);
  if (!(Number.isInteger(budget) && budget > 0 && budget <= MAX_BUDGET))
    return refusal(`The budget must be a whole number from 1 to ${number(MAX_BUDGET)}.`);
  const asOf = options.as_of ? endOfDay(me.timezone, options.as_of) : null;
  if (options.as_of && !asOf) return refusal("The date in this address is not a day such as 2026-06-03.");
  const time = asOf && `As of the end of ${options.as_of} in ${me.timezone}.`;

  let block;
  try {
    block = await api.post("context", { query: options.q, budget, as_of: asOf });
  } catch (error) {
    if (error.status !== 422) throw error;
    return refusal(error.message.replace(/^query:/, "The question").replace(/^budget: /, ""));
  }
  if (!block.text)
    return notice("search", "The agent would be told nothing", ["No memory bears on this question. ", time]);
  const cited = await api.rows([...new Set(block.hits.flatMap((hit) => hit.sources.slice(0, SOURCES)))]);
  const messages = new Map(cited.map((message) => [message.id, message]));
  return h(
    "div.answer",
    null,
    blockCard(block, budget, time),
    h(
      "section.card.flush",
      { "aria-label": "Sources" },
      h(
        "header",
        null,
        h("h2", null, "Sources"),
        h("p.hint", null, `${counted(block.hits.length, "item")}, best first`),
      ),
      h(
        "ol.sources",
        null,
        block.hits.map((hit) => source(hit, messages, context)),
      ),
    ),
  );
}

function blockCard({ text, tokens }, budget, time) {
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => toast("The block is copied."),
      () => toast("The browser did not allow copying. Select the block instead.", "bad"),
    );
  return h(
    "section.card.block",
    { "aria-label": "Block" },
    h(
      "header",
      null,
      h("h2", null, "Block"),
      h("p.hint", { id: "use" }, `${number(tokens)} of ${counted(budget, "token")}`),
      // A browser offers its clipboard only over HTTPS and on loopback.
      navigator.clipboard && h("button.link", { id: "copy-block", onclick: copy }, "Copy"),
    ),
    h("progress", { max: budget, value: tokens, "aria-labelledby": "use" }),
    h("pre", { id: "block", lang: language(text).lang }, text),
    h("p.hint", null, time, time && " ", "Tokens are by the default count, which errs high."),
  );
}

function source(hit, messages, context) {
  const isFact = hit.kind === "fact";
  const said = hit.sources.slice(0, SOURCES).flatMap((id) => messages.get(id) ?? []);
  const further = hit.sources.length - SOURCES;
  return h(
    "li",
    null,
    h(
      "div.notes",
      null,
      isFact ? h("b", null, "Fact") : speaker(hit),
      dayIn(context.me.timezone, hit.first_seen_at),
      !isFact && placeLink(hit, context),
      hit.status === "superseded" && h("span.badge.superseded", null, "Replaced"),
      hit.outdated_by && h("span.badge.warning", null, isFact ? "Outdated" : "Partly outdated"),
    ),
    memoryLink(hit, context),
    said.map((message) =>
      h(
        "div.cited",
        null,
        h("div.notes", null, "From", speaker(message), placeLink(message, context)),
        memoryLink(message, context),
      ),
    ),
    further > 0 &&
      h("a.cited", { href: context.to("memories", hit.id) }, `And ${counted(further, "more message")}`),
  );
}
