// A desk's context window, drawn to scale: the big desk, the small desk by kind, and the reserve.

import { h, svg } from "./dom.js";
import { number, percent, sum } from "./format.js";
import { KINDS } from "./words.js";

export const TONES = { source: "teal", tool_result: "blue", reasoning: "violet", agent_context: "amber" };

const MARKS = [
  [0.6, "60%"],
  [0.8, "80%"],
];

function parts(stats) {
  const kinds = Object.entries(KINDS).map(([kind, name]) => ({
    name,
    tone: TONES[kind],
    size: stats.sizes[kind],
  }));
  const framing = stats.small_desk_size - sum(kinds.map(({ size }) => size));
  return [
    { name: "Big desk", tone: "ink", size: stats.big_desk_size },
    ...kinds,
    ...(framing > 0 ? [{ name: "Framing", tone: "grey", size: framing }] : []),
    { name: "Free", tone: "free", size: Math.max(0, stats.capacity - stats.small_desk_size) },
    ...(stats.reserve ? [{ name: "Reserve", tone: "grey", size: stats.reserve }] : []),
  ];
}

export function windowBar(stats, height) {
  let used = 0;
  const blocks = parts(stats)
    .filter(({ size }) => size)
    .map(({ name, tone, size }) => {
      const place = { x: share(used, stats), width: share(size, stats), height };
      used += size;
      return svg(`rect.${tone}`, place, svg("title", null, `${name}: ${number(size)} tokens`));
    });
  const label = `The small desk is ${percent(stats.small_desk_size, stats.capacity)} full.`;
  return svg("svg.window-bar", { height, role: "img", "aria-label": label }, blocks);
}

const share = (tokens, stats) => `${(100 * tokens) / stats.budget}%`;

export function windowPicture(stats) {
  const at = (fullness) => share(stats.big_desk_size + fullness * stats.capacity, stats);
  const above = svg(
    "svg.window-marks",
    { height: 26, "aria-hidden": "true" },
    MARKS.map(([fullness, label]) => [
      svg("text", { x: at(fullness), y: 12, "text-anchor": "middle" }, label),
      svg("line", { x1: at(fullness), x2: at(fullness), y1: 18, y2: 94 }),
    ]),
  );
  const below = svg(
    "svg.window-span",
    { height: 36, "aria-hidden": "true" },
    svg("line", { x1: at(0), x2: at(1), y1: 12, y2: 12 }),
    [0, 1].map((end) => svg("line", { x1: at(end), x2: at(end), y1: 7, y2: 17 })),
    svg(
      "text",
      { x: at(0.5), y: 30, "text-anchor": "middle" },
      `Small desk: ${number(stats.small_desk_size)} of ${number(stats.capacity)} tokens`,
    ),
  );
  const legend = parts(stats).map(({ name, tone, size }) =>
    h("span", null, h(`i.${tone}`), name, h("b", null, number(size))),
  );
  return h("figure.window", null, above, windowBar(stats, 64), below, h("figcaption.legend", null, legend));
}
