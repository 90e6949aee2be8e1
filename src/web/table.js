// A table to sort and filter. A long one draws only the rows in view.
import { textOf } from "./data.js";
import { html, tonedText } from "./dom.js";
import { sortedRows } from "./query.js";
import { toolbar } from "./toolbar.js";

const rowHeight = 30;
const fewestToFilter = 8;

/**
 * Figures get the room that they need, and names and sentences share the rest.
 * @param {TablePart} table
 */
function columnWidths(table) {
  const widths = table.columns.map(({ title, type }, column) => {
    const longest = table.rows.reduce(
      (most, row) => Math.max(most, textOf(row.cells[column]).length),
      title?.length ?? 0,
    );
    const shrinks = type !== "number" && (longest > 20 || column === 0);
    // Bold words in the proportional font run wider than figures.
    const whole = type === "text" ? Math.ceil(longest * 1.2) : longest;
    const least = shrinks ? Math.min(whole, column === 0 ? 28 : 16) : whole;
    return { least: least + 3, share: shrinks ? Math.min(longest, column === 0 ? 90 : 50) : 0 };
  });
  return {
    template: widths.map(({ least, share }) => `minmax(${least}ch, ${share || 2}fr)`).join(" "),
    least: widths.reduce((sum, { least }) => sum + least, 0),
  };
}

/**
 * @param {string} role
 * @param {HTMLElement} node
 */
function withRole(role, node) {
  node.setAttribute("role", role);
  return node;
}

/**
 * A click on a title sorts, a second reverses, and a third restores the first order.
 * @param {TablePart} table
 * @param {(rows: Row[]) => void} sorted
 */
function titleRow(table, sorted) {
  const titles = table.columns.map(({ title, type }, column) => {
    const button = html("button", "", [title ?? ""]);
    const node = withRole("columnheader", html("div", type, [button]));
    const cycle = type === "number" ? ["descending", "ascending"] : ["ascending", "descending"];
    button.onclick = () => {
      const order = cycle[cycle.indexOf(node.ariaSort ?? "") + 1];
      for (const other of titles) other.ariaSort = other === node ? (order ?? null) : null;
      const direction = order === "ascending" ? 1 : -1;
      sorted(order ? sortedRows(table.rows, column, type === "number", direction) : table.rows);
    };
    return node;
  });
  return withRole("row", html("div", "row titles", titles));
}

/**
 * @param {TablePart} table
 * @param {(ids: PartId[]) => Element[]} drawDetails
 */
export function drawTable(table, drawDetails) {
  const choosable = table.rows.some((row) => row.details);
  const scrolls = table.rows.length > (choosable ? 10 : 60);
  let ordered = table.rows;
  let shown = ordered;
  /** @type {Row | undefined} */
  let chosen;

  const filters = toolbar(table, refresh);
  const details = html("section", "details card flow");
  const body = withRole("rowgroup", html("div", "rows"));
  const titles = titleRow(table, (rows) => {
    ordered = rows;
    refresh();
  });
  const grid = withRole(choosable ? "grid" : "table", html("div", "grid", [titles, body]));
  grid.classList.toggle("scrolls", scrolls);
  grid.classList.toggle("choosable", choosable);
  const widths = columnWidths(table);
  grid.style.cssText = `--columns: ${widths.template}; --least: ${widths.least}ch; --row: ${rowHeight}px`;

  /** @param {Row} row */
  function drawRow(row) {
    const cells = row.cells.map((cell, column) => {
      const node = withRole(
        choosable ? "gridcell" : "cell",
        tonedText("div", cell, table.columns[column].type),
      );
      if (scrolls && textOf(cell).length > 16) node.title = textOf(cell);
      return node;
    });
    const node = withRole("row", html("div", "row", cells));
    if (choosable) {
      node.ariaSelected = String(row === chosen);
      node.onclick = () => row === chosen || choose(row);
    }
    return node;
  }

  function drawRows() {
    const inView = Math.ceil(window.innerHeight / rowHeight);
    const first = scrolls ? Math.max(Math.floor(grid.scrollTop / rowHeight) - inView, 0) : 0;
    if (scrolls)
      body.style.cssText = `height: ${shown.length * rowHeight}px; padding-top: ${first * rowHeight}px`;
    body.replaceChildren(...(scrolls ? shown.slice(first, first + 3 * inView) : shown).map(drawRow));
  }

  /** @param {Row | undefined} row */
  function choose(row) {
    chosen = row;
    details.replaceChildren(...drawDetails(row?.details ?? []));
    drawRows();
  }

  function refresh() {
    shown = filters.keep(ordered);
    grid.scrollTop = 0;
    choose(shown[0]);
  }

  grid.onscroll = () => scrolls && drawRows();
  grid.tabIndex = 0;
  grid.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const place = chosen && step ? shown.indexOf(chosen) + step : -1;
    if (!choosable || !shown[place]) return;
    event.preventDefault();
    const top = place * rowHeight;
    const lowest = top + rowHeight + titles.offsetHeight - grid.clientHeight;
    grid.scrollTop = Math.min(top, Math.max(grid.scrollTop, lowest));
    choose(shown[place]);
  };
  refresh();
  const frame = html("div", "table", table.rows.length < fewestToFilter ? [grid] : [filters.node, grid]);
  if (table.legend) frame.append(html("div", "legend remark", [table.legend]));
  return html("div", "flow", [frame, details]);
}
