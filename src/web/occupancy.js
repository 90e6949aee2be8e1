// Draws the curves that kernfit computed. No rule of occupancy stands here.
import { grouped, page } from "./data.js";
import { html, svg } from "./dom.js";

const plot = { width: 380, height: 168, left: 38, right: 366, top: 14, bottom: 146 };

/** @typedef {{last: number, percent: number, warps: number}} Step */
/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {string} remark
 * @property {number} first The lowest value that has a meaning.
 * @property {(last: number) => number} tickStep
 * @property {(value: number) => string} tickText
 * @property {string} unit
 * @property {number} [optInAbove]
 */

/** @param {PartId} id */
function stepsOf(id) {
  const curve = page.parts[id];
  /** @type {Step[]} */
  const steps = [];
  for (let at = 0; curve.kind === "curve" && at < curve.steps.length; at += 3) {
    steps.push({ last: curve.steps[at], percent: curve.steps[at + 1], warps: curve.steps[at + 2] });
  }
  return steps;
}

/**
 * @param {Axis} axis
 * @param {Step[]} steps
 * @param {number} point The kernel's own value.
 * @param {number[]} [earlier] Its value and percentage in an older build.
 */
function drawPlot(axis, steps, point, earlier) {
  const last = steps[steps.length - 1].last;
  const x = (/** @type {number} */ value) =>
    plot.left + (Math.min(value, last) / last) * (plot.right - plot.left);
  const y = (/** @type {number} */ percent) => plot.bottom - (percent / 100) * (plot.bottom - plot.top);
  const stepAt = (/** @type {number} */ value) =>
    steps.find((step) => value <= step.last) ?? steps[steps.length - 1];

  const picture = svg("svg", { viewBox: `0 0 ${plot.width} ${plot.height}`, role: "img" });
  for (let percent = 0; percent <= 100; percent += 25) {
    picture.append(
      svg("path", { class: "rule", d: `M${plot.left} ${y(percent)}H${plot.right}` }),
      svg("text", { x: plot.left - 6, y: y(percent) + 3.5, "text-anchor": "end" }, [`${percent}%`]),
    );
  }
  for (let value = 0; value <= last + 1; value += axis.tickStep(last)) {
    const text = axis.tickText(Math.min(value, last));
    picture.append(svg("text", { x: x(value), y: plot.bottom + 16, "text-anchor": "middle" }, [text]));
  }
  if (axis.optInAbove && axis.optInAbove < last) {
    picture.append(
      svg("path", { class: "limit", d: `M${x(axis.optInAbove)} ${plot.top - 12}V${plot.bottom}` }),
      svg("text", { x: x(axis.optInAbove) + 5, y: plot.top - 4 }, ["needs the opt-in"]),
    );
  }
  const line = `M${x(0)} ${y(steps[0].percent)}${steps.map((step) => `V${y(step.percent)}H${x(step.last)}`).join("")}`;
  const cursor = svg("circle", { class: "cursor", r: 3.5, visibility: "hidden" });
  picture.append(
    svg("path", { class: "area", d: `${line}V${plot.bottom}H${plot.left}Z` }),
    svg("path", { class: "curve", d: line }),
    svg("path", { class: "drop", d: `M${x(point)} ${plot.bottom}V${y(stepAt(point).percent)}` }),
    ...(earlier ? [svg("circle", { class: "earlier", r: 7, cx: x(earlier[0]), cy: y(earlier[1]) })] : []),
    svg("circle", { class: "point", r: 5, cx: x(point), cy: y(stepAt(point).percent) }),
    cursor,
  );

  const reading = html("output", "reading");
  /** @param {number} value */
  function read(value) {
    const { percent, warps } = stepAt(value);
    reading.value = `${grouped(value)} ${axis.unit}: ${warps ? `${percent}%, ${warps} warps` : "no launch"}`;
    reading.classList.toggle("own", value === point);
    cursor.setAttribute("visibility", value === point ? "hidden" : "visible");
    cursor.setAttribute("transform", `translate(${x(value)} ${y(percent)})`);
  }
  picture.onpointermove = (event) => {
    const box = picture.getBoundingClientRect();
    const share =
      (((event.clientX - box.left) / box.width) * plot.width - plot.left) / (plot.right - plot.left);
    // The end of a step is the value worth knowing.
    read(stepAt(Math.max(share * last, axis.first)).last);
  };
  picture.onpointerleave = () => read(point);
  read(point);
  picture.ariaLabel = `Occupancy by ${axis.title.toLowerCase()}. ${reading.value}`;
  const caption = html("figcaption", "", [html("b", "", [axis.title]), reading]);
  const remarks = [axis.remark, ...(earlier ? ["○ the old build"] : [])];
  return html("figure", "plot", [caption, picture, ...remarks.map((text) => html("div", "remark", [text]))]);
}

/** @param {OccupancyPart} part */
export function drawOccupancy(part) {
  const blocks = part.best_block ? "each at its best block size" : `with blocks of ${part.points[1]}`;
  /** @type {Axis[]} */
  const axes = [
    {
      title: "Registers",
      remark: `Occupancy by registers, ${blocks}`,
      unit: "a thread",
      first: 1,
      tickStep: () => 32,
      tickText: String,
    },
    {
      title: "Block size",
      remark: "Occupancy by threads in a block",
      unit: "threads",
      first: 1,
      tickStep: () => 128,
      tickText: String,
    },
    {
      title: "Shared memory",
      remark: `Occupancy by shared memory, ${blocks}`,
      unit: "bytes",
      first: 0,
      tickStep: (last) => 2 ** Math.ceil(Math.log2(last / 8)),
      tickText: (bytes) => (bytes ? `${Math.round(bytes / 1024)}K` : "0"),
      optInAbove: part.opt_in_above,
    },
  ];
  return html(
    "div",
    "plots",
    axes.map((axis, index) => {
      const earlier = part.earlier && [part.earlier[index], part.earlier[axes.length]];
      return drawPlot(axis, stepsOf(part.curves[index]), part.points[index], earlier);
    }),
  );
}
