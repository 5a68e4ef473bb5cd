// The differences between two texts: by word, and for Chinese and Japanese by character.

const CJK = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}`;
const EMOJI = String.raw`\p{RI}\p{RI}|\p{ExtPict}(?:\p{EMod}|\p{M}|\u200d\p{ExtPict})*`;
const LETTER = String.raw`(?:(?![${CJK}])[\p{L}\p{N}\p{M}])`;
const TOKEN = new RegExp(String.raw`${LETTER}+(?:['’]${LETTER}+)*|\s+|${EMOJI}|[^]\p{M}*`, "gu");
const MOST_CELLS = 4_000_000;

/** For each text, its runs as `{ text, changed }`. Joined, they are that text exactly. */
export function diff(first, second) {
  const [a, b] = [first, second].map((text) => text.match(TOKEN) ?? []);
  const [keptA, keptB] = common(a, b);
  return [runs(a, keptA), runs(b, keptB)];
}

/**
 * Flags the tokens of a longest common subsequence. If that would take too long, it flags only the common
 * prefix and suffix.
 */
function common(a, b) {
  const [keptA, keptB] = [a, b].map((tokens) => new Uint8Array(tokens.length));
  let [start, endA, endB] = [0, a.length, b.length];
  for (; start < endA && start < endB && a[start] === b[start]; start++) keptA[start] = keptB[start] = 1;
  while (endA > start && endB > start && a[endA - 1] === b[endB - 1]) keptA[--endA] = keptB[--endB] = 1;

  const [rows, columns] = [endA - start, endB - start];
  if (rows * columns > MOST_CELLS) return [keptA, keptB];
  const best = new Uint16Array((rows + 1) * (columns + 1));
  const at = (i, j) => i * (columns + 1) + j;
  // A word counts for more than a space, or the spaces would line up in place of the words.
  const worth = (i, j) => (a[start + i] !== b[start + j] ? 0 : a[start + i].trim() ? 8 : 1);
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      best[at(i, j)] = Math.max(best[at(i + 1, j)], best[at(i, j + 1)], best[at(i + 1, j + 1)] + worth(i, j));
    }
  }
  for (let i = 0, j = 0; i < rows && j < columns;) {
    if (worth(i, j) && best[at(i, j)] === best[at(i + 1, j + 1)] + worth(i, j)) {
      keptA[start + i++] = keptB[start + j++] = 1;
    } else if (best[at(i + 1, j)] >= best[at(i, j + 1)]) i++;
    else j++;
  }
  return [keptA, keptB];
}

function runs(tokens, kept) {
  const found = [];
  tokens.forEach((text, at) => {
    const bridge = text === " " && kept[at - 1] === 0 && kept[at + 1] === 0;
    const changed = bridge || !kept[at];
    if (found.at(-1)?.changed === changed) found.at(-1).text += text;
    else found.push({ text, changed });
  });
  return found;
}
