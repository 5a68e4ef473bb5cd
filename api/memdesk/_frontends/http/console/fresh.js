// Decides when to poll the store for changes.

const EVERY_MS = 15_000;

/**
 * Calls `look` every EVERY_MS while the tab is visible, and when the tab becomes visible or the network
 * returns. It stops when `signal` aborts.
 */
export function startPolling(signal, look) {
  let looking = false;
  async function maybeLook() {
    if (looking || document.hidden) return;
    looking = true;
    try {
      await look();
    } finally {
      looking = false;
    }
  }
  const timer = setInterval(maybeLook, EVERY_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", maybeLook, { signal });
  addEventListener("online", maybeLook, { signal });
}

/** Whether drawing the page again would take away something that the person is reading or typing. */
export function inUse() {
  const fields = [...document.querySelectorAll("main :is(input, textarea)")];
  return (
    Boolean(document.querySelector("dialog, .chart:hover, .chart:focus-visible")) ||
    !getSelection().isCollapsed ||
    fields.some((field) => field.value !== field.defaultValue)
  );
}

export const differ = (one, other) => JSON.stringify(one) !== JSON.stringify(other);

/** Offers a refresh once the scope's rows have changed. */
export const watchRows = ({ watch, stats }) =>
  watch((now) => differ([stats.rows, stats.writes], [now.rows, now.writes]));
