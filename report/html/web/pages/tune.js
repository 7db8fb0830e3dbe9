/** @import { Sheet } from "rankfit/plots/sheet.js" */
import { drawAxis, drawLegend, unitTicks } from "rankfit/plots/axes.js";
import { Plot } from "rankfit/plots/plot.js";
import { banner, block, commandLine, remark, section, subheading, table } from "rankfit/support/dom.js";
import { amount, capitalised, counted, sentence } from "rankfit/support/format.js";

/** @param {TunedLayout} layout */
const shownSeconds = (layout) => Number(layout.mean_seconds ?? layout.ended_after);

/** @param {number | null} hours */
const nodeHoursText = (hours) => (hours === null ? "" : d3.format(".3~r")(hours));

/** @param {TunedLayout} layout */
const tipOf = (layout) => [
  layout.name,
  `${counted(layout.ranks, "rank")} of ${counted(layout.threads, "thread")} on ${counted(layout.nodes, "node")}`,
  layout.mean_seconds === null ? "" : amount(layout.mean_seconds, "s"),
  layout.result,
];

/** The axis of the times, in a new plotting area. @param {Sheet} sheet @param {number[]} times @param {string} clock */
function drawTimeAxis(sheet, times, clock) {
  const area = { x: 64, y: 20, width: sheet.width - 84, height: 240 };
  const y = d3.scaleLinear([0, 1.05 * Math.max(...times)], [area.y + area.height, area.y]);
  drawAxis(sheet, "left", area, y, unitTicks(y, "s", 50), clock, true);
  return { area, y };
}

/** @param {Sheet} sheet @param {TunedLayout[]} layouts @param {string | undefined} chosen @param {string} clock */
function drawLayouts(sheet, layouts, chosen, clock) {
  const { theme } = sheet;
  const times = layouts.flatMap((layout) => [shownSeconds(layout), ...layout.seconds]);
  const { area, y } = drawTimeAxis(sheet, times, clock);
  const pitch = area.width / layouts.length;
  const bottom = area.y + area.height;
  layouts.forEach((layout, i) => {
    const x = area.x + (i + 0.5) * pitch;
    const top = Number(y(shownSeconds(layout)));
    const colour =
      layout.mean_seconds === null ? theme.usual : layout.name === chosen ? theme.green : theme.blue;
    const width = Math.min(48, 0.7 * pitch);
    sheet.box(x - width / 2, top, width, bottom - top, colour);
    for (const time of layout.seconds) sheet.mark(x, Number(y(time)), theme.orange, 24);
    layout.name.split(/ (?!\d|node)/).forEach((word, line) => {
      sheet.text(x, bottom + 13 * (line + 1), word, { size: 11, anchor: "middle", room: pitch - 2 });
    });
    sheet.spot({ x: x - pitch / 2, y: area.y, width: pitch, height: area.height }, tipOf(layout));
  });
  sheet.text(area.x + area.width / 2, bottom + 54, "ranks on a node × threads of a rank", {
    fill: theme.soft,
    anchor: "middle",
    room: area.width,
  });
  sheet.height = bottom + 62;
  drawLegend(
    sheet,
    [
      ["chosen", theme.green],
      ["mean time", theme.blue],
      ["wall time until it was ended", theme.usual],
      ["one run", theme.orange, d3.symbolCircle],
    ],
    area.x,
  );
}

/** @param {Sheet} sheet @param {TunedLayout[]} fastest on each number of nodes @param {string} clock */
function drawSizes(sheet, fastest, clock) {
  const { theme } = sheet;
  const { area, y } = drawTimeAxis(sheet, fastest.map(shownSeconds), clock);
  const most = Math.max(...fastest.map((layout) => Number(layout.node_hours)));
  const x = d3.scaleLinear([0, 1.15 * most], [area.x, area.x + area.width]);
  const ticks = { values: x.ticks(Math.max(2, area.width / 90)), text: nodeHoursText };
  drawAxis(sheet, "bottom", area, x, ticks, "node-hours of a run");
  const points = fastest.map((layout) => [x(Number(layout.node_hours)), y(shownSeconds(layout))].map(Number));
  for (const [[x1, y1], [x2, y2]] of d3.pairs(points)) sheet.line(x1, y1, x2, y2, theme.soft);
  fastest.forEach((layout, i) => {
    const [left, top] = points[i];
    sheet.mark(left, top, theme.blue);
    sheet.text(left, top - 13, counted(layout.nodes, "node"), { size: 11, anchor: "middle" });
    sheet.spot({ x: left - 12, y: top - 12, width: 24, height: 24 }, tipOf(layout));
  });
}

/** @param {TuneFigures} figures @param {{ has_timer: boolean }} details */
export function tunePage({ verdict, best, script, order, interrupted, notes, layouts }, details) {
  const clock = details.has_timer ? "time, by the program's timer" : "wall time";
  const [typed, ...others] = layouts;
  const nodes = d3.max(others, (layout) => layout.nodes);
  const onAllNodes = others
    .filter((layout) => layout.nodes === nodes || layout.name === best?.name)
    .sort((a, b) => a.threads - b.threads || a.ranks_per_node - b.ranks_per_node);
  const shown = [typed, ...onAllNodes].filter((layout) => shownSeconds(layout) > 0);
  const timed = layouts
    .filter((layout) => layout.mean_seconds !== null)
    .sort((a, b) => a.nodes - b.nodes || shownSeconds(a) - shownSeconds(b));
  const fastest = timed.filter((layout, i) => layout.nodes !== timed[i - 1]?.nodes);
  const byTime = others.sort((a, b) => d3.ascending(a.mean_seconds ?? Infinity, b.mean_seconds ?? Infinity));
  const rows = [typed, ...byTime].map((layout) => [
    layout.name,
    layout.result,
    ...[layout.nodes, layout.ranks, layout.threads, layout.seconds.length].map((count) => amount(count, "")),
    layout.mean_seconds === null ? "" : amount(layout.mean_seconds, "s"),
    layout.speedup === null ? "" : amount(layout.speedup, "×"),
    nodeHoursText(layout.node_hours),
  ]);
  return [
    interrupted && banner("The tuning was interrupted.", ["These are the runs that had ended."]),
    section(
      "answer",
      capitalised(verdict.replace(/^none:/, "no verdict:")),
      order && remark(`The order of the ranks: ${order}.`),
      script && subheading("For the job script"),
      script && commandLine(script),
      block(
        "row",
        shown.length > 0 &&
          new Plot("Time by layout", (sheet) => drawLayouts(sheet, shown, best?.name, clock)).figure,
        fastest.length > 1 &&
          new Plot("Time against node-hours", (sheet) => drawSizes(sheet, fastest, clock)).figure,
      ),
      table(
        ["Layout", "Result", "nodes", "ranks", "threads", "runs", "mean time", "speed-up", "node-hours"],
        rows,
        2,
        rows.length,
      ),
      ...notes.map((note) => remark(sentence(note))),
    ),
  ];
}
