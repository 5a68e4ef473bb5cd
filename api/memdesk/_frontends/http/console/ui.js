// The parts that pages share.

import { fill, h, icon } from "./dom.js";
import { ago, moment, number } from "./format.js";
import { errorInWords } from "./outcome.js";

const PREVIEW_CHARS = 400;
const QUOTE_CHARS = 80;
const LONG_CHARS = 20_000;
const TOAST_MS = 6000;

/** Attributes for a user's text. Without a language, a browser may draw Chinese with Japanese shapes. */
export function language(text) {
  const chinese = /\p{sc=Han}/u.test(text) && !/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text);
  return { dir: "auto", lang: chinese ? "zh" : null };
}

const cut = (text, length) => text.slice(0, length).replace(/[\ud800-\udbff]$/, "");

function shortened(selector, text, length) {
  const shown = text.length > length ? `${cut(text, length)}…` : text;
  return h(selector, language(shown), shown);
}

/** A few lines of a user's text. */
export const preview = (text) => shortened("span.text.preview", text, PREVIEW_CHARS);

/** The start of a user's text, to quote within a sentence. */
export const quote = (text) => shortened("q.text", text, QUOTE_CHARS);

/** A user's whole text. A very long one is cut, with a button that shows the rest. */
export function fullText(text) {
  const element = h("div.text", language(cut(text, LONG_CHARS)), cut(text, LONG_CHARS));
  if (text.length > LONG_CHARS) {
    const label = `Show all ${number(text.length)} characters`;
    element.append("… ", h("button.link", { onclick: () => fill(element, text) }, label));
  }
  return element;
}

export const when = (time) => h("time", { datetime: time, title: moment(time) }, ago(time));

export function pageHead(title, lead, ...tools) {
  const words = h("div", null, h("h1", { tabindex: -1, ...language(title) }, title), h("p", null, lead));
  return h("header.page-head", null, words, tools);
}

export function card(title, ...children) {
  return h("section.card", { "aria-label": title }, h("h2", null, title), children);
}

export function empty(symbol, title, ...more) {
  return h("div.empty", null, icon(symbol), h("h2", null, title), more);
}

export function failure(error, retry) {
  const title = { 403: "This token cannot see that", 404: "Not found" }[error.status];
  const again = !title && retry && h("button", { onclick: retry }, "Try again");
  const element = empty("alert", title ?? "This could not be loaded", h("p", null, error.message), again);
  element.setAttribute("role", "alert");
  return element;
}

export const loading = () =>
  h("div.skeleton", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));

/** Names and values. A pair that is false is left out. */
export function facts(...pairs) {
  const rows = pairs.filter(Boolean).map(([name, value]) => [h("dt", null, name), h("dd", null, value)]);
  return h(
    "dl.facts",
    null,
    rows.map((row) => h("div", null, row)),
  );
}

/** `choices` maps values to labels. */
export function segments(label, choices, chosen, linkTo) {
  const links = Object.entries(choices).map(([value, text]) =>
    h("a", { href: linkTo(value), "aria-current": value === chosen && "true", id: `choose-${value}` }, text),
  );
  return h("nav.segments", { "aria-label": label }, links);
}

export function searchBox(label, value, onSearch, ...more) {
  const input = h("input", { type: "search", id: "search", value, placeholder: label, "aria-label": label });
  const onsubmit = (event) => {
    event.preventDefault();
    onSearch(input.value.trim());
  };
  // The browser's own clear button empties the field without submitting.
  input.addEventListener("search", () => value && !input.value && onSearch(""));
  const submit = h("button", { id: "search-now" }, "Search");
  return h("form.search", { role: "search", onsubmit }, h("div", null, icon("search"), input), more, submit);
}

/**
 * The current page's cursor. Cursors only go forward, so to allow going back the address keeps a `trail` of
 * all those used so far, joined by commas.
 */
export const cursorOf = (trail) => trail?.split(",").at(-1);

