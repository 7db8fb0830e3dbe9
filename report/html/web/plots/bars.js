/** @import { Sheet } from "rankfit/plots/sheet.js" */
/** @import { ColourName } from "rankfit/support/theme.js" */
import { cellTicks, drawAxis, drawLegend, unitTicks } from "rankfit/plots/axes.js";
import { contains, textWidth } from "rankfit/plots/sheet.js";
import { amount } from "rankfit/support/format.js";

/** @typedef {[name: string, colour: ColourName][]} Series */
/** @typedef {{ label: string, values: number[], colour?: ColourName, range?: Interval, text?: string,
 *   tip?: string }} BarRow */

/** @type {Series} */
export const bothSides = [
  ["default", "usual"],
  ["mapped", "blue"],
];

/** @param {Sheet} sheet @param {Series} series @param {number} left */
function drawSeries(sheet, series, left) {
  if (series.length < 2) return;
  drawLegend(
    sheet,
    series.map(([name, colour]) => [name, sheet.theme[colour]]),
    left,
  );
}

/** The room left of rows for their labels. @param {Sheet} sheet @param {string[]} labels */
export const labelRoom = (sheet, labels) =>
  Math.min(0.42 * sheet.width, 10 + Math.max(...labels.map((label) => textWidth(label))));

/**
 * Level bars, one for each series in each row.
 * @param {Sheet} sheet @param {BarRow[]} rows @param {Series} series @param {Unit} unit @param {string} title
 */
export function drawBars(sheet, rows, series, unit, title) {
  const thickness = series.length > 1 ? 13 : 17;
  const beside = labelRoom(
    sheet,
    rows.map((row) => row.label),
  );
  // Labels that do not fit beside their bars go above them.
  const above = rows.some((row) => textWidth(row.label) > beside - 9) ? 16 : 0;
  const left = above ? 14 : beside;
  const pitch = above + series.length * thickness + 8;
  const texts = rows.map((row) => row.values.map((value) => row.text ?? amount(value, unit)));
  const ends = rows.flatMap((row) => [...row.values, ...(row.range ?? [])]);
  const [least, most] = [Math.min(0, ...ends), Math.max(0, ...ends) || (ends.some(Boolean) ? 0 : 1)];
  /** @param {BarRow} row @param {number} j */
  const endOf = (row, j) => Math.max(0, row.values[j], ...(row.range ?? []));
  // As wide as leaves room for the figure after each bar.
  const widths = rows.flatMap((row, i) =>
    texts[i].map(
      (text, j) =>
        ((sheet.width - left - 8 - textWidth(text, 11)) * (most - least)) / (endOf(row, j) - least),
    ),
  );
  const area = {
    x: left,
    y: 2,
    width: Math.min(sheet.width - left - 24, ...widths),
    height: rows.length * pitch,
  };
  const scale = d3.scaleLinear([least, most], [area.x, area.x + area.width]);
  /** @param {number} value */
  const at = (value) => Number(scale(value));
  drawAxis(sheet, "bottom", area, scale, unitTicks(scale, unit, 80), title, true);
  rows.forEach((row, i) => {
    const top = area.y + i * pitch;
    if (above) sheet.text(left + 3, top + 10, row.label, { room: sheet.width - left - 3 });
    else sheet.text(left - 8, top + pitch / 2, row.label, { anchor: "end" });
    row.values.forEach((value, j) => {
      const y = top + above + 4 + j * thickness;
      const middle = y + thickness / 2;
      const fill = sheet.theme[row.colour ?? series[j][1]];
      sheet.box(at(Math.min(0, value)), y, Math.abs(at(value) - at(0)), thickness - 1, fill);
      sheet.text(at(endOf(row, j)) + 5, middle, texts[i][j], { size: 11 });
      if (!row.range) return;
      sheet.line(at(row.range[0]), middle, at(row.range[1]), middle, sheet.theme.ink, 1.5);
      for (const end of row.range.map(at)) sheet.line(end, middle - 4, end, middle + 4, sheet.theme.ink, 1.5);
    });
    const lines = texts[i].map((text, j) => `${series[j][0]}: ${text}`);
    sheet.spot({ x: 0, y: top, width: sheet.width, height: pitch }, [row.label, ...lines, row.tip ?? ""]);
  });
  drawSeries(sheet, series, left);
}

/**
 * @typedef {object} Columns
 * @property {number} count of items
 * @property {(first: number, last: number) => { values: number[], lines: string[] } | null} column for those items
 * @property {Series} series stacked, from the bottom
 * @property {Unit} unit
 * @property {string} xTitle
 * @property {string} yTitle
 * @property {(item: number) => string} [tickText]
 */

/** Where items are too many, several share a column: it returns how many. @param {Sheet} sheet
 * @param {Columns} columns */
export function drawColumns(sheet, { count, column, series, unit, xTitle, yTitle, tickText }) {
  const area = { x: 70, y: 8, width: sheet.width - 90, height: 190 };
  const [from, to] = [sheet.view.x * count, (sheet.view.x + sheet.view.width) * count];
  const x = d3.scaleLinear([from, to], [area.x, area.x + area.width]);
  const items = Math.ceil((to - from) / (area.width / 2));
  const starts = d3.range(Math.floor(Math.max(0, from) / items) * items, Math.min(to, count), items);
  const shown = starts.map((first) => column(first, Math.min(first + items, count) - 1));
  const most = d3.max(shown, (one) => d3.sum(one?.values ?? [])) || 1;
  const y = d3.scaleLinear([0, most], [area.y + area.height, area.y]).nice(4);
  drawAxis(sheet, "left", area, y, unitTicks(y, unit, 45), yTitle, true);
  drawAxis(sheet, "bottom", area, x, cellTicks(x, tickText), xTitle);
  drawSeries(sheet, series, area.x);
  sheet.area = area;
  const width = (items * area.width) / (to - from);
  const gap = width > 5 ? 0.12 * width : 0;
  series.forEach(([, colour], layer) => {
    shown.forEach((one, i) => {
      if (!one) return;
      const [bottom, top] = [layer, layer + 1].map((end) => Number(y(d3.sum(one.values.slice(0, end)))));
      sheet.box(Number(x(starts[i])) + gap / 2, top, width - gap, bottom - top, sheet.theme[colour]);
    });
  });
  sheet.spotAt = (px, py) => {
    const one = shown[Math.floor((x.invert(px) - starts[0]) / items)];
    return one && contains(area, px, py) ? one : undefined;
  };
  return items;
}
