/** @import { Sheet } from "rankfit/plots/sheet.js" */
import { drawAxis, drawLegend, unitTicks } from "rankfit/plots/axes.js";
import { labelRoom } from "rankfit/plots/bars.js";
import { Plot } from "rankfit/plots/plot.js";
import { banner, block, commandLine, remark, section, subheading, table } from "rankfit/support/dom.js";
import { amount, capitalised } from "rankfit/support/format.js";

/** @typedef {{ name: string, estimate?: number | null, interval?: Interval | null, marks: number[],
 *   leftOut?: number[] }} IntervalRow */

/** @param {Interval | null | undefined} interval @param {Unit} unit */
const intervalText = (interval, unit) => interval?.map((end) => amount(end, unit)).join(" to ") ?? "";

/**
 * @param {Sheet} sheet @param {IntervalRow[]} rows @param {Unit} unit @param {string} title
 * @param {[estimate: string, marks: string, shape: d3.SymbolType]} legend @param {number} reference a value that is always in view
 */
function drawIntervals(sheet, rows, unit, title, legend, reference) {
  const { theme } = sheet;
  const pitch = 44;
  const left = labelRoom(
    sheet,
    rows.map((row) => row.name),
  );
  const area = { x: left, y: 2, width: sheet.width - left - 20, height: pitch * rows.length };
  const values = [
    reference,
    ...rows.flatMap((row) => [
      row.estimate ?? reference,
      ...row.marks,
      ...(row.leftOut ?? []),
      ...(row.interval ?? []),
    ]),
  ];
  const x = d3.scaleLinear(
    [0.95 * Math.min(...values), 1.05 * Math.max(...values)],
    [area.x, area.x + area.width],
  );
  /** @param {number} value */
  const at = (value) => Number(x(value));
  drawAxis(sheet, "bottom", area, x, unitTicks(x, unit, 70), title, true);
  sheet
    .line(at(reference), area.y, at(reference), area.y + area.height, theme.ink)
    .attr("stroke-dasharray", "5 4");
  rows.forEach(({ name, estimate, interval, marks, leftOut = [] }, i) => {
    const y = area.y + (i + 0.5) * pitch;
    sheet.text(left - 8, y, name, { anchor: "end", room: left - 9 });
    for (const mark of marks)
      sheet.mark(at(mark), y + 12, theme.orange, 32, legend[2]).attr("fill-opacity", 0.8);
    for (const mark of leftOut) sheet.mark(at(mark), y + 12, theme.usual, 40, d3.symbolCross);
    if (!estimate) return;
    if (interval) sheet.line(at(interval[0]), y, at(interval[1]), y, theme.blue, 3);
    sheet.mark(at(estimate), y, theme.blue, 60, d3.symbolDiamond);
    sheet.text(Math.min(at(estimate), sheet.width - 24), y - 14, amount(estimate, unit), {
      size: 11,
      anchor: "middle",
    });
    const row = { x: 0, y: y - pitch / 2, width: sheet.width, height: pitch };
    sheet.spot(row, [name, amount(estimate, unit), intervalText(interval, unit)]);
  });
  /** @type {[string, string, d3.SymbolType][]} */
  const entries = [
    [legend[0], theme.blue, d3.symbolDiamond],
    [legend[1], theme.orange, legend[2]],
  ];
  if (rows.some((row) => row.leftOut?.length)) entries.push(["left out", theme.usual, d3.symbolCross]);
  drawLegend(sheet, entries, left);
}

/** @param {TrialFigures} figures @param {TrialDetails} details */
export function trialPage({ verdict, confidence, interrupted, placements }, details) {
  const level = `${d3.format(".0%")(confidence)} interval`;
  const times = placements.map(({ name, seconds, left_out: leftOut }, i) => ({
    name,
    estimate: details.placements[i].mean,
    interval: details.placements[i].interval,
    marks: seconds.flatMap((time, round) => (time === null || leftOut.includes(round) ? [] : time)),
    leftOut: leftOut.map((round) => Number(seconds[round])),
  }));
  const speedups = placements.slice(1).map(({ name, speedup, interval, predicted_speedup: predicted }) => ({
    name,
    estimate: speedup,
    interval,
    marks: predicted ? [predicted] : [],
  }));
  const clock = details.has_timer ? "time, by the program's timer" : "wall time";
  const plots = [
    new Plot("Run times", (sheet) =>
      drawIntervals(sheet, times, "s", clock, [`geometric mean, ${level}`, "one run", d3.symbolCircle], 0),
    ),
    new Plot("Speed-ups", (sheet) =>
      drawIntervals(
        sheet,
        speedups,
        "×",
        "speed, over the default's in the same round",
        [`measured, ${level}`, "predicted", d3.symbolSquare],
        1,
      ),
    ),
  ];
  const rows = placements.map(
    ({ name, seconds, failures, speedup, interval, predicted_speedup: predicted }, i) => [
      name,
      details.placements[i].result,
      String(seconds.length),
      String(failures.length),
      times[i].estimate ? amount(times[i].estimate, "s") : "",
      speedup ? amount(speedup, "×") : "",
      intervalText(interval, "×"),
      predicted ? amount(predicted, "×") : "",
    ],
  );
  const failures = placements.flatMap((one) => one.failures.map((failure) => `${one.name}: ${failure}`));
  return [
    interrupted && banner("The trial was interrupted.", ["These are the runs that had ended."]),
    failures.length > 0 && banner("Runs have failed, and are not counted.", failures),
    section(
      "answer",
      capitalised(verdict.replace(/^none:/, "no verdict:")),
      remark("Measured, with the placements taking turns."),
      times.some((row) => row.marks.length > 0) && block("row", ...plots.map((plot) => plot.figure)),
      table(["Placement", "Result", "runs", "failed", "mean time", "speed-up", level, "predicted"], rows, 2),
      ...details.notes.map((note) => remark(`Note: ${note}.`)),
      subheading("The job"),
      commandLine(details.launch),
    ),
  ];
}
