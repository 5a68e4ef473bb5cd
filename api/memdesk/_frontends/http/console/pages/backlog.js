// The parts of the Overview that show the current state, and do not depend on the chosen period.

import { request } from "../api.js";
import { h, icon } from "../dom.js";
import { counted, duration, number } from "../format.js";
import { card, confirm, facts, preview, toast, when } from "../ui.js";

const DEAD_LETTERS = 5;

const badge = (good, text) => h(`span.badge.${good ? "active" : "warning"}`, null, text);

/** `store` and `gate` are false for a token that may not see the whole store. */
export function rightNow(context, { activity, store, gate }) {
  const { me, stats, to } = context;
  const neverTidied = activity.counted_from ? "None recorded" : "None yet";
  return card(
    "Right now",
    facts(
      ["Active memories", `${number(stats.rows.active)} of ${number(stats.rows.total)}`],
      ["Awaiting review", number(stats.pending)],
      stats.oldest_pending_age !== null && ["Longest wait", duration(stats.oldest_pending_age)],
      ["Awaiting extraction", counted(stats.unextracted, "message")],
      ["Open proposals", stats.proposals ? h("a", { href: to("proposals") }, number(stats.proposals)) : "0"],
      ["Dead letters", number(stats.dead_letters)],
      ["Spooled to disk", number(stats.spooled)],
      ["Last nightly tidy", activity.tidied_at ? when(activity.tidied_at) : neverTidied],
      gate && [
        "Gate",
        [gateSwitch(context, gate, "gate-switch"), badge(gate.enabled, gate.enabled ? "On" : "Off")],
      ],
      store && ["Workers", badge(store.worker_running, store.worker_running ? "Running" : "None seen")],
    ),
    stats.unextracted > 0 &&
      !stats.extractor_calls &&
      h("p.hint", null, "No extractor has run in this scope yet. A search finds messages all the same."),
    h("a.button", { id: "flower", href: me.flower_url, target: "_blank" }, "Open Flower", icon("out")),
  );
}

export function gateWarning(context, gate) {
  if (!gate || gate.enabled) return null;
  const words = "The gate is off in every scope. Duplicates stay active until review merges them.";
  return h("p.banner.warning", null, words, gateSwitch(context, gate, "gate-on"));
}

function gateSwitch({ canWrite, refresh }, { enabled }, id) {
  const verb = enabled ? "Turn off" : "Turn on";
  const outcome = enabled
    ? "In every scope, writes will be stored unchecked, and duplicates will stay active until review merges them."
    : "In every scope, writes will be checked against the memories before they are stored.";
  const onclick = () =>
    confirm({
      title: `${verb} the gate?`,
      body: h("p", null, outcome),
      verb,
      danger: enabled,
      async act() {
        await request("PUT", "gate", { body: { enabled: !enabled } });
        toast(`The gate is ${enabled ? "off" : "on"}.`);
        refresh();
      },
    });
  return canWrite && h("button.link", { id, onclick }, verb);
}

export async function deadLetters({ api, stats, canWrite, refresh, to }) {
  if (!stats.dead_letters) return null;
  const rows = await api.rows((await api.get("dead-letters", { limit: DEAD_LETTERS })).items);
  const retry = async ({ currentTarget: button }) => {
    button.disabled = true;
    try {
      toast(`Queued ${counted((await api.post("dead-letters/retry")).count, "memory", "memories")} again.`);
    } catch (error) {
      toast(error.message, "bad");
    }
    refresh();
  };
  const line = (row) => {
    const why = row.kind === "message" ? "Extraction gave up" : "Review or the tidy gave up";
    const attributes = { id: `dead-${row.id}`, href: to("memories", row.id) };
    return h("li", null, h("a", attributes, preview(row.text), h("span.notes", null, why)));
  };
  const shown =
    stats.dead_letters > rows.length &&
    ` These are the first ${rows.length} of ${number(stats.dead_letters)}.`;
  return h(
    "section.card.flush.item-list",
    { "aria-label": "Dead letters" },
    h(
      "header",
      null,
      h(
        "div",
        null,
        h("h2", null, "Dead letters"),
        h("p.hint", null, "They are stored, and a search finds them.", shown),
      ),
      canWrite && h("button", { id: "retry", onclick: retry }, "Retry"),
    ),
    h("ul.rows", null, rows.map(line)),
  );
}
