import { h } from "../dom.js";
import { counted, number } from "../format.js";
import { watchRows } from "../fresh.js";
import { markEach, markedPreview } from "../marks.js";
import { go } from "../route.js";
import { cursorOf, empty, pageHead, pager, searchBox, segments, when } from "../ui.js";
import { STATUSES } from "../words.js";
import { memoryPanel, statusBadge } from "./memory.js";

const PAGE_ROWS = 25;
const FILTERS = { ...STATUSES, all: "All" };
const SEARCH_FILTERS = { active: "Active", all: "With replaced" }; // Merged rows are found by their survivor.
const ORDERS = { newest: "Newest", oldest: "Oldest" };

let shownList = null;

export async function memories(context) {
  const { api, item, options, stats, here } = context;
  const filters = options.q ? SEARCH_FILTERS : FILTERS;
  const nearest = options.status === "superseded" ? "all" : "active";
  const status = Object.hasOwn(filters, options.status) ? options.status : nearest;
  const order = Object.hasOwn(ORDERS, options.order) ? options.order : "newest";
  const [page, panel] = await Promise.all([find(context, status, order), item && memoryPanel(context)]);
  const texts = await markEach(api, options.q, page.items.map(wordsOf));

  // A list that changes by itself is hard to read and to click, so only an empty one is redrawn
  // automatically.
  if (!page.items.length && !panel) context.stayLive();
  else watchRows(context);
  context.whenShown(() => {
    const list = here({}, null);
    if (list !== shownList) scrollTo(0, 0);
    shownList = list;
    document.getElementById("panel-title")?.focus();
  });
  const { active, merged, superseded } = stats.rows;
  const lead = `${number(active)} active, ${number(merged)} merged, ${number(superseded)} replaced.`;
  const rows = page.items.length
    ? h(
        "ul.rows",
        null,
        page.items.map((row, at) => line(row, texts[at], context)),
      )
    : nothing(context, status);
  return h(
    panel ? "div.memories.open" : "div.memories",
    null,
    pageHead("Memories", lead),
    h(
      "div.toolbar",
      null,
      search(context),
      segments("Status", filters, status, (chosen) => here({ status: chosen, after: null }, null)),
      !options.q && segments("Order", ORDERS, order, (chosen) => here({ order: chosen, after: null }, null)),
    ),
    h(
      "div.split",
      null,
      h(
        "section.card.flush",
        { "aria-label": "List of memories" },
        rows,
        pager("memories", options.after, page, (after) => here({ after })),
      ),
      panel,
    ),
  );
}

async function find({ api, options }, status, order) {
  const paging = { limit: PAGE_ROWS, cursor: cursorOf(options.after) };
  if (!options.q)
    return api.get("memories", { ...paging, status, tag: options.tag, newest_first: order === "newest" });
  const maybeId = !paging.cursor && /^\S{1,200}$/.test(options.q);
  const [page, named] = await Promise.all([
    api.post("search", {
      ...paging,
      query: options.q,
      tags: options.tag ? [options.tag] : null,
      history: status === "all",
    }),
    api.rows(maybeId ? [options.q] : []),
  ]);
  return { ...page, items: [...named, ...page.items.filter((hit) => hit.id !== named[0]?.id)] };
}

function search({ options, here }) {
  const tag = h("input.tag-filter", {
    id: "tag",
    value: options.tag,
    placeholder: "Tag",
    "aria-label": "Only with this tag",
  });
  const onSearch = (q) => go(here({ q, tag: tag.value.trim(), after: null }, null));
  return searchBox("Words or id", options.q, onSearch, tag);
}

const wordsOf = (row) => [row.text, ...(row.wordings ?? []).slice(0, 2)].join(" · Also: ");

function line(row, runs, { item, here }) {
  const attributes = {
    id: `row-${row.id}`,
    href: here({}, row.id),
    "aria-current": row.id === item && "true",
  };
  const notes = [
    row.tags.slice(0, 3).map((tag) => h("span.tag", null, tag)),
    row.merge_count > 0 && h("span.badge.merged", null, counted(row.merge_count, "merge")),
    row.status !== "active" && statusBadge(row),
    when(row.created_at),
  ];
  return h("li", null, h("a", attributes, markedPreview(runs), h("span.notes", null, notes)));
}

function nothing({ options, stats }, status) {
  if (options.q) return empty("search", "No memory matches", h("p", null, "Try fewer words, or other ones."));
  if (options.tag && !options.after) {
    const which = status === "all" ? "" : `${FILTERS[status].toLowerCase()} `;
    return empty("search", `No ${which}memory has this tag`, h("p", null, "A tag must match exactly."));
  }
  if (!stats.rows.total)
    return empty(
      "memories",
      "No memories yet",
      h("p", null, "What your agent stores in this scope will show here."),
    );
  return empty(
    "memories",
    options.after || status === "all" ? "No more memories" : `No ${FILTERS[status].toLowerCase()} memories`,
  );
}
