/** @import { Sheet } from "rankfit/plots/sheet.js" */
/** @import { ColourName } from "rankfit/support/theme.js" */
import { cellTicks, drawAxis, drawLegend, unitTicks } from "rankfit/plots/axes.js";
import { Plot } from "rankfit/plots/plot.js";
import { contains } from "rankfit/plots/sheet.js";
import { block, choice, notCollected, section } from "rankfit/support/dom.js";
import { amount } from "rankfit/support/format.js";

/** The longest functions have a colour each, which is the same in every view. The others are grey.
 * @param {Timeline} timeline @param {TimelineView[]} views @returns {Map<number, ColourName>} */
function chooseColours({ names }, views) {
  /** @type {ColourName[]} */
  const warm = ["orange", "red", "purple", "yellow"];
  /** @type {ColourName[]} */
  const cool = ["blue", "green", "sky"];
  /** @type {Map<number, number>} */
  const weights = new Map();
  for (const { runs } of views.flatMap((view) => view.rows))
    for (let i = 0; i < runs.length; i += 3)
      if (runs[i + 2] > 0) weights.set(runs[i + 1], (weights.get(runs[i + 1]) ?? 0) + runs[i] * runs[i + 2]);
  const byWeight = [...weights].sort((a, b) => b[1] - a[1]).map(([name]) => name);
  const isMpi = (/** @type {number} */ name) => names[name].startsWith("MPI_");
  if (byWeight.every(isMpi)) warm.push(...cool);
  if (!byWeight.some(isMpi)) cool.push(...warm);
  return new Map(byWeight.map((name) => [name, (isMpi(name) ? warm : cool).shift() ?? "usual"]));
}

/** @param {TimelineView} view @param {Map<number, ColourName>} colours @param {string} blank what no colour means */
function unpackTimeline({ rows, slices, tracks }, colours, blank) {
  /** @type {Set<number>} */
  const seen = new Set();
  const lanes = rows.map(({ rank, thread, name, runs }) => {
    const [names, percents] = [new Int32Array(slices), new Uint8Array(slices)];
    for (let i = 0, at = 0; i < runs.length; at += runs[i], i += 3) {
      names.fill(runs[i + 1], at, at + runs[i]);
      percents.fill(runs[i + 2], at, at + runs[i]);
      if (runs[i + 2] > 0) seen.add(runs[i + 1]);
    }
    return { rank, thread, track: name.replace(/: (MPI|samples)$/, ""), names, percents };
  });
  return { lanes, slices, tracks, blank, colours: new Map([...colours].filter(([name]) => seen.has(name))) };
}

/** @typedef {ReturnType<typeof unpackTimeline>} Lanes */

/** The function that takes most of these slices, and how busy they are.
 * @param {Lanes["lanes"][0]} lane @param {number} first @param {number} end */
function summarise({ names, percents }, first, end) {
  if (end === first + 1) return { name: names[first], busy: percents[first] / 100 };
  /** @type {Map<number, number>} */
  const sums = new Map();
  let [name, all] = [names[first], 0];
  for (let i = first; i < end; i++) {
    const sum = (sums.get(names[i]) ?? 0) + percents[i];
    sums.set(names[i], sum);
    if (sum > Number(sums.get(name))) name = names[i];
    all += percents[i];
  }
  return { name, busy: all / 100 / (end - first) };
}

