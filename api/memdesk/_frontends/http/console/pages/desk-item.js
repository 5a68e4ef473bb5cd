// One item of a desk, read in a dialog. Reading it leaves the desk as it is.

import { path } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { number } from "../format.js";
import { markWhole, withMarks } from "../marks.js";
import { rewrite } from "../route.js";
import { failure, fullText, language, loading, modal, when } from "../ui.js";
import { KINDS } from "../words.js";

/** `item` is missing if the address names one that is not among those listed. */
export async function openItem({ api, options: { ref, q }, here, signal }, base, item) {
  const about =
    item &&
    h(
      "p.hint",
      null,
      `${ref} · ${item.pinned ? "System prompt" : KINDS[item.kind]}`,
      item.evicted_at && [" · evicted ", when(item.evicted_at)],
    );
  const body = h("div.original", { tabindex: 0, role: "document" }, loading());
  const dialog = modal(item?.label || ref, about, body);
  dialog.classList.add("wide");
  dialog.addEventListener("close", () => signal.aborted || rewrite(here({ ref: null })));
  try {
    const { text } = await api.get(base + path`/items/${ref}`);
    fill(body, fullText(text));
    const runs = q ? await markWhole(api, q, text, () => dialog.open) : [];
    if (runs.length > 1) showMatches(fill(body, h("div.text", language(text), withMarks(runs))));
  } catch (error) {
    fill(body, failure(error));
  }
}

/** Brings the first match into sight, with buttons to go through the others. */
function showMatches(body) {
  const marks = [...body.querySelectorAll("mark")];
  const place = h("span", { role: "status" });
  let current = 0;
  function move(by) {
    marks[current].classList.remove("current");
    current = (current + by + marks.length) % marks.length;
    marks[current].classList.add("current");
    marks[current].scrollIntoView({ block: "center" });
    fill(place, `Match ${number(current + 1)} of ${number(marks.length)}`);
  }
  const step = (by, symbol, label) =>
    h("button.quiet", { onclick: () => move(by), "aria-label": label }, icon(symbol));
  if (marks.length > 1)
    body.after(
      h("div.steps", null, step(-1, "back", "Previous match"), place, step(1, "next", "Next match")),
    );
  move(0);
}
