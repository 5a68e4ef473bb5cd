// Where the console is, kept in the hash: #/page/item?scope=...&option=...

import { queryString } from "./api.js";

export function currentRoute() {
  const [, page, item, query] = location.hash.match(/^(?:#\/?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?)?$/s);
  return { page, item: decoded(item), options: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(page, item, options) {
  return `#/${page}${item ? `/${encodeURIComponent(item)}` : ""}?${queryString(options)}`;
}

/** Goes to a link. One to where the console is already draws the page again. */
export function go(href) {
  if (isHere(href)) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = href;
}

/** Changes the address without drawing. Even a rewrite to the same address races with a navigation under way. */
export function rewrite(href) {
  if (!isHere(href)) history.replaceState(null, "", href);
}

export const isHere = (href) => new URL(href, location.href).href === location.href;

function decoded(item) {
  try {
    return item ? decodeURIComponent(item) : null;
  } catch {
    return item; // Typed by hand, with a bare percent sign.
  }
}
