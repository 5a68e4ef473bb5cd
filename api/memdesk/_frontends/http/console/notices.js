// Notices that stay above the page while they apply, such as that the server is slow or the page out of date.

import { fill, h } from "./dom.js";

const notices = new Map();

/** Shows a notice, replacing any with the same name. With no content, it removes that notice. */
export function notice(name, ...content) {
  const bar = document.getElementById("notices");
  if (content.length) notices.set(name, h(`p.notice.${name}`, null, content));
  else if (!notices.delete(name)) return;
  fill(bar, [...notices.values()]);
  // Reopening the popover puts it above any dialog that has opened since.
  bar.togglePopover(false);
  bar.togglePopover(notices.size > 0);
}
