import { request } from "../api.js";
import { chart } from "../chart.js";
import { h } from "../dom.js";
import { counted, day, moment, number, percent, sum } from "../format.js";
import { differ } from "../fresh.js";
import { periodsOf, RANGES } from "../periods.js";
import { card, empty, pageHead, segments } from "../ui.js";
import { deadLetters, gateWarning, rightNow } from "./backlog.js";

export async function overview(context) {
  const { api, me, stats, options } = context;
  context.stayLive();
  context.watch((now) => differ(stats, { ...now, oldest_pending_age: stats.oldest_pending_age }));
  const chosen = Object.hasOwn(RANGES, options.range) ? options.range : "day";
  const periods = periodsOf(RANGES[chosen]);
  const wholeStore = !me.grant.scopes; // A token for some scopes may not see the rest.
  const [activity, store, gate, dead] = await Promise.all([
    api.get("activity", { start: periods.map(({ start }) => start.toISOString()) }),
    wholeStore && request("GET", "metrics"),
    wholeStore && request("GET", "gate"),
    deadLetters(context),
  ]);

  if (!stats.rows.total && !stats.writes && !stats.gate_checked && !stats.spooled) {
    const advice = h("p", null, "Store a first memory in this scope, and it will show here.");
    const command = h("code", null, `memdesk ingest "Mara keeps bees."${scopeFlag(context.scope)}`);
    return [
      pageHead("Overview", "What the gate and the workers did in this scope."),
      gateWarning(context, gate),
      h("div.card", null, empty("overview", "Nothing written yet", advice, command)),
    ];
  }
  const countedFrom = new Date(activity.counted_from ?? 0);
  const partial = countedFrom > periods[0].start;
  const labels = Object.fromEntries(Object.entries(RANGES).map(([name, { label }]) => [name, label]));
  const [writes, workers, failures] = charts(activity.intervals, {
    periods: periods.map((period, at) => ({ ...period, uncounted: periods[at + 1]?.start <= countedFrom })),
    span: partial ? `Since ${day(countedFrom)}` : RANGES[chosen].span,
  });
  return [
    pageHead(
      "Overview",
      `What the gate and the workers did in this scope since ${moment(partial ? countedFrom : periods[0].start)}.`,
      segments("Period", labels, chosen, (range) => context.here({ range })),
    ),
    gateWarning(context, gate),
    partial &&
      h(
        "p.banner",
        null,
        `Nothing before ${moment(countedFrom)} is counted here, as this scope was restored or was written by an earlier release.`,
      ),
    tiles(activity.intervals),
    h(
      "div.board",
      null,
      h("div.charts", null, writes, h("div.pair", null, workers, failures)),
      rightNow(context, { activity, store, gate }),
    ),
    dead,
  ];
}

function scopeFlag(scope) {
  if (scope === "default") return "";
  return ` --scope=${/^[\p{L}\p{N}_.:/@-]+$/u.test(scope) ? scope : `'${scope.replaceAll("'", "'\\''")}'`}`;
}

function tiles(intervals) {
  const total = (name) => sum(intervals.map(({ counters }) => counters[name]));
  const tile = (name, value, note) =>
    h("div.tile", null, h("dt", null, name), h("dd", null, h("b", null, number(value)), note));
  const older = total("gate_absorbed") - total("writes_absorbed");
  return h(
    "dl.tiles.card",
    { "aria-label": "Totals" },
    tile("Writes", total("writes"), `with ${counted(total("messages_added"), "message")}`),
    tile(
      "Merged at the gate",
      total("gate_absorbed"),
      `${number(total("writes_absorbed"))} already known, ${number(older)} into a longer text`,
    ),
    tile(
      "Merged by workers",
      total("review_absorbed") + total("tidy_merged"),
      `${number(total("reviewed"))} reviewed`,
    ),
    tile("Failed open", total("gate_failed"), `${percent(total("gate_failed"), total("writes"))} of writes`),
  );
}

function charts(intervals, { periods, span }) {
  const draw = (id, title, height, quiet, ...lines) => {
    const series = lines.map(([name, tone, of]) => ({
      name,
      tone,
      values: intervals.map(({ counters }) => of(counters)),
    }));
    return card(title, chart({ id, title, series, periods, span, height, quiet }));
  };
  const writes = draw(
    "gate",
    "Writes",
    170,
    "No writes counted",
    ["Already known", "teal", (counters) => counters.writes_absorbed],
    ["Kept", "grey", (counters) => counters.gate_checked - counters.writes_absorbed],
    ["Not checked", "ink", (counters) => counters.writes_unchecked],
  );
  writes.append(h("p.hint", null, "Not checked: messages, and writes with deduplication or the gate off."));
  return [
    writes,
    draw(
      "workers",
      "Merged by workers",
      100,
      "No merges counted",
      ["Review", "blue", (counters) => counters.review_absorbed],
      ["Tidy", "violet", (counters) => counters.tidy_merged],
    ),
    draw(
      "failures",
      "Failures",
      100,
      "No failures counted",
      ["Failed open", "amber", (counters) => counters.gate_failed],
      ["Extractor", "violet", (counters) => counters.extractor_failed],
      ["Given up", "red", (counters) => counters.dropped + counters.messages_dropped],
    ),
  ];
}
