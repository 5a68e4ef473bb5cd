import { path } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { counted, number, percent } from "../format.js";
import {
  card,
  cursorOf,
  empty,
  failure,
  fullText,
  loading,
  modal,
  pageHead,
  pager,
  preview,
  searchBox,
  when,
} from "../ui.js";
import { TONES, windowBar, windowPicture } from "../window.js";
import { KINDS } from "../words.js";

const PAGE_DESKS = 12;
const PAGE_ITEMS = 10;

export const desks = (context) => (context.item ? desk(context) : list(context));

async function list({ api, options, to, here }) {
  const page = await api.get("desks", { limit: PAGE_DESKS, cursor: cursorOf(options.after) });
  const cards = await Promise.all(
    page.items.map(async (session) => {
      // One desk that was just deleted, or cannot be read, must not hide the others.
      const stats = await api.get(path`desks/${session}`).catch(() => null);
      const summary = stats && [
        windowBar(stats, 14),
        h(
          "p",
          null,
          `Small desk ${percent(stats.small_desk_size, stats.capacity)} full · ${counted(stats.evicted_count, "eviction")}`,
        ),
      ];
      return h(
        "li",
        null,
        h("a.card", { href: to("desks", session) }, h("h2", null, preview(session)), summary),
      );
    }),
  );
  const none = empty(
    "desks",
    "No desks yet",
    h("p", null, "A desk appears here when an agent opens one in this scope."),
    h("code", null, 'memory.desk("session-1", budget=32_000)'),
  );
  return [
    pageHead("Desks", "Each desk is the context window of one agent session."),
    cards.length ? h("ul.desks", null, cards) : h("div.card", null, none),
    pager("desks", options.after, page, (after) => here({ after })),
  ];
}

async function desk(context) {
  const { api, item: session, options, to, here } = context;
  const base = path`desks/${session}`;
  const items = (evicted, trail) =>
    api.get(`${base}/items`, { evicted, newest_first: true, limit: PAGE_ITEMS, cursor: cursorOf(trail) });
  const found = async () => ({
    items: await api.post(`${base}/find`, { query: options.q, limit: PAGE_ITEMS }),
  });
  const [stats, big, present, evicted] = await Promise.all([
    api.get(base),
    api.get(`${base}/big`),
    items(false, options.present),
    options.q ? found() : items(true, options.evicted),
  ]);
  if (options.ref) context.whenShown(() => open(context, base, [...present.items, ...evicted.items]));

  const lead = [
    `Turn ${number(stats.turn)}`,
    `epoch ${number(stats.epoch)}`,
    counted(stats.evicted_count, "eviction"),
    counted(stats.load_count, "load"),
    stats.task && `task: ${stats.task}`,
    stats.agent && `agent: ${stats.agent}`,
  ];
  const shelf = (title, name, page, none, tool) =>
    h(
      "section.card.flush.shelf",
      { "aria-label": title },
      h("header", null, h("h2", null, title), tool),
      page.items.length
        ? h(
            "ul.rows",
            null,
            page.items.map((each) => line(each, context)),
          )
        : h("p.hint", null, none),
      pager(name, options[name], page, (trail) => here({ [name]: trail, ref: null })),
    );
  const finder = searchBox(
    "Find evicted items",
    options.q,
    (q) => (location.hash = here({ q, evicted: null, ref: null })),
  );
  return [
    h("a.crumb", { href: to("desks") }, icon("back"), "All desks"),
    pageHead(session, lead.filter(Boolean).join(" · ")),
    card(
      `Window of ${number(stats.budget)} tokens`,
      h("p.hint", null, "When the small desk passes 80%, items are evicted until it is below 60%."),
      windowPicture(stats),
    ),
    h(
      "div.pair.top",
      null,
      shelf("On the small desk", "present", present, "The small desk is empty."),
      shelf(
        "Evicted",
        "evicted",
        evicted,
        options.q ? "No evicted item matches." : "Nothing has been evicted.",
        finder,
      ),
    ),
    bigDesk(big),
  ];
}

function line(item, { here }) {
  const notes = [
    item.awaited && h("span.badge.warning", null, "Awaited"),
    item.preloaded && h("span.badge", null, "Preloaded"),
    item.size !== undefined && h("span", null, counted(item.size, "token")),
  ];
  const kind = h(`i.${TONES[item.kind]}`, {
    title: KINDS[item.kind],
    role: "img",
    "aria-label": KINDS[item.kind],
  });
  const words = preview(item.snippet ? `${item.label}: ${item.snippet}` : item.label);
  return h(
    "li",
    null,
    h(
      "a.item",
      { id: `item-${item.ref}`, href: here({ ref: item.ref }) },
      kind,
      h("code", null, item.ref),
      words,
      h("span.notes", null, notes),
    ),
  );
}

function bigDesk(big) {
  const first = big.epoch - big.directories.length + 1;
  const texts = [
    ["Identity", big.identity],
    ["Index", big.index],
    ["Epoch summary", big.summary],
    ...big.directories.map((text, at) => [`Directory of epoch ${first + at}`, text]),
  ].filter(([, text]) => text);
  const parts = texts.map(([name, text], at) =>
    h("details", { open: at === 0 }, h("summary", null, name), fullText(text)),
  );
  return card(
    "On the big desk",
    parts.length ? parts : h("p.hint", null, "No identity, index or epoch is pinned."),
  );
}

/** Reading an item leaves the desk as it is. */
async function open({ api, options: { ref }, here, signal }, base, known) {
  const item = known.find((each) => each.ref === ref);
  const about =
    item &&
    h(
      "p.hint",
      null,
      `${ref} · ${KINDS[item.kind]}`,
      item.evicted_at && [" · evicted ", when(item.evicted_at)],
    );
  const body = h("div.original", { tabindex: 0, role: "document" }, loading());
  const dialog = modal(item?.label || ref, about, body);
  dialog.classList.add("wide");
  dialog.addEventListener(
    "close",
    () => signal.aborted || history.replaceState(null, "", here({ ref: null })),
  );
  try {
    fill(body, fullText((await api.get(base + path`/items/${ref}`)).text));
  } catch (error) {
    fill(body, failure(error));
  }
}
