// One desk: its window, what is on it, and what was evicted.

import { path } from "../api.js";
import { h, icon } from "../dom.js";
import { counted, number } from "../format.js";
import { differ } from "../fresh.js";
import { hasMarks, markEach, markedPreview, markWhole } from "../marks.js";
import { go } from "../route.js";
import { card, cursorOf, fullText, pageHead, pager, preview, searchBox } from "../ui.js";
import { TONES, windowPicture } from "../window.js";
import { KINDS } from "../words.js";
import { openItem } from "./desk-item.js";

const PAGE_ITEMS = 10;
const MOST_ITEMS = 1000;
const EXCERPTED_CHARS = 400_000;

export async function desk(context) {
  const { api, item: session, options, to, here } = context;
  const base = path`desks/${session}`;
  const items = (which, trail) =>
    api.get(`${base}/items`, { ...which, newest_first: true, limit: PAGE_ITEMS, cursor: cursorOf(trail) });
  const [stats, big, pinned, present, evicted] = await Promise.all([
    api.get(base),
    api.get(`${base}/big`),
    api.get(`${base}/items`, { pinned: true, limit: MOST_ITEMS }),
    items({ evicted: false, pinned: false }, options.present),
    options.q ? found(context, base) : items({ evicted: true }, options.evicted),
  ]);
  context.watch(async () => differ(stats, await api.get(base)));
  const named = [pinned, present, evicted]
    .flatMap((page) => page.items)
    .find(({ ref }) => ref === options.ref);
  if (options.ref) context.whenShown(() => openItem(context, base, named));

  const lead = [
    `Turn ${number(stats.turn)}`,
    `epoch ${number(stats.epoch)}`,
    counted(stats.evicted_count, "eviction"),
    counted(stats.load_count, "load"),
    stats.task && `task: ${stats.task}`,
    stats.agent && `agent: ${stats.agent}`,
  ];
  const itemList = (title, name, page, none, tool) =>
    h(
      "section.card.flush.item-list",
      { "aria-label": title },
      h("header", null, h("h2", null, title, page.total > 0 && h("small", null, matches(page.total))), tool),
      page.items.length
        ? h(
            "ul.rows",
            null,
            page.items.map((each) => line(each, context)),
          )
        : h("p.hint", null, none),
      pager(name, options[name], page, (trail) => here({ [name]: trail, ref: null })),
    );
  const finder = searchBox("Find evicted items", options.q, (q) => go(here({ q, evicted: null, ref: null })));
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
      itemList("On the small desk", "present", present, "The small desk is empty."),
      itemList(
        "Evicted",
        "evicted",
        evicted,
        options.q ? "No evicted item matches." : "Nothing has been evicted.",
        finder,
      ),
    ),
    bigDesk(big, pinned.items, context),
  ];
}

const matches = (total) =>
  total < MOST_ITEMS ? counted(total, "match", "matches") : `The best ${number(total)} matches`;

/** A page of the evicted items that match, each with its `name` and an `excerpt` marked. */
async function found({ api, options: { q, evicted } }, base) {
  const hits = await api.post(`${base}/find`, { query: q, limit: MOST_ITEMS });
  const start = Number(cursorOf(evicted)) || 0;
  const shown = hits.slice(start, start + PAGE_ITEMS);
  const marked = await markEach(
    api,
    q,
    shown.flatMap(({ label, snippet }) => [label, snippet]),
  );
  // The snippet is chosen by the query's exact spelling, so it can miss another form of the word. If neither
  // it nor the label has a match, the whole text is searched for an excerpt.
  async function withExcerpt(hit, at) {
    const [name, snippet] = marked.slice(2 * at);
    if (hasMarks(name) || hasMarks(snippet)) return { ...hit, name, excerpt: snippet };
    const { text } = await api.get(base + path`/items/${hit.ref}`);
    return { ...hit, name, excerpt: await markWhole(api, q, text, (read) => read < EXCERPTED_CHARS) };
  }
  return {
    items: await Promise.all(shown.map(withExcerpt)),
    next_cursor: start + PAGE_ITEMS < hits.length && String(start + PAGE_ITEMS),
    total: hits.length,
  };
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
  const words = item.excerpt
    ? h("span.hit", null, markedPreview(item.name), markedPreview(item.excerpt))
    : preview(item.label);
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

function bigDesk(big, pinned, { here }) {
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
  const prompts = pinned.map(({ ref, label, size }) =>
    h(
      "a.prompt",
      { id: `item-${ref}`, href: here({ ref }) },
      h("b", null, "System prompt"),
      preview(label.replace(/^\w+: /, "")),
      h("span.notes", null, counted(size, "token")),
    ),
  );
  const none = h("p.hint", null, "No system prompt, identity, index or epoch is pinned.");
  return card("On the big desk", prompts.length + parts.length ? [prompts, parts] : none);
}
