// The ranges of the Overview, cut into periods by the viewer's own clock. A local day may have 23 or 25
// hours, and a local hour may begin at half past in UTC, so each start is found from the one after it.

import { clock, day } from "./format.js";

const MINUTE_MS = 60_000;

// This subtracts elapsed time and does not use the local time, which can occur twice when the clocks change.
const byMinutes = (size) => (time) =>
  new Date(time - (time % MINUTE_MS) - (time.getMinutes() % size) * MINUTE_MS);
const byHours = (size) => (time) =>
  new Date(time.getFullYear(), time.getMonth(), time.getDate(), time.getHours() - (time.getHours() % size));
const dayAndClock = (time) => `${day(time)}, ${clock(time)}`;

export const RANGES = {
  hour: { label: "Hour", span: "Last hour", count: 30, startOf: byMinutes(2), tick: clock },
  day: { label: "Day", span: "Last 24 hours", count: 24, startOf: byMinutes(60), tick: clock },
  week: { label: "Week", span: "Last 7 days", count: 28, startOf: byHours(6), tick: day },
  month: { label: "Month", span: "Last 30 days", count: 30, startOf: byHours(24), tick: day, name: day },
};

/** The periods of a range, oldest first. The last one contains `now`. */
export function periodsOf({ count, startOf, tick, name = dayAndClock }, now = new Date()) {
  const starts = [startOf(now)];
  while (starts.length < count) starts.unshift(startOf(new Date(starts[0] - 1)));
  return starts.map((start) => ({ start, tick: tick(start), name: name(start) }));
}
