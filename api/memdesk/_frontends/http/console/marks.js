// Marking the words of a search. The server finds them, as it knows stems, typos and Chinese words.
//
// A marked text is a list of runs, `{ text, marked }`.

import { h } from "./dom.js";
import { language } from "./ui.js";

const REQUEST_CHARS = 200_000;
const LEAD_CHARS = 24;
const PREVIEW_CHARS = 400;

function runsOf(characters, spans) {
  const edges = [0, ...spans.flat(), characters.length];
  return edges
    .slice(1)
    .map((end, at) => ({ text: characters.slice(edges[at], end).join(""), marked: at % 2 === 1 }));
}

export const unmarked = (text) => [{ text, marked: false }];
export const hasMarks = (runs) => runs.some((run) => run.marked);

/** Marks several texts in one request. Each gets an equal share of REQUEST_CHARS, and is unmarked past it. */
export async function markEach(api, query, texts) {
  if (!query || !texts.length) return texts.map(unmarked);
  const all = texts.map((text) => Array.from(text));
  const heads = all.map((characters) => characters.slice(0, REQUEST_CHARS / texts.length).join(""));
  const spans = await api.post("matches", { query, texts: heads });
  return all.map((characters, at) => runsOf(characters, spans[at]));
}

/** Marks one text of any length. It is sent in parts, until a part has a match or `goOn` returns false. */
export async function markWhole(api, query, text, goOn) {
  const characters = Array.from(text);
  for (let from = 0; from < characters.length && goOn(from); from += REQUEST_CHARS) {
    const part = characters.slice(from, from + REQUEST_CHARS).join("");
    const [spans] = await api.post("matches", { query, texts: [part] });
    const inWhole = spans.map(([start, end]) => [from + start, from + end]);
    if (spans.length) return runsOf(characters, inWhole);
  }
  return unmarked(text);
}

export const withMarks = (runs) => runs.map(({ text, marked }) => (marked ? h("mark", null, text) : text));

/** A few lines of a marked text. If the first match is far in, they begin shortly before it. */
export function markedPreview([first, ...rest]) {
  const whole = [first, ...rest].map(({ text }) => text).join("");
  const before = Array.from(first.text);
  const wide = language(first.text).lang ? 2 : 1;
  const far = rest.length > 0 && before.length * wide > 2 * LEAD_CHARS;
  const lead = far && before.slice(-LEAD_CHARS / wide).join("");
  const shown = [];
  let room = PREVIEW_CHARS;
  for (const run of [far ? { text: `…${lead.replace(/^\p{sc=Latn}*\s+/u, "")}` } : first, ...rest]) {
    const characters = Array.from(run.text);
    shown.push({ ...run, text: characters.slice(0, room).join("") });
    room -= characters.length;
    if (room < 0) {
      shown.push({ text: "…" });
      break;
    }
  }
  return h("span.text.preview", language(whole), withMarks(shown));
}
