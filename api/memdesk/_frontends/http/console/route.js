// The console's current location, which is kept in the hash: #/page/item?scope=...&option=...

import { queryString } from "./api.js";

export function currentRoute() {
  const [, page, item, query] = location.hash.match(/^(?:#\/?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?)?$/s);
  return { page, item: decoded(item), options: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(page, item, options) {
  return `#/${page}${item ? `/${encodeURIComponent(item)}` : ""}?${queryString(options)}`;
}

/** Goes to a link. A link to the current address redraws the page. */
export function go(href) {
  if (isHere(href)) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = href;
}

/**
 * Changes the address without redrawing. It skips an unchanged address, because even that rewrite would race
 * with a navigation that is under way.
 */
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
