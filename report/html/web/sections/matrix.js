/** @import { Sheet } from "rankfit/plots/sheet.js" */
/** @import { Scale } from "rankfit/plots/axes.js" */

import { Pairs, Seating } from "rankfit/data/traffic.js";
import { cellTicks, decadeTicks, drawAxis, drawColourBar, drawLegend } from "rankfit/plots/axes.js";
import { drawColumns } from "rankfit/plots/bars.js";
import { Plot } from "rankfit/plots/plot.js";
import { contains } from "rankfit/plots/sheet.js";
import { block, choice, element, remark, section } from "rankfit/support/dom.js";
import { amount, binarySize, counted, span } from "rankfit/support/format.js";

/** @typedef {{ pairs: Pairs, measure: Measure }} MatrixChoice */

/** @param {number} value @param {Measure} measure */
const volumeText = (value, measure) => (measure === "bytes" ? amount(value, "B") : counted(value, "message"));

/** @param {Sheet} sheet @param {Area} area @param {Seating} seating @param {Scale} x @param {Scale} y */
function drawMatrixAxes(sheet, area, seating, x, y) {
  const isInRankOrder = seating.ranks.every((rank, position) => rank === position);
  // Out of order, rank numbers make sense only if each has its tick.
  const room = 2 + 6.2 * String(seating.ranks.length - 1).length;
  const namesEach = !isInRankOrder && Number(x(1)) - Number(x(0)) >= Math.max(11, room);
  /** @param {Scale} scale */
  const ticks = (scale) =>
    namesEach ? cellTicks(scale, (at) => String(seating.ranks[at]), room / 2) : cellTicks(scale);
  const what = isInRankOrder || namesEach ? "rank" : "place in the machine";
  drawAxis(sheet, "left", area, y, ticks(y), `sender's ${what}`);
  drawAxis(sheet, "bottom", area, x, ticks(x), `receiver's ${what}`);
}

/** Returns the legend's entries. @param {Sheet} sheet @param {Seating} seating @param {Scale} x @param {Scale} y */
function outlineBlocks(sheet, seating, x, y) {
  const { ink, paper, red, purple } = sheet.theme;
  /** @type {[string, string][]} */
  const legend = [];
  const levels = [seating.hostStarts, ...seating.tierStarts];
  for (let level = levels.length - 1; level >= 0; level--) {
    const starts = levels[level];
    const meanSize = (Number(x(starts[starts.length - 1])) - Number(x(0))) / (starts.length - 1);
    if (!(meanSize >= 7)) continue;
    const colour = level === 0 ? ink : level % 2 === 1 ? red : purple;
    for (const [first, end] of d3.pairs(starts)) {
      /** @param {number} out pixels beyond the block's edge */
      const square = (out) => {
        const size = Number(x(end)) - Number(x(first)) + 2 * out;
        return { x: Number(x(first)) - out, y: Number(y(first)) - out, width: size, height: size };
      };
      if (end === first) continue;
      // A line alone is lost among cells of its own lightness.
      if (level === 0 && meanSize >= 10) sheet.outline(square(-1), paper);
      sheet.outline(square(Math.min(level, 2)), colour, level === 0 || meanSize < 24 ? 1 : 2);
    }
    legend.unshift([["node", "switch"][level] ?? `tier ${level}`, colour]);
  }
  return legend;
}

/** @param {Sheet} sheet @param {MatrixChoice} chosen @param {Order} order @param {Seating} seating */
function drawMatrix(sheet, { pairs, measure }, order, seating) {
  const { view, theme } = sheet;
  const { ranks } = pairs;
  const left = ranks > 1000 ? 62 : 46;
  const size = Math.min(sheet.width - left - 20, 560);
  const area = { x: left, y: 6, width: size, height: size };
  const x = d3.scaleLinear([view.x * ranks, (view.x + view.width) * ranks], [area.x, area.x + size]);
  const y = d3.scaleLinear([view.y * ranks, (view.y + view.height) * ranks], [area.y, area.y + size]);
  const shown = view.width * ranks;
  const bin = 2 ** Math.max(0, Math.ceil(Math.log2(shown / (size / 2))));
  const [row, column] = [y, x].map((scale) => Math.max(0, Math.floor(scale.domain()[0] / bin)));
  const side = Math.ceil(shown / bin) + 1;
  const cells = pairs.cells(measure, order, seating.positions, { row, column, side, bin });
  const decades = pairs.decades(measure, bin);
  const share = d3.scaleLog(decades, [0, 1]);

  sheet.area = area;
  sheet.box(area.x, area.y, size, size, theme.tint);
  const pixels = (bin * size) / shown;
  cells.forEach((value, i) => {
    if (value === 0) return;
    const [px, py] = [x((column + (i % side)) * bin), y((row + Math.floor(i / side)) * bin)].map(Number);
    sheet.box(px, py, pixels, pixels, theme.heat(Number(share(value))));
  });
  const legend = outlineBlocks(sheet, seating, x, y);
  drawMatrixAxes(sheet, area, seating, x, y);
  const bar = { x: area.x + 0.1 * size, y: sheet.height + 6, width: 0.8 * size, height: 9 };
  const along = d3.scaleLog(decades, [bar.x, bar.x + bar.width]);
  const title = `${measure} ${bin === 1 ? "from rank to rank" : `in a cell of ${bin} × ${bin} ranks`}`;
  const { values, text } = decadeTicks(along, measure === "bytes" ? "B" : "");
  const isCut = (/** @type {number} */ value) =>
    value === decades[0] && pairs.extremes[measure].least < value;
  drawColourBar(
    sheet,
    bar,
    theme.heat,
    along,
    { values, text: (value) => (isCut(value) ? "≤ " : "") + text(value) },
    title,
  );
  if (legend.length > 0) drawLegend(sheet, legend, bar.x);

  sheet.spotAt = (px, py) => {
    if (!contains(area, px, py)) return undefined;
    const ends = [y.invert(py), x.invert(px)].map((position) => Math.floor(position / bin));
    const names = ends.map((cell) =>
      bin === 1
        ? `rank ${seating.ranks[cell]}`
        : span(order === "rank" ? "rank" : "place", cell * bin, Math.min(ranks, (cell + 1) * bin) - 1),
    );
    const hosts = ends.map((cell) => bin === 1 && seating.hostAt(cell));
    const value = cells[(ends[0] - row) * side + ends[1] - column];
    return { lines: [names.join(" → "), volumeText(value, measure), hosts[0] ? hosts.join(" → ") : ""] };
  };
}

