// The pictures of one kernel: its stack, its calls and its source.
import { grouped } from "./data.js";
import { html } from "./dom.js";

/** @param {StackPiece} piece */
function drawPiece(piece) {
  const bytes = `${piece.estimated ? "~" : ""}${grouped(piece.bytes)} bytes`;
  const node = html("div", `piece topic-${piece.topic}`, [
    html("b", "", [piece.name]),
    html("span", "", [bytes]),
  ]);
  node.style.flexGrow = String(piece.bytes);
  node.title = `${piece.name}, ${bytes}: ${piece.reason}`;
  return node;
}

/**
 * Each frame is as wide as its bytes, and holds its parts.
 * @param {StackPiece[]} pieces
 */
export function drawStack(pieces) {
  const frames = [...new Set(pieces.map((piece) => piece.frame))].map((name) => {
    const own = pieces.filter((piece) => piece.frame === name);
    const label = html("div", "holder", [name ?? ""]);
    label.title = `The frame of ${name}`;
    const frame = html("div", "frame", [html("div", "pieces", own.map(drawPiece)), label]);
    frame.style.flexGrow = String(own.reduce((sum, piece) => sum + piece.bytes, 0));
    return frame;
  });
  return html("div", "stack", frames);
}

/**
 * @param {string} topic
 * @param {string} text
 */
const badge = (topic, text) => html("span", `badge topic-${topic}`, [text]);

/** @param {CallNode} call */
function drawCall(call) {
  const figures = [call.registers && `${call.registers} registers`, call.frame && `${call.frame}-byte frame`];
  const remarks = [figures.filter(Boolean).join(", "), call.why, call.inlined && `inlines ${call.inlined}`];
  const node = html("div", "call", [
    html("b", "", [call.name]),
    ...remarks.flatMap((text) => (text ? [html("div", "remark", [text])] : [])),
    html("div", "badges", [
      ...(call.sets_registers ? [badge("registers", "sets the registers")] : []),
      ...(call.on_stack_path ? [badge("variable", "deepest stack")] : []),
      ...(call.spills ? [badge("spill", "spills")] : []),
    ]),
  ]);
  node.title = call.signature;
  node.classList.toggle("leaf-only", call.leaf_only);
  return node;
}

/** @param {CallsPart} part */
export function drawCalls(part) {
  const tree = html("ul", "tree");
  const lists = [tree];
  for (const call of part.nodes) {
    lists[call.depth + 1] = html("ul");
    lists[call.depth].append(
      html("li", call.on_register_path ? "blamed" : "", [drawCall(call), lists[call.depth + 1]]),
    );
  }
  const rest = part.left_out
    ? [html("p", "faint", [`${grouped(part.left_out)} more are in the table.`])]
    : [];
  return html("div", "flow", [tree, ...rest]);
}

/** @param {SourcePart} part */
export function drawSource(part) {
  const lines = part.lines.map(({ number, text, notes }, index) => {
    const line = html("div", notes.length ? `line noted topic-${notes[0].topic}` : "line", [
      html("span", "line-number", [String(number)]),
      html("code", "", [text ?? ""]),
      html(
        "span",
        "badges",
        notes.map((note) => badge(note.topic, note.text)),
      ),
    ]);
    line.classList.toggle("after-gap", index > 0 && part.lines[index - 1].number !== number - 1);
    return line;
  });
  return html("div", "source", [html("div", "file", [part.file]), ...lines]);
}
