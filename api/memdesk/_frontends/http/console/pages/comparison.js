// The proposal on screen: its two texts, what each answer does to them, and the buttons.

import { diff } from "../diff.js";
import { h, icon } from "../dom.js";
import { moment, number } from "../format.js";
import { language, when } from "../ui.js";
import { reasonInWords } from "../words.js";

const KINDS = {
  merge: { question: "Do these say the same?", verb: "Merge", fates: ["stays", "is merged into it"] },
  replace: {
    question: "Does the newer one replace the older?",
    verb: "Replace",
    fates: ["becomes history", "stays"],
  },
};

export const key = (name) => h("kbd", { "aria-hidden": "true" }, name);

/** Ignores the second click of a double click, which would otherwise answer the next pair. */
export const once = (act) => (event) => event.detail > 1 || act();

export function comparison(queue, controls, context) {
  const { shown, kind } = queue;
  const lead = [
    reasonInWords(shown.reason),
    ` Score ${shown.score.toFixed(2)}. Proposed `,
    when(shown.created_at),
    ".",
  ];
  const outdated = h(
    "p.outdated",
    null,
    "This pair has been settled, or has changed, since it was shown. ",
    h("button.link", { id: "continue", onclick: () => controls.move(1) }, "Continue"),
  );
  return h(
    "section.card.flush.comparison",
    { "aria-labelledby": "question" },
    h(
      "header",
      null,
      h("div", null, h("h2", { id: "question" }, KINDS[kind].question), h("p", null, lead)),
      steps(queue, controls),
    ),
    sides(queue, context),
    queue.outdated && outdated,
    h(
      "footer",
      null,
      context.canWrite && answers(queue, controls),
      h("span.hint.keys", null, key("J"), " next ", key("K"), " previous"),
    ),
  );
}

function steps(queue, { move }) {
  const step = (by, name, label, shortcut) =>
    h(
      "button.quiet",
      {
        id: `step-${name}`,
        onclick: () => move(by),
        disabled: queue.neighbour(by) < 0,
        "aria-label": label,
        "aria-keyshortcuts": shortcut,
      },
      icon(name),
    );
  return h(
    "div.steps",
    null,
    step(-1, "back", "Previous proposal", "K"),
    !queue.outdated && `${number(queue.position + 1)} of ${number(queue.items.length)}`,
    step(1, "next", "Next proposal", "J"),
  );
}

function sides({ shown, kind }, { to }) {
  const [older, newer] = diff(shown.target_text, shown.text);
  const side = (age, fate, id, text, runs, said) =>
    h(
      "div",
      null,
      h(
        "header",
        null,
        h("h3", null, age),
        h("span", null, fate),
        h("a", { href: to("memories", id), "aria-label": `Open the ${age.toLowerCase()} memory` }, "Open"),
      ),
      h(
        "div.text",
        language(text),
        runs.map((run) => (run.changed ? h(age === "Older" ? "del" : "ins", null, run.text) : run.text)),
      ),
      said && h("p.hint", null, "Last said ", h("time", { datetime: said }, moment(said))),
    );
  const { fates } = KINDS[kind];
  return h(
    "div.sides",
    null,
    side("Older", fates[0], shown.target_id, shown.target_text, older, shown.target_last_seen_at),
    side("Newer", fates[1], shown.row_id, shown.text, newer, shown.last_seen_at),
  );
}

/** The answer buttons. Neither is styled as the default, as similar texts often have opposite meanings. */
function answers({ kind }, { answer, choose }) {
  const other = kind === "merge" ? "replace" : "merge";
  const button = (id, action, label, shortcut) =>
    h(
      "button",
      { id, onclick: once(() => answer(action)), "aria-keyshortcuts": shortcut },
      label,
      key(shortcut),
    );
  return [
    button("accept", kind, KINDS[kind].verb, "A"),
    button("reject", "reject", "Keep both", "R"),
    // The other action keeps the other text, so this button only switches to it. It must still be accepted.
    h("button.quiet", { id: "other", onclick: once(() => choose(other)) }, `${KINDS[other].verb} instead…`),
  ];
}
