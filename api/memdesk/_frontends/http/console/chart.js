// A stacked bar chart over time. Widths are percentages, so it fits any screen without being redrawn.

import { fill, h, svg } from "./dom.js";
import { number, shortNumber, sum } from "./format.js";

/** The smallest round number that is at least `most` and is even, for the top of the axis. */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * unit).find((top) => top >= most && top % 2 === 0);
}

/**
 * `series` is a list of `{ name, tone, values }`, and `periods` has a `{ tick, name, uncounted }` for each value.
 * The legend gives the totals, or the figures of the bar under the pointer or the arrow keys.
 */
export function chart({ id, title, series, periods, span, height, quiet }) {
  const totals = periods.map((_, at) => sum(series.map(({ values }) => values[at])));
  const top = ceiling(Math.max(...totals));
  const width = 100 / periods.length;
  const y = (value) => height * (1 - value / top);

  const grid = (sum(totals) ? [0, top / 2, top] : [0]).map((value) => [
    svg("line.grid", { x1: 0, x2: "100%", y1: y(value), y2: y(value) }),
    svg("text", { x: -8, y: y(value) + 4, "text-anchor": "end" }, shortNumber(value)),
  ]);
  const ticks = [0.1, 0.5, 0.9].map((share) => {
    const at = Math.floor(share * periods.length);
    return svg(
      "text",
      { x: `${(at + 0.5) * width}%`, y: height + 20, "text-anchor": "middle" },
      periods[at].tick,
    );
  });
  const bars = periods.map((_, at) => {
    let base = height;
    const parts = series
      .filter(({ values }) => values[at] > 0)
      .map(({ tone, values }) => {
        const size = Math.max(2, height - y(values[at])); // One failure among thousands must still show.
        base -= size;
        return svg(`rect.${tone}`, {
          x: `${(at + 0.16) * width}%`,
          width: `${0.68 * width}%`,
          y: base,
          height: size,
          rx: 1.5,
        });
      });
    const column = svg(periods[at].uncounted ? "rect.column.uncounted" : "rect.column", {
      x: `${at * width}%`,
      width: `${width}%`,
      y: 0,
      height,
    });
    return svg("g", { onpointerenter: () => point(at) }, column, parts);
  });

  const legend = h("figcaption.legend", { "aria-live": "polite" });
  let pointed = null;
  function point(at) {
    pointed = at;
    bars.forEach((bar, index) => bar.classList.toggle("pointed", index === at));
    const figure = (values) =>
      periods[at]?.uncounted ? "–" : number(at === null ? sum(values) : values[at]);
    const entries = series.map(({ name, tone, values }) =>
      h("span", null, h(`i.${tone}`), name, h("b", null, figure(values))),
    );
    fill(legend, entries, h("span.period", null, at === null ? span : periods[at].name));
  }
  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    point(pointed === null ? periods.length - 1 : Math.min(Math.max(pointed + step, 0), periods.length - 1));
  }
  point(null);

  const plot = svg(
    "svg",
    { height: height + 26, role: "img", "aria-label": `${title}. The arrow keys go through the bars.` },
    grid,
    bars,
    ticks,
    !sum(totals) && svg("text.quiet", { x: "50%", y: height / 2, "text-anchor": "middle" }, quiet),
  );
  const clear = () => point(null);
  return h(
    "figure.chart",
    { id, tabindex: 0, onkeydown, onpointerleave: clear, onblur: clear },
    legend,
    plot,
  );
}