/** @param {Sheet} sheet @param {Phase} phase */
function drawSizes(sheet, { sizes }) {
  if (sizes.length === 0)
    return "There were no point-to-point or one-sided messages, whose sizes are recorded.";
  const counts = new Map(sizes);
  const classes = [sizes[0][0]];
  while (classes[classes.length - 1] < sizes[sizes.length - 1][0])
    classes.push(2 * classes[classes.length - 1] || 1);
  drawColumns(sheet, {
    count: classes.length,
    column: (i) => {
      const messages = counts.get(classes[i]) ?? 0;
      const range = classes[i] ? `${binarySize(classes[i])} to under ${binarySize(2 * classes[i])}` : "empty";
      return { values: [messages], lines: [range, counted(messages, "message")] };
    },
    series: [["messages", "blue"]],
    unit: "",
    xTitle: "size, up to twice that",
    yTitle: "messages",
    tickText: (i) => binarySize(classes[i]),
  });
  return "Point-to-point and one-sided messages.";
}

/** The default placement needs no plot of its own if it keeps the ranks' order.
 * @param {number} ranks @param {Layout | null} layout @returns {[string, Order, Seating][]} */
function matrixOrders(ranks, layout) {
  if (!layout) return [["Rank order", "rank", new Seating(ranks)]];
  const usual = new Seating(ranks, layout, "default");
  /** @type {[string, Order, Seating]} */
  const mapped = ["Mapped placement", "mapped", new Seating(ranks, layout, "mapped")];
  if (usual.ranks.every((rank, position) => rank === position))
    return [["Rank order, the default placement", "rank", usual], mapped];
  return [["Default placement", "default", usual], mapped, ["Rank order", "rank", new Seating(ranks)]];
}

/** @param {ReportFigures} figures @param {ReportDetails} details @param {Pairs} wholeRun */
export function trafficSection(figures, { matrix, layout }, wholeRun) {
  const title = "Who talks to whom";
  if (matrix.phases.every((phase) => phase.bytes + phase.messages === 0))
    return section("traffic", title, remark("No rank sent anything to another."));
  const hasMessages = figures.traffic.messages !== null;
  /** @type {MatrixChoice} */
  const chosen = { pairs: wholeRun, measure: "bytes" };
  const matrices = matrixOrders(figures.ranks, layout).map(
    ([name, order, seating]) =>
      new Plot(name, (sheet) => drawMatrix(sheet, chosen, order, seating), figures.ranks / 4),
  );
  const sizes = hasMessages
    ? [new Plot("Message sizes", (sheet) => drawSizes(sheet, chosen.pairs.phase))]
    : [];
  const summary = element("p", {});
  const coarseness = remark();
  const update = () => {
    const { pattern, bytes, messages, rest } = chosen.pairs.phase;
    summary.replaceChildren("Pattern: ", element("strong", {}, pattern), `. ${amount(bytes, "B")}`);
    summary.append(hasMessages ? ` in ${counted(messages, "message")}.` : ".");
    coarseness.textContent = rest
      ? `The pairs are too many for a page. The lighter ones and all-to-all exchanges, with ${amount(rest.share, "%")} ` +
        `of the bytes, are spread evenly within ${rest.side} × ${rest.side} blocks.`
      : "";
    for (const plot of [...matrices, ...sizes]) plot.refresh();
  };
  update();
  const phases = matrix.phases.map((phase) => phase.name ?? "all that count");
  return section(
    "traffic",
    title,
    summary,
    block(
      "controls",
      choice("Colour by", hasMessages ? ["bytes", "messages"] : [], (i) => {
        chosen.measure = i === 0 ? "bytes" : "messages";
        update();
      }),
      choice("Phase", phases, (i) => {
        chosen.pairs = new Pairs(matrix.phases[i]);
        update();
      }),
      figures.ranks > 4 && element("span", {}, "Double-click or Ctrl+wheel zooms; drag to move."),
    ),
    block("row", ...matrices.map((plot) => plot.figure)),
    coarseness,
    matrix.phases_left_out > 0 &&
      remark(`${counted(matrix.phases_left_out, "lighter phase")} can be had from 'rankfit export --phase'.`),
    sizes[0]?.figure ??
      remark("A matrix has no message counts, sizes or phases; 'rankfit profile' records them."),
  );
}
