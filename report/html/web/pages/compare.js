/** @import { Sheet } from "rankfit/plots/sheet.js" */
import { decadeTicks, drawAxis, drawLegend } from "rankfit/plots/axes.js";
import { Plot } from "rankfit/plots/plot.js";
import { textWidth } from "rankfit/plots/sheet.js";
import { banner, remark, section, table } from "rankfit/support/dom.js";
import { amount } from "rankfit/support/format.js";

/** The nearest place for a label that is free. @param {number} x @param {number} y @param {number} width
 * @param {Area[]} taken @param {Area} bounds @returns {Area} */
function labelPlace(x, y, width, taken, bounds) {
  const height = 14;
  const steps = d3.range(41).map((i) => (i % 2 ? -1 : 1) * Math.ceil(i / 2));
  const places = steps.flatMap((step) =>
    [x + 9, x - 9 - width].map((left) => ({ x: left, y: y + (step - 0.5) * height, width, height })),
  );
  /** @param {Area} a @param {Area} b */
  const overlap = (a, b) =>
    a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  /** @param {Area} a */
  const fits = (a) =>
    a.x > bounds.x &&
    a.x + width < bounds.x + bounds.width &&
    a.y > 0 &&
    a.y + height < bounds.y + bounds.height;
  return places.find((place) => fits(place) && !taken.some((other) => overlap(place, other))) ?? places[0];
}

/** @param {Sheet} sheet @param {Contender[]} contenders those with a ratio above 0 */
function drawCostAgainstTime(sheet, contenders) {
  const { theme } = sheet;
  const area = { x: 62, y: 10, width: sheet.width - 86, height: 380 };
  const points = contenders.map((one) => ({
    ...one,
    time: Math.max(1e-4, one.seconds),
    ratio: Number(one.ratio),
  }));
  const [times, ratios] = [points.map((one) => one.time), [1, ...points.map((one) => one.ratio)]];
  const x = d3
    .scaleLog([Math.min(...times), 1.2 * Math.max(...times)], [area.x + 16, area.x + area.width])
    .nice();
  const [least, most] = [Math.min(...ratios) / 1.15, Math.max(...ratios) * 1.08];
  const y = d3.scaleLog([least, most], [area.y + area.height, area.y]);
  const levels =
    most < 5 * least
      ? d3.ticks(least, most, 8)
      : y.ticks().filter((value) => /^[1235]/.test(value.toExponential(0)));
  const ticks = { values: levels, text: d3.format("~%") };
  drawAxis(sheet, "left", area, y, ticks, "cost, of the default's", true);
  drawAxis(sheet, "bottom", area, x, decadeTicks(x, "s"), "mapping time", true);
  const level = Number(y(1));
  sheet.line(area.x, level, area.x + area.width, level, theme.ink).attr("stroke-dasharray", "5 4");
  sheet.text(area.x + area.width, level - 9, "default", { anchor: "end", fill: theme.soft });
  const dots = points.map((one) => ({
    x: Number(x(one.time)) - 6,
    y: Number(y(one.ratio)) - 6,
    width: 12,
    height: 12,
  }));
  const taken = [...dots, { x: area.x + area.width - 44, y: level - 16, width: 44, height: 14 }];
  points.forEach((one, i) => {
    const isBeaten = points.some(
      (other) =>
        other.time <= one.time &&
        other.ratio <= one.ratio &&
        (other.time < one.time || other.ratio < one.ratio),
    );
    const [px, py] = [dots[i].x + 6, dots[i].y + 6];
    const place = labelPlace(px, py, textWidth(one.heuristic), taken, area);
    taken.push(place);
    const middle = place.y + place.height / 2;
    if (Math.abs(middle - py) > 1) sheet.line(px, py, place.x > px ? px + 8 : px - 8, middle, theme.usual);
    sheet.mark(
      px,
      py,
      isBeaten ? theme.usual : theme.blue,
      70,
      isBeaten ? d3.symbolCircle : d3.symbolDiamond,
    );
    sheet
      .text(place.x, middle, one.heuristic)
      .attr("stroke", theme.paper)
      .attr("stroke-width", 4)
      .attr("paint-order", "stroke");
    sheet.spot(dots[i], [
      one.heuristic,
      `${amount(one.ratio, "%")} of the default's cost`,
      amount(one.seconds, "s"),
    ]);
  });
  /** @type {[string, string, d3.SymbolType][]} */
  const legend = [
    ["the cheapest for its time", theme.blue, d3.symbolDiamond],
    ["beaten by a quicker one", theme.usual, d3.symbolCircle],
  ];
  drawLegend(sheet, legend, area.x);
  return "Both scales are logarithmic. Times under 100 µs are drawn there.";
}

/** @param {Contender[]} all for one input @param {number} position */
function comparisonSection(all, position) {
  const done = all.filter((one) => !one.error).sort((a, b) => a.cost - b.cost || a.seconds - b.seconds);
  const [best] = done;
  const ties = done.filter((one) => one.cost === best.cost).length - 1;
  const drawn = done.filter((one) => one.heuristic !== "default" && one.ratio);
  const rows = done.map((one) => [
    one.heuristic,
    amount(one.cost, ""),
    one.ratio !== null && amount(one.ratio, "%"),
    amount(one.off_node_bytes, "B"),
    one.runs.length > 1 && amount(one.spread, "%"),
    amount(one.seconds, "s"),
    one.communication_seconds !== null && amount(one.communication_seconds, "s"),
  ]);
  const headings = [
    "Heuristic",
    "cost",
    "of default",
    "off-node",
    "spread",
    "mapping time",
    "communication, by the model",
  ];
  return section(
    position === 0 ? "answer" : `input-${position + 1}`,
    best.ratio !== null && best.ratio < 1
      ? `The lowest cost is that of ${best.heuristic}${ties > 0 ? ` and ${ties} more` : ""}: ${amount(best.ratio, "%")} of the default's`
      : "No heuristic has a lower cost than the default",
    remark(`${best.input}. A lower cost is not a speed-up; 'rankfit trial' measures that.`),
    drawn.length > 0 &&
      new Plot("Cost against mapping time", (sheet) => drawCostAgainstTime(sheet, drawn)).figure,
    table(headings, rows, 1, 30),
  );
}

/** @param {{ results: Contender[] }} figures */
export function comparePage({ results }) {
  const failures = results
    .filter((one) => one.error)
    .map((one) => `${one.input}, ${one.heuristic}: ${one.error}`);
  const inputs = [...new Set(results.map((one) => one.input))];
  return [
    failures.length > 0 && banner("Some heuristics have failed.", failures),
    ...inputs.map((input, i) =>
      comparisonSection(
        results.filter((one) => one.input === input),
        i,
      ),
    ),
  ];
}
