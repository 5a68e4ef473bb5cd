// Days in the server's time zone, so that they match the dates in a block of context.

const DAY_MS = 86_400_000;

/** The day on which a time falls, as 2026-06-03. */
export function dayIn(timeZone, time) {
  const format = new Intl.DateTimeFormat("en", {
    timeZone,
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
  });
  const parts = format.formatToParts(new Date(time));
  const { year, month, day } = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  return `${year.padStart(4, "0")}-${month}-${day}`;
}

/** The last microsecond of such a day, or null if there is no such day. */
export function endOfDay(timeZone, day) {
  const midnight = Date.parse(`${day}T00:00:00Z`);
  if (!/^[1-8]\d{3}-\d\d-\d\d$/.test(day) || Number.isNaN(midnight) || dayIn("UTC", midnight) !== day)
    return null;
  // A zone's offset may change at midnight itself, so the day's end is found by binary search.
  let [within, past] = [midnight - DAY_MS, midnight + 2 * DAY_MS];
  while (past - within > 1) {
    const middle = Math.floor((within + past) / 2);
    if (dayIn(timeZone, middle) > day) past = middle;
    else within = middle;
  }
  return new Date(within).toISOString().replace("Z", "999Z");
}
