// Signs in, draws the frame, and shows the page that the address names.
//
// A page is an async function from a context to elements. It is run again whenever the address or
// the data changes, and the old page stays until the new one is ready.
//
// The store is polled. At each poll, a page that called `stayLive` is redrawn, unless it is in use.
// Otherwise, if the page gave `watch` a test and that says it is out of date, a notice offers a refresh.

import { request, scoped } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { clock, number } from "./format.js";
import { inUse, startPolling } from "./fresh.js";
import { brand, login } from "./login.js";
import { notice } from "./notices.js";
import { ask } from "./pages/ask.js";
import { conversations } from "./pages/conversations.js";
import { desks } from "./pages/desks.js";
import { memories } from "./pages/memories.js";
import { overview } from "./pages/overview.js";
import { proposals } from "./pages/proposals.js";
import { currentRoute, go, isHere, link, rewrite } from "./route.js";
import { firstScope, forgetScope, pickScope, rememberScope } from "./scopes.js";
import { dropEveryToken, storedToken } from "./token.js";
import { failure, language, loading } from "./ui.js";

const PAGES = {
  overview: { title: "Overview", draw: overview },
  ask: { title: "Ask", draw: ask },
  memories: { title: "Memories", draw: memories },
  conversations: { title: "Conversations", draw: conversations },
  proposals: { title: "Proposals", draw: proposals },
  desks: { title: "Desks", draw: desks },
};

const app = document.getElementById("app");
const side = h("header.side");
const main = h("main", { tabindex: -1 });
let me = null;
let visit = new AbortController();
let place = null;

function leave(next = new AbortController()) {
  visit.abort();
  visit = next;
  notice("changed");
  notice("stale");
  return visit.signal;
}

const closeDialogs = () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close());

function signOut(why) {
  leave();
  closeDialogs();
  forgetScope();
  me = place = null;
  dispatchEvent(new Event("memdesk:signed-out"));
  fill(main);
  fill(app, login(show, why));
  document.title = "Sign in · memdesk";
  document.getElementById("token").focus();
}

function drawSide(page, scope, stats) {
  const tabs = Object.entries(PAGES).map(([name, { title }]) => {
    const attributes = {
      id: `to-${name}`,
      href: link(name, null, { scope }),
      "aria-current": name === page && "page",
    };
    const waiting =
      name === "proposals" && stats?.proposals > 0 && h("span.count", null, number(stats.proposals));
    return h("a", attributes, icon(name), title, waiting);
  });
  const onclick = () => pickScope(scope, (chosen) => link(page, null, { scope: chosen }));
  const onSignOut = () => {
    rewrite(location.pathname);
    dropEveryToken();
    signOut();
  };
  fill(
    side,
    brand(),
    h(
      "button.scope",
      { id: "scope", onclick, "aria-haspopup": "dialog" },
      h("span", null, h("small", null, "Scope "), h("b", language(scope), scope)),
      icon("choose"),
    ),
    h("nav", { "aria-label": "Pages" }, tabs),
    h(
      "div.account",
      null,
      h("span", null, h("b", null, me.grant.name), me.grant.read_only && h("span.badge", null, "Read only")),
      h("a", { href: "docs", target: "_blank" }, "API reference"),
      h("button.link", { id: "sign-out", onclick: onSignOut }, "Sign out"),
    ),
  );
}

/** Runs `change`, and leaves the focus on the element with the same id if there still is one. */
function keepingFocus(change) {
  const before = document.activeElement;
  change();
  if (before.isConnected) return;
  (document.getElementById(before.id) ?? main).focus({ preventScroll: true });
}

