// Choosing a scope. There may be one for each of many users, so this is a search and not a menu.

import { request } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { number } from "./format.js";
import { failure, language, loading, modal } from "./ui.js";

const KEY = "memdesk.scope";
const FETCHED = 1000;
const SHOWN = 50;

export const rememberScope = (scope) => sessionStorage.setItem(KEY, scope);
export const forgetScope = () => sessionStorage.removeItem(KEY);

/** The scope to show when the address names none. */
export async function firstScope(grant) {
  const last = sessionStorage.getItem(KEY);
  if (last && (grant.scopes?.includes(last) ?? true)) return last;
  const { items } = await request("GET", "scopes", { query: { limit: FETCHED } });
  return items.includes("default") ? "default" : (items[0] ?? "default");
}

export async function pickScope(current, linkTo) {
  const input = h("input", { type: "search", placeholder: "Find a scope", "aria-label": "Find a scope" });
  const results = h("div", null, loading());
  const onsubmit = (event) => {
    event.preventDefault();
    results.querySelector("a")?.click();
  };
  const dialog = modal("Choose a scope", h("form", { onsubmit }, input), results);
  input.focus();
  let page;
  try {
    page = await request("GET", "scopes", { query: { limit: FETCHED } });
  } catch (error) {
    return fill(results, failure(error));
  }
  const choice = (scope) => {
    const name = h("span.text", language(scope), scope);
    const attributes = { href: linkTo(scope), onclick: () => dialog.close() };
    return h("li", null, h("a", attributes, name, scope === current && icon("check")));
  };
  const show = () => {
    const typed = input.value;
    const found = page.items.filter(
      (scope) => scope !== typed && scope.toLowerCase().includes(typed.toLowerCase()),
    );
    if (page.items.includes(typed) || (typed && page.next_cursor)) found.unshift(typed);
    const notes = [
      !found.length && (typed ? "No scope matches." : "No scope has been written to yet."),
      found.length > SHOWN && `${number(found.length - SHOWN)} more. Type to narrow the list.`,
      page.next_cursor && `Only the first ${number(FETCHED)} are searched. For another, type its whole name.`,
    ];
    const hints = notes.filter(Boolean).map((note) => h("p.hint", null, note));
    return fill(results, h("ul.choices", null, found.slice(0, SHOWN).map(choice)), hints);
  };
  input.addEventListener("input", show);
  return show();
}
