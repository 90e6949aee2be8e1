import { textOf, toneOf } from "./data.js";

/**
 * A string among the children becomes a text node, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {(Node | string)[]} children
 */
export function html(tag, classes = "", children = []) {
  const node = document.createElement(tag);
  if (classes) node.className = classes;
  for (const child of children) node.append(child);
  return node;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, children = []) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children) node.append(child);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Toned} toned
 */
export function tonedText(tag, toned, classes = "") {
  return html(tag, `${classes} ${toneOf(toned)}`, [textOf(toned)]);
}
