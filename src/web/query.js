// Which rows a table shows, and in which order. Each distinct text is examined once, however many rows have it.
import { page, textIndex, textOf } from "./data.js";

/** @type {Record<string, number>} */
const units = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };
const collator = new Intl.Collator("en", { numeric: true });
/** @type {string[] | undefined} */
let lowercaseTexts;

/**
 * The figure in a cell such as "<=1,024", "1.5 ms" or "24 -> 32", which counts as 32. NaN where it has none.
 * @param {string} text
 */
function figureIn(text) {
  const found = /(-?\d[\d,]*(?:\.\d+)?) ?([a-zµ]*)/i.exec(text.split("->").pop() ?? "");
  return found ? Number(found[1].replaceAll(",", "")) * (units[found[2]] ?? 1) : Number.NaN;
}

/**
 * Cells without a figure come last in either direction, since unknown is not 0.
 * @param {Row[]} rows
 * @param {number} column
 * @param {boolean} numeric
 * @param {number} direction 1 or -1.
 */
export function sortedRows(rows, column, numeric, direction) {
  const distinct = [...new Set(rows.map((row) => row.cells[column]))];
  if (!numeric) distinct.sort((a, b) => collator.compare(textOf(a), textOf(b)));
  const keys = new Map(distinct.map((cell, place) => [cell, numeric ? figureIn(textOf(cell)) : place]));
  return rows
    .map((row) => {
      const key = direction * (keys.get(row.cells[column]) ?? 0);
      return { row, key: Number.isNaN(key) ? Number.MAX_VALUE : key };
    })
    .sort((a, b) => a.key - b.key)
    .map(({ row }) => row);
}

/**
 * The rows that hold every word of the query.
 * @param {Row[]} rows
 * @param {string} query
 */
export function matchingRows(rows, query) {
  let kept = rows;
  for (const word of query.toLowerCase().match(/\S+/g) ?? []) {
    lowercaseTexts ??= page.texts.map((text) => text.toLowerCase());
    const holds = lowercaseTexts.map((text) => text.includes(word));
    const matches = (/** @type {Toned} */ toned) => holds[textIndex(toned)];
    kept = kept.filter((row) => row.cells.some(matches) || row.keywords?.some(matches));
  }
  return kept;
}
