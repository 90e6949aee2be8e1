import { grouped, textOf, toneOf } from "./data.js";
import { html } from "./dom.js";
import { matchingRows } from "./query.js";

const mostChoices = 24;

/** @typedef {{node: HTMLElement, keep: (rows: Row[]) => Row[]}} Filter */

/**
 * @param {() => void} changed
 * @returns {Filter}
 */
function searchBox(changed) {
  const node = html("input");
  Object.assign(node, { type: "search", placeholder: "Filter", ariaLabel: "Filter", oninput: changed });
  return { node, keep: (rows) => matchingRows(rows, node.value) };
}

/**
 * A menu for each column of text that has a few values, each of them short and in several rows.
 * @param {TablePart} table
 * @param {() => void} changed
 * @returns {Filter[]}
 */
function columnMenus(table, changed) {
  return table.columns.flatMap(({ title, type }, column) => {
    if (type !== "text") return [];
    const values = [...new Set(table.rows.map((row) => textOf(row.cells[column])))].filter(Boolean);
    if (values.length < 2 || values.length > Math.min(mostChoices, table.rows.length / 2)) return [];
    if (values.some((value) => value.length > 32)) return [];
    values.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    const options = [new Option(`any ${title}`, ""), ...values.map((value) => new Option(value, value))];
    const node = Object.assign(html("select", "", options), { ariaLabel: title, onchange: changed });
    const keep = (/** @type {Row[]} */ rows) =>
      node.value ? rows.filter((row) => textOf(row.cells[column]) === node.value) : rows;
    return [{ node, keep }];
  });
}

/**
 * @param {TablePart} table
 * @param {() => void} changed
 * @returns {Filter[]}
 */
function tagButtons(table, changed) {
  /** @type {Map<Toned, number>} */
  const counts = new Map();
  for (const row of table.rows) {
    for (const tag of row.tags ?? []) counts.set(tag, (counts.get(tag) ?? 0) + 1);
  }
  return [...counts].map(([tag, count]) => {
    const node = html("button", `tag ${toneOf(tag)}`, [html("b", "", [grouped(count)]), ` ${textOf(tag)}`]);
    node.ariaPressed = "false";
    node.onclick = () => {
      node.ariaPressed = String(node.ariaPressed === "false");
      changed();
    };
    return {
      node,
      keep: (rows) => (node.ariaPressed === "true" ? rows.filter((row) => row.tags?.includes(tag)) : rows),
    };
  });
}

/**
 * @param {TablePart} table
 * @param {() => void} changed
 * @returns {Filter}
 */
export function toolbar(table, changed) {
  const filters = [searchBox(changed), ...columnMenus(table, changed), ...tagButtons(table, changed)];
  const count = html("output", "count");
  return {
    node: html("div", "toolbar", [...filters.map((filter) => filter.node), count]),
    keep(rows) {
      const kept = filters.reduce((left, filter) => filter.keep(left), rows);
      count.value = `${kept.length === rows.length ? "" : `${grouped(kept.length)} of `}${grouped(rows.length)} rows`;
      return kept;
    },
  };
}
