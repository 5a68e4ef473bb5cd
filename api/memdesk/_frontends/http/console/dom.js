// Building elements. A string only ever becomes a text node, so nothing stored can become markup.

function build(element, classes, attributes, children) {
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces an element's children. Lists are flattened, and false, null and undefined are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** `h("a.button.quiet", { href, onclick }, "Text")` */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, attributes, children);
}

export function svg(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, attributes, children);
}

const ICONS = {
  overview: "M4 16v-5M10 16V4M16 16V8",
  memories: "M10 3l7 3.5-7 3.5-7-3.5zM3 10l7 3.5 7-3.5M3 13.5L10 17l7-3.5",
  proposals: "M3 5h2c4 0 3 5 7 5h5M3 15h2c4 0 3-5 7-5M14.5 7.5L17 10l-2.5 2.5",
  desks:
    "M4.5 4h11A1.5 1.5 0 0 1 17 5.5v9a1.5 1.5 0 0 1-1.5 1.5h-11A1.5 1.5 0 0 1 3 14.5v-9A1.5 1.5 0 0 1 4.5 4zM8 4v12",
  ask: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM8 8.2a2 2 0 1 1 3 1.7c-.7.4-1 .7-1 1.3M10 13.6v.01",
  conversations:
    "M4.5 4h11A1.5 1.5 0 0 1 17 5.5v7a1.5 1.5 0 0 1-1.5 1.5H9l-3.5 3v-3h-1A1.5 1.5 0 0 1 3 12.5v-7A1.5 1.5 0 0 1 4.5 4z",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM13 13l4 4",
  choose: "M7 8l3-3 3 3M7 12l3 3 3-3",
  back: "M12 5l-5 5 5 5",
  next: "M8 5l5 5-5 5",
  close: "M5 5l10 10M15 5L5 15",
  out: "M7 13l7-7M8 6h6v6",
  check: "M4 10.5l4 4 8-9",
  alert: "M10 3l7.5 13h-15zM10 8.5v3M10 13.75v.01",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}