/** @param {Sheet} sheet @param {Timeline} timeline @param {Lanes} unpacked */
function drawTimeline(sheet, { seconds, names, uncertainty }, { lanes, slices, tracks, blank, colours }) {
  const { theme, view } = sheet;
  const pitch = Math.max(2, Math.min(22, Math.floor(460 / lanes.length)));
  const area = { x: 62, y: 6, width: sheet.width - 82, height: pitch * lanes.length };
  const [from, to] = [view.x * slices, (view.x + view.width) * slices];
  const sliceAt = d3.scaleLinear([area.x, area.x + area.width], [from, to]);
  const step = Math.ceil((to - from) / area.width);
  const pixels = area.width / (to - from);
  const shades = Object.fromEntries(
    [...new Set(colours.values())].map((colour) => [
      colour,
      d3.quantize(d3.interpolateRgb(theme.tint, theme[colour]), 9),
    ]),
  );
  sheet.area = area;
  sheet.box(area.x, area.y, area.width, area.height, theme.tint);
  lanes.forEach((lane, row) => {
    let [start, fill] = [0, ""];
    const flush = (/** @type {number} */ end) =>
      fill &&
      sheet.box(
        area.x + (start - from) * pixels,
        area.y + row * pitch,
        (end - start) * pixels,
        pitch - (pitch > 5 ? 1 : 0),
        fill,
      );
    for (
      let first = Math.floor(Math.max(0, from) / step) * step;
      first < Math.min(to, slices);
      first += step
    ) {
      const { name, busy } = summarise(lane, first, Math.min(slices, first + step));
      const next = busy > 0 ? shades[colours.get(name) ?? "usual"][Math.min(8, Math.ceil(8 * busy))] : "";
      if (next === fill) continue;
      flush(first);
      [start, fill] = [first, next];
    }
    flush(to);
  });

  const laneNoun = lanes[0].track.startsWith("GPU") ? "stream" : "thread";
  const hasThreads = lanes.some((lane) => lane.thread > 0);
  const x = d3.scaleLinear(
    [(from * seconds) / slices, (to * seconds) / slices],
    [area.x, area.x + area.width],
  );
  const y = d3.scaleLinear([0, lanes.length], [area.y, area.y + area.height]);
  const label = (/** @type {number} */ row) =>
    `${lanes[row].rank}${hasThreads ? `.${lanes[row].thread}` : ""}`;
  drawAxis(sheet, "left", area, y, cellTicks(y, label, 24), hasThreads ? `rank.${laneNoun}` : "rank");
  drawAxis(sheet, "bottom", area, x, unitTicks(x, "s"), "time, with the start-up");
  /** @type {[string, string][]} */
  const legend = [...colours]
    .filter(([, colour]) => colour !== "usual")
    .map(([name, colour]) => [names[name], theme[colour]]);
  if (legend.length < colours.size) legend.push(["others", theme.usual]);
  drawLegend(sheet, [...legend, [blank, theme.tint]], area.x);
  sheet.spotAt = (px, py) => {
    if (!contains(area, px, py)) return undefined;
    const lane = lanes[Math.floor(y.invert(py))];
    const first = Math.floor(Number(sliceAt(px)) / step) * step;
    const { name, busy } = summarise(lane, first, Math.min(slices, first + step));
    const where = `rank ${lane.rank}, ${lane.track}, at ${amount(x.invert(px), "s")}`;
    return {
      lines: busy > 0 ? [names[name], where, `busy for ${amount(busy, "%")} of this slice`] : [where],
    };
  };
  return [
    `Each slice of ${amount((step * seconds) / slices, "s")} shows what took most of it, and is paler if partly empty.`,
    tracks > lanes.length ? `${lanes.length} of the ${amount(tracks, "")} ${laneNoun}s are shown.` : "",
    uncertainty ? `Clocks agree within ${amount(uncertainty, "s")}.` : "",
    "'rankfit export' writes every event.",
  ].join(" ");
}

/** MPI may start late, and a trace may fill up early. @param {Plot} plot @param {Lanes} unpacked */
function showData(plot, { lanes, slices }) {
  const busy = lanes.filter(({ percents }) => percents.some(Boolean));
  const first = d3.min(busy, ({ percents }) => percents.findIndex(Boolean)) ?? 0;
  const end = d3.max(busy, ({ percents }) => percents.findLastIndex(Boolean) + 1) ?? slices;
  plot.showAround({ x: (first + end) / 2 / slices, y: 0.5 }, (1.02 * (end - first)) / slices);
}

/** @param {Timeline | null} timeline */
export function timelineSection(timeline) {
  const title = "Ranks against time";
  if (!timeline) return section("timeline", title, notCollected("trace", "--collect trace"));
  const kinds = [
    { view: timeline.calls, label: "MPI calls", blank: "outside MPI" },
    { view: timeline.samples, label: "sampled functions", blank: "no sample" },
    { view: timeline.gpus, label: "GPU streams", blank: "idle" },
  ].flatMap(({ view, ...rest }) => (view ? [{ view, ...rest }] : []));
  const colours = chooseColours(
    timeline,
    kinds.map(({ view }) => view),
  );
  const views = kinds.map(({ view, blank }) => unpackTimeline(view, colours, blank));
  let shown = views[0];
  const plot = new Plot("Timeline", (sheet) => drawTimeline(sheet, timeline, shown), shown.slices / 16);
  showData(plot, shown);
  const select = choice(
    "Show",
    kinds.map(({ label }) => label),
    (i) => {
      shown = views[i];
      showData(plot, shown);
    },
  );
  return section("timeline", title, block("controls", select), plot.figure);
}