async function show() {
  if (!storedToken()) return signOut();
  const signal = leave();
  const route = currentRoute();
  const page = Object.hasOwn(PAGES, route.page) ? route.page : "overview";
  let { scope } = route.options;
  try {
    if (!me) fill(app, h("main.login", null, loading()));
    me ??= await request("GET", "me");
    scope ||= await firstScope(me.grant);
  } catch (error) {
    if (signal.aborted) return null;
    startPolling(signal, show);
    return fill(app, h("main.login", null, failure(error, show)));
  }
  if (signal.aborted) return null;
  if (!route.options.scope) rewrite(link(page, route.item, { ...route.options, scope }));
  rememberScope(scope);
  document.title = `${PAGES[page].title} · ${scope} · memdesk`;

  const arrived = place !== `${page}\n${scope}`;
  place = `${page}\n${scope}`;
  if (!main.isConnected) fill(app, h("div.frame", null, side, main));
  if (arrived) {
    keepingFocus(() => drawSide(page, scope));
    fill(main, loading());
    scrollTo(0, 0);
  }
  main.setAttribute("aria-busy", "true");

  const view = { page, route, scope };
  const drawing = await draw(view, signal).catch(failed);
  if (signal.aborted) return null;
  put(view, drawing);
  if (arrived) main.querySelector("h1")?.focus({ preventScroll: true });
  drawing.afterwards.forEach((callback) => callback());
  return keepFresh(view, drawing, signal);
}

async function draw({ page, route, scope }, signal) {
  const api = scoped(scope);
  const drawing = { stats: await api.get("stats"), afterwards: [], at: new Date() };
  drawing.content = await PAGES[page].draw({
    ...route,
    api,
    me,
    scope,
    stats: drawing.stats,
    signal, // Aborted when this drawing is out of date.
    canWrite: !me.grant.read_only,
    refresh: show,
    stayLive: () => (drawing.live = true),
    watch: (isOutOfDate) => (drawing.isOutOfDate = isOutOfDate),
    whenShown: (callback) => drawing.afterwards.push(callback),
    to: (name, item, options) => link(name, item, { scope, ...options }),
    here: (changes, item = route.item) => link(page, item, { scope, ...route.options, ...changes }),
  });
  return drawing;
}

const failed = (error) => ({ error, content: failure(error, show), afterwards: [] });

function put({ page, scope }, { stats, content }) {
  keepingFocus(() => {
    drawSide(page, scope, stats);
    fill(main, content).removeAttribute("aria-busy");
  });
}

/**
 * Polls the store and keeps the page current. If a poll fails, the page stays as it is with a notice, and
 * polling goes on.
 */
function keepFresh(view, drawing, signal) {
  if (drawing.error) {
    const mayPass = drawing.error.status === 0 || drawing.error.status >= 500;
    if (mayPass) startPolling(signal, show);
    return;
  }
  let known = drawing.stats;

  async function redraw() {
    const next = new AbortController();
    const fresh = await draw(view, next.signal);
    if (signal.aborted || inUse()) return;
    leave(next);
    put(view, fresh);
    fresh.afterwards.forEach((callback) => callback());
    keepFresh(view, fresh, next.signal);
  }

  async function compare() {
    const stats = await scoped(view.scope).get("stats");
    const outOfDate = await drawing.isOutOfDate?.(stats);
    if (signal.aborted) return;
    if (stats.proposals !== known.proposals) keepingFocus(() => drawSide(view.page, view.scope, stats));
    known = stats;
    if (outOfDate)
      notice("changed", "This page is out of date.", h("button.link", { onclick: show }, "Refresh"));
  }

  startPolling(signal, async () => {
    try {
      await (drawing.live && !inUse() ? redraw() : compare());
      if (!signal.aborted) notice("stale");
    } catch (error) {
      if (!signal.aborted)
        notice("stale", `${error.message} This page is as it was at ${clock(drawing.at)}.`);
    }
  });
}

addEventListener("hashchange", () => {
  closeDialogs();
  show();
});
// The browser ignores a link to the current address, so the page is redrawn here.
addEventListener("click", (event) => {
  const href = event.target.closest?.("a[href^='#/']")?.href;
  const plain = !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey);
  if (href && plain && isHere(href)) go(href);
});
addEventListener("memdesk:refused", () => signOut("The token is no longer accepted. Sign in again."));
for (const event of ["storage", "pageshow"])
  addEventListener(event, () => me && !storedToken() && signOut("This sign-in was ended in another tab."));
show();
