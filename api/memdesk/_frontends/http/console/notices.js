// What is said above the page for as long as it holds: that the server is slow, or the page out of date.

import { fill, h } from "./dom.js";

const notices = new Map();

/** Shows a notice in place of the last of that name. With no content, it only takes that one away. */
export function notice(name, ...content) {
  const bar = document.getElementById("notices");
  if (content.length) notices.set(name, h(`p.notice.${name}`, null, content));
  else if (!notices.delete(name)) return;
  fill(bar, [...notices.values()]);
  // Shown anew, it comes above a dialog that has opened since.
  bar.togglePopover(false);
  bar.togglePopover(notices.size > 0);
}
