import { request } from "../api.js";
import { chart } from "../chart.js";
import { h, icon } from "../dom.js";
import { clock, counted, day, duration, number, percent } from "../format.js";
import { card, empty, facts, pageHead, segments, toast, when } from "../ui.js";

const REFRESH_MS = 15_000;
const RANGES = {
  hour: { label: "Hour", span: "Last hour", minutes: 2, intervals: 30 },
  day: { label: "Day", span: "Last 24 hours", minutes: 60, intervals: 24 },
  week: { label: "Week", span: "Last 7 days", minutes: 360, intervals: 28 },
  month: { label: "Month", span: "Last 30 days", minutes: 1440, intervals: 30 },
};

const byReview = (counters) => counters.skipped + counters.merged + counters.modified;

export async function overview(context) {
  const { api, me, stats, options } = context;
  const range = Object.hasOwn(RANGES, options.range) ? options.range : "day";
  const { minutes, intervals } = RANGES[range];
  const [timeline, store] = await Promise.all([
    api.get("timeline", { minutes, intervals }),
    me.grant.scopes ? null : request("GET", "metrics"), // A token for some scopes may not see the whole store.
  ]);
  context.whenShown(() => keepFresh(context));

  const lead = "What the gate and the workers did in this scope.";
  if (!stats.rows.total && !stats.gate_checked && !stats.spooled) {
    const advice = h("p", null, "Store a first memory in this scope, and it will show here.");
    const command = h("code", null, `memdesk ingest "Mara keeps bees."${scopeFlag(context.scope)}`);
    return [
      pageHead("Overview", lead),
      h("div.card", null, empty("overview", "Nothing written yet", advice, command)),
    ];
  }
  const labels = Object.fromEntries(Object.entries(RANGES).map(([name, { label }]) => [name, label]));
  const [gate, workers, failures] = charts(timeline, RANGES[range]);
  return [
    pageHead(
      "Overview",
      lead,
      segments("Period", labels, range, (chosen) => context.here({ range: chosen })),
    ),
    tiles(stats),
    h("div.board", null, gate, backlog(context, store), h("div.pair", null, workers, failures)),
  ];
}

function scopeFlag(scope) {
  if (scope === "default") return "";
  return ` --scope=${/^[\p{L}\p{N}_.:/@-]+$/u.test(scope) ? scope : `'${scope.replaceAll("'", "'\\''")}'`}`;
}

function keepFresh({ refresh, signal }) {
  const reading = () =>
    document.hidden || document.querySelector("dialog, .chart:hover, .chart:focus-visible");
  const timer = setInterval(() => reading() || refresh(), REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}

function tiles(stats) {
  const tile = (name, value, note) =>
    h("div.tile", null, h("dt", null, name), h("dd", null, h("b", null, number(value)), note));
  const share = (count) => `${percent(count, stats.gate_checked)} of all writes`;
  return h(
    "dl.tiles.card",
    { "aria-label": "Totals" },
    tile("Active memories", stats.rows.active, `of ${number(stats.rows.total)} stored`),
    tile("Absorbed at the gate", stats.gate_absorbed, share(stats.gate_absorbed)),
    tile(
      "Merged by workers",
      byReview(stats) + stats.tidy_merged,
      `${number(stats.reviewed)} reviewed in all`,
    ),
    tile("Failed open", stats.gate_failed, share(stats.gate_failed)),
  );
}

function charts(timeline, { minutes, span }) {
  const periods = timeline.map(({ start }) => ({
    tick: minutes > 60 ? day(start) : clock(start),
    name: `${day(start)}, ${clock(start)}`,
  }));
  const draw = (id, title, height, quiet, ...lines) => {
    const series = lines.map(([name, tone, of]) => ({
      name,
      tone,
      values: timeline.map(({ counters }) => of(counters)),
    }));
    return card(title, chart({ id, title, series, periods, span, height, quiet }));
  };
  return [
    draw(
      "gate",
      "Writes at the gate",
      190,
      "No writes in this period",
      ["Absorbed", "teal", (counters) => counters.gate_absorbed],
      ["Kept", "grey", (counters) => Math.max(0, counters.gate_checked - counters.gate_absorbed)],
    ),
    draw(
      "workers",
      "Merged by workers",
      110,
      "No merges in this period",
      ["Review", "blue", byReview],
      ["Tidy", "violet", (counters) => counters.tidy_merged],
    ),
    draw(
      "failures",
      "Failed open",
      110,
      "Nothing failed in this period",
      ["Not judged", "amber", (counters) => counters.gate_failed],
      ["Review gave up", "red", (counters) => counters.dropped],
    ),
  ];
}

function backlog({ api, me, stats, canWrite, refresh, to }, store) {
  const retry = async () => {
    try {
      toast(`Queued ${counted((await api.post("dead-letters/retry")).count, "memory", "memories")} again.`);
      refresh();
    } catch (error) {
      toast(error.message, "bad");
    }
  };
  const retrying = canWrite && stats.dead_letters > 0 && h("button.link", { onclick: retry }, "Retry");
  const running = store?.worker_running;
  return card(
    "Backlog",
    facts(
      ["Awaiting review", number(stats.pending)],
      stats.oldest_pending_age !== null && ["Longest wait", duration(stats.oldest_pending_age)],
      ["Open proposals", stats.proposals ? h("a", { href: to("proposals") }, number(stats.proposals)) : "0"],
      ["Dead letters", [retrying, number(stats.dead_letters)]],
      ["Spooled to disk", number(stats.spooled)],
      store && ["Last nightly tidy", store.last_tidy_at ? when(store.last_tidy_at) : "None yet"],
      store && [
        "Workers",
        h(`span.badge.${running ? "active" : "warning"}`, null, running ? "Running" : "None seen"),
      ],
    ),
    h("a.button", { id: "flower", href: me.flower_url, target: "_blank" }, "Open Flower", icon("out")),
  );
}