export function pager(name, trail, page, linkTo) {
  const passed = trail ? trail.split(",") : [];
  if (!passed.length && !page.next_cursor) return null;
  const step = (id, cursors, ...label) =>
    cursors
      ? h("a.button.quiet", { href: linkTo(cursors.join(",")), id: `${name}-${id}` }, label)
      : h("button.quiet", { disabled: true }, label);
  return h(
    "nav.pager",
    { "aria-label": `Pages of ${name}` },
    step("previous", passed.length && passed.slice(0, -1), icon("back"), "Previous"),
    h("span", null, `Page ${passed.length + 1}`),
    step("next", page.next_cursor && [...passed, page.next_cursor], "Next", icon("next")),
  );
}

/** A button that replaces itself with the items that `load` returns. */
export function more(label, load) {
  const item = h("li.more");
  const onclick = async ({ currentTarget: button }) => {
    button.disabled = true;
    try {
      const items = (await load()).filter(Boolean);
      item.replaceWith(...items);
      items[0]?.querySelector("a")?.focus();
    } catch (error) {
      toast(errorInWords(error), "bad");
      button.disabled = false;
    }
  };
  return fill(item, h("button.link", { onclick }, label));
}

const clearToast = () => fill(document.getElementById("toasts"));
let toastAddress = null;

/**
 * Shows a brief message about one action, which the next click or key press removes. `message` is a text, or
 * a list of texts and elements.
 */
export function toast(message, tone = "good") {
  const words = h("span", null, message);
  const element = h(`div.toast.${tone}`, null, icon(tone === "good" ? "check" : "alert"), words);
  fill(document.getElementById("toasts"), element);
  toastAddress = location.hash;
  setTimeout(() => element.remove(), tone === "good" ? TOAST_MS : 2 * TOAST_MS);
}

addEventListener("click", (event) => event.detail > 1 || clearToast(), true);
addEventListener("keydown", (event) => event.repeat || clearToast(), true);
addEventListener("hashchange", () => location.hash === toastAddress || clearToast());

export function modal(title, ...children) {
  const dialog = h("dialog", { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() });
  const close = h("button.quiet", { "aria-label": "Close", onclick: () => dialog.close() }, icon("close"));
  const heading = h("h2", { id: "dialog-title", ...language(title) }, title);
  document.querySelector("dialog:not([open])")?.remove();
  document.body.append(fill(dialog, h("header", null, heading, close), children));
  ignoreOpeningClicks(dialog);
  dialog.showModal();
  return dialog;
}

/** Stops the second click of a double click that opened a dialog from pressing something in it. */
function ignoreOpeningClicks(dialog) {
  let opening = true;
  const ignore = (event) => {
    opening &&= event.detail > 1;
    if (!opening) return;
    event.preventDefault();
    event.stopPropagation();
  };
  for (const name of ["mousedown", "click"]) dialog.addEventListener(name, ignore, true);
}

/**
 * Asks before `act`, and hands its result to `after`. If it fails the dialog stays, with the error and
 * whatever was typed. `body` may be an async function: the dialog opens at once, and waits for it.
 */
export async function confirm({ title, body, verb, danger, act, after }) {
  const asked = h("div.asked", null, loading());
  const problem = h("p.problem", { role: "alert" });
  const submit = h(`button.${danger ? "danger" : "primary"}`, { disabled: true }, verb);
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const onsubmit = async (event) => {
    event.preventDefault();
    // Cancel is disabled too, because closing the dialog would not stop the change.
    submit.disabled = cancel.disabled = true;
    fill(problem);
    try {
      const result = await act();
      dialog.close();
      after?.(result);
    } catch (error) {
      if (dialog.open) fill(problem, errorInWords(error));
      else toast(errorInWords(error), "bad");
      submit.disabled = cancel.disabled = false;
    }
  };
  const dialog = modal(title, h("form", { onsubmit }, asked, problem, h("footer", null, cancel, submit)));
  cancel.focus();
  try {
    fill(asked, typeof body === "function" ? await body() : body);
    submit.disabled = false;
    asked.querySelector("textarea")?.focus();
  } catch (error) {
    asked.remove();
    fill(problem, errorInWords(error));
  }
}
