// The variants of one kernel by time: the fastest by name, and all of them against their registers.
import { html, svg } from "./dom.js";

const scatter = { width: 460, height: 250, left: 54, right: 448, top: 10, bottom: 228 };
const mostRanked = 8;

/**
 * Round values that enclose a range, in about four steps.
 * @param {number} low
 * @param {number} high
 * @param {number} leastStep
 */
function ticksAround(low, high, leastStep) {
  const rough = Math.max((high - low) / 4, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.max(Math.ceil(low / step) - 1, 0);
  return Array.from({ length: Math.floor(high / step) + 2 - first }, (_, at) => (first + at) * step);
}

/** @param {number} nanoseconds */
function timeTick(nanoseconds) {
  const unit = Math.min(Math.floor(Math.log10(Math.max(nanoseconds, 1)) / 3), 3);
  return `${Number((nanoseconds / 1000 ** unit).toPrecision(4))} ${["ns", "µs", "ms", "s"][unit]}`;
}

/** @param {TimedVariant[]} variants */
function drawRanking(variants) {
  const shown = variants.filter(
    ({ role }, at) => at < mostRanked || role === "unchanged" || role === "chosen",
  );
  const longest = Math.max(...shown.map((variant) => variant.slowest));
  const share = (/** @type {number} */ time) => `${(100 * time) / longest}%`;
  const rows = shown.map((variant) => {
    const [bar, spread] = [html("div", "bar"), html("div", "spread")];
    bar.style.width = share(variant.time);
    spread.style.left = share(variant.fastest);
    spread.style.width = share(variant.slowest - variant.fastest);
    const row = html("div", `ranked role-${variant.role}`, [
      html("code", "", [variant.edits]),
      html("span", "", [variant.result]),
      html("div", "track", [bar, spread]),
    ]);
    row.title = variant.edits;
    return row;
  });
  const count = shown.length < variants.length ? `${shown.length} of ${variants.length}` : "";
  const caption = html("figcaption", "", [
    html("b", "", ["Time of a launch"]),
    html("span", "remark", [count]),
  ]);
  return html("figure", "plot", [caption, ...rows]);
}

/** @param {TimedVariant[]} variants */
function drawScatter(variants) {
  const unchanged = variants.find(({ role }) => role === "unchanged") ?? variants[0];
  // A very slow variant would flatten the rest, so it stays off the scale.
  const times = variants
    .flatMap(({ fastest, slowest }) => [fastest, slowest])
    .filter((time) => time <= 2 * unchanged.time);
  const counts = variants.map(({ registers }) => registers);
  const across = ticksAround(Math.min(...counts), Math.max(...counts), 2);
  const up = ticksAround(Math.min(...times), Math.max(...times), unchanged.time / 100);
  /** @type {(ticks: number[], from: number, to: number) => (value: number) => number} */
  const scale = (ticks, from, to) => (value) =>
    from + Math.min((value - ticks[0]) / (ticks[ticks.length - 1] - ticks[0]), 1) * (to - from);
  const [x, y] = [scale(across, scatter.left, scatter.right), scale(up, scatter.bottom, scatter.top)];

  const picture = svg("svg", { viewBox: `0 0 ${scatter.width} ${scatter.height}`, role: "img" });
  picture.ariaLabel = "The time of each variant against its registers";
  for (const time of up) {
    picture.append(
      svg("path", { class: "rule", d: `M${scatter.left} ${y(time)}H${scatter.right}` }),
      svg("text", { x: scatter.left - 6, y: y(time) + 3.5, "text-anchor": "end" }, [timeTick(time)]),
    );
  }
  for (const count of across) {
    picture.append(
      svg("text", { x: x(count), y: scatter.bottom + 16, "text-anchor": "middle" }, [`${count}`]),
    );
  }
  picture.append(
    svg("path", { class: "limit", d: `M${scatter.left} ${y(unchanged.time)}H${scatter.right}` }),
  );

  const reading = html("div", "remark pointed", ["Point at a variant to see its edits"]);
  const standsOut = (/** @type {TimedVariant} */ { role }) =>
    Number(role === "unchanged" || role === "chosen");
  for (const variant of [...variants].sort((a, b) => standsOut(a) - standsOut(b))) {
    const [cx, cy] = [x(variant.registers), y(variant.time)];
    const mark = svg("g", { class: `variant role-${variant.role}` }, [
      svg("path", { d: `M${cx} ${y(variant.fastest)}V${y(variant.slowest)}` }),
      variant.time > up[up.length - 1]
        ? svg("polygon", { points: `${cx},${cy - 8} ${cx + 4},${cy} ${cx - 4},${cy}` })
        : svg("circle", { cx, cy, r: standsOut(variant) ? 5.5 : 3.5 }),
    ]);
    mark.onpointerenter = () => {
      reading.textContent = `${variant.edits}: ${variant.result}, ${variant.registers} registers`;
    };
    picture.append(mark);
  }
  return html("figure", "plot", [
    html("figcaption", "", [html("b", "", ["Time by registers"])]),
    picture,
    reading,
  ]);
}

/** @param {TimedVariant[]} variants The fastest first. */
export function drawVariants(variants) {
  const meanings = { chosen: "chosen", unchanged: "unchanged", other: "other", barred: "needs an option" };
  const key = Object.entries(meanings)
    .filter(([role]) => variants.some((variant) => variant.role === role))
    .map(([role, meaning]) => html("span", `badge role-${role}`, [meaning]));
  return html("div", "flow", [
    html("div", "plots wide", [drawRanking(variants), drawScatter(variants)]),
    html("div", "badges", [
      ...key,
      html("span", "remark", ["Lines give each time's interval. ▲ is off the scale."]),
    ]),
  ]);
}
