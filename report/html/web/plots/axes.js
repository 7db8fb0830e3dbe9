/** @import { Sheet } from "rankfit/plots/sheet.js" */
/** @import { Ramp } from "rankfit/support/theme.js" */

import { textWidth } from "rankfit/plots/sheet.js";
import { withMinus, withUnit } from "rankfit/support/format.js";

/** @typedef {d3.ScaleContinuousNumeric<number, number>} Scale */
/** @typedef {{ values: number[], text: (value: number) => string }} Ticks */

/** @param {Scale} scale @param {number} room for each tick */
const tickCount = (scale, room) => Math.max(2, Math.abs(scale.range()[1] - scale.range()[0]) / room);

/** For a linear scale. @param {Scale} scale @param {Unit} unit @returns {Ticks} */
export function unitTicks(scale, unit, room = 90) {
  const count = tickCount(scale, room);
  const most = Math.max(...scale.domain().map(Math.abs));
  const hasPrefix = unit === "B" || (unit === "s" && most < 1) || (unit === "" && most >= 1e4);
  const format = scale.tickFormat(count, unit === "%" ? "%" : hasPrefix ? "s" : ",f");
  /** @param {number} value */
  const text = (value) => {
    if (unit === "%" || unit === "×") return format(value) + (unit === "×" ? unit : "");
    return value === 0 ? "0" : withUnit(format(value), unit).trim();
  };
  const values = scale
    .ticks(count)
    .filter((value) => (unit !== "" && unit !== "B") || Number.isInteger(value));
  return { values, text: (value) => withMinus(text(value)) };
}

/** For a logarithmic one, from decade to decade. @param {Scale} scale @param {Unit} unit @returns {Ticks} */
export function decadeTicks(scale, unit) {
  const [least, most] = scale.domain().map((value) => Math.round(Math.log10(value)));
  const step = Math.ceil((most - least) / tickCount(scale, 48));
  const values = d3.range(least, most + 1, step).map((power) => 10 ** power);
  return { values, text: (value) => withUnit(d3.format("~s")(value), unit).trim() };
}

/** For cells of width 1, with the ticks at their middles. @param {Scale} scale @returns {Ticks} */
export function cellTicks(scale, text = (/** @type {number} */ cell) => String(cell), room = 60) {
  const [first, last] = scale.domain();
  const count = tickCount(scale, room);
  const cells = d3.ticks(Math.ceil(first - 0.5), Math.floor(last - 0.5), count).filter(Number.isInteger);
  return { values: cells.map((cell) => cell + 0.5), text: (value) => text(Math.floor(value)) };
}

/**
 * An axis along the bottom or the left of the area, with its title.
 * @param {Sheet} sheet @param {"bottom" | "left"} side @param {Area} area @param {Scale} scale @param {Ticks} ticks
 */
export function drawAxis(sheet, side, area, scale, ticks, title = "", hasGrid = false) {
  const { soft, rule } = sheet.theme;
  const isLeft = side === "left";
  const bottom = area.y + area.height;
  const axis = (isLeft ? d3.axisLeft(scale) : d3.axisBottom(scale)).tickValues(ticks.values).tickSize(4);
  const group = sheet.svg
    .append("g")
    .attr("transform", `translate(${isLeft ? area.x : 0},${isLeft ? 0 : bottom})`);
  group.call(axis.tickFormat((value) => ticks.text(Number(value))).tickSizeOuter(0));
  group.attr("font-size", 11).attr("font-family", null);
  group.selectAll("text").attr("fill", soft);
  group.selectAll("line, path").attr("stroke", soft);
  for (const at of hasGrid ? ticks.values.map(scale) : []) {
    if (isLeft) sheet.box(area.x, Number(at), area.width, 1, rule);
    else sheet.box(Number(at), area.y, 1, area.height, rule);
  }
  const style = /** @type {const} */ ({
    fill: soft,
    anchor: "middle",
    room: isLeft ? area.height + 30 : sheet.width,
  });
  if (isLeft) sheet.text(-area.y - area.height / 2, 8, title, style).attr("transform", "rotate(-90)");
  else sheet.text(area.x + area.width / 2, bottom + 31, title, style);
  if (!isLeft) sheet.height = Math.max(sheet.height, bottom + (title ? 40 : 22));
}

/**
 * Adds a legend below what is drawn so far.
 * @param {Sheet} sheet
 * @param {[name: string, colour: string, shape?: d3.SymbolType][]} entries
 */
export function drawLegend(sheet, entries, left = 0) {
  let x = left;
  let y = sheet.height + 10;
  for (const [name, colour, shape] of entries) {
    const width = 16 + Math.min(textWidth(name), 260, sheet.width - left - 16);
    if (x > left && x + width > sheet.width) [x, y] = [left, y + 18];
    sheet.mark(x + 6, y, colour, shape ? 50 : 100, shape ?? d3.symbolSquare);
    sheet.text(x + 16, y, name, { room: width - 15 });
    x += width + 16;
  }
  sheet.height = y + 12;
}

/** @param {Sheet} sheet @param {Area} area @param {Ramp} ramp @param {Scale} scale over the area's width
 * @param {Ticks} ticks @param {string} title */
export function drawColourBar(sheet, area, ramp, scale, ticks, title) {
  const steps = 48;
  for (const step of d3.range(steps)) {
    const x = area.x + (step * area.width) / steps;
    const piece = sheet.svg.append("path").attr("fill", ramp(step / (steps - 1)));
    piece.attr("d", `M${x} ${area.y}H${area.x + area.width}v${area.height}H${x}z`);
  }
  drawAxis(sheet, "bottom", area, scale, ticks, title);
}
