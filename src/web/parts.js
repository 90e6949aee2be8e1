import { page, textOf, toneOf } from "./data.js";
import { html, tonedText } from "./dom.js";
import { drawCalls, drawSource, drawStack } from "./explain.js";
import { drawOccupancy } from "./occupancy.js";
import { drawTable } from "./table.js";
import { drawVariants } from "./variants.js";

/**
 * @param {PartId[]} ids
 * @returns {Element[]}
 */
export function drawParts(ids) {
  return ids.map((id) => drawPart(page.parts[id]));
}

/** @param {string} text Backticks enclose a command. */
function drawSentence(text) {
  return text
    .split(/`(kernfit [^`]*)`/)
    .map((piece, at) => (at % 2 ? html("code", "command", [piece]) : piece));
}

/** @param {Toned} line */
function drawFactLine(line) {
  const text = textOf(line);
  // A bar marks a quoted line of source.
  return text.startsWith("| ") ? html("code", "quote", [text.slice(2)]) : html("div", "", drawSentence(text));
}

/** @param {Toned[]} texts A label, a value and a remark for each tile. */
function drawTiles(texts) {
  const tiles = html("div", "tiles");
  for (let at = 0; at < texts.length; at += 3) {
    const [label, value, remark] = texts.slice(at, at + 3);
    tiles.append(
      html("div", "tile", [
        tonedText("div", label, "label"),
        tonedText("div", value, "value"),
        tonedText("div", remark, "remark"),
      ]),
    );
  }
  return tiles;
}

/**
 * @param {Part} part
 * @returns {Element}
 */
function drawPart(part) {
  switch (part.kind) {
    case "heading":
      return tonedText("h2", part.text);
    case "paragraph":
      return html("p", toneOf(part.text), drawSentence(textOf(part.text)));
    case "fact":
      return html("div", "fact", [
        tonedText("dt", part.texts[0]),
        html("dd", "", part.texts.slice(1).map(drawFactLine)),
      ]);
    case "facts":
      return html("dl", "facts", drawParts(part.parts));
    case "tiles":
      return drawTiles(part.texts);
    case "card":
      return html("section", "card flow", [
        ...(part.title ? [html("h3", "", [part.title])] : []),
        ...drawParts(part.parts),
      ]);
    case "listing":
      return html(
        "pre",
        "listing",
        part.lines.map((line) => tonedText("div", line)),
      );
    case "table":
      return drawTable(part, drawParts);
    case "occupancy":
      return drawOccupancy(part);
    case "stack":
      return drawStack(part.pieces);
    case "calls":
      return drawCalls(part);
    case "source":
      return drawSource(part);
    case "variants":
      return drawVariants(part.variants);
    case "curve":
      throw new Error("A curve is drawn only as part of a plot");
  }
}
