/** @import { Series } from "rankfit/plots/bars.js" */
import { drawBars, drawColumns } from "rankfit/plots/bars.js";
import { Plot } from "rankfit/plots/plot.js";
import { cards, remark, section, table } from "rankfit/support/dom.js";
import { amount, counted, sentence, withMinus } from "rankfit/support/format.js";

/** @type {Series} */
const runKinds = [
  ["recorded", "orange"],
  ["as typed", "usual"],
  ["mapped", "blue"],
  ["saved", "green"],
];
const actions = ["recorded", "as-typed", "mapped"];

/** @param {number} hours */
const nodeHours = (hours) => withMinus(d3.format(Math.abs(hours) >= 100 ? ",.0f" : ".3~r")(hours));

/** @param {number | null} speedup */
const speedupText = (speedup) => (speedup === null ? "" : amount(speedup, "×"));

/** @param {LoggedRun} run */
const startText = (run) => d3.timeFormat("%Y-%m-%d %H:%M")(new Date(run.date));

/** The mean times of some runs, by what rankfit did, with the saving on top. @param {LoggedRun[]} runs */
function runColumn(runs) {
  const [run] = runs;
  /** @param {(one: LoggedRun) => number} figure */
  const mean = (figure) => d3.sum(runs, figure) / runs.length;
  const values = [
    ...actions.map((action) => mean((one) => (one.action === action ? one.seconds : 0))),
    Math.max(
      0,
      mean((one) => (one.typed_seconds ?? one.seconds) - one.seconds),
    ),
  ];
  if (runs.length > 1)
    return {
      values,
      lines: [
        `${counted(runs.length, "run")} from ${startText(run)}`,
        `mean: ${amount(
          mean((one) => one.seconds),
          "s",
        )}`,
      ],
    };
  const typed = run.typed_seconds === null ? "" : `as typed: ${amount(run.typed_seconds, "s")}`;
  return {
    values,
    lines: [`${run.program}, ${startText(run)}`, `${run.action}: ${amount(run.seconds, "s")}`, typed],
  };
}

/** @param {JobTotals[]} jobs */
function jobsSection(jobs) {
  const promising = jobs.filter((job) => job.node_hours_to_gain).slice(0, 15);
  const total = d3.sum(jobs, (job) => job.node_hours_to_gain);
  const bars = promising.map((job) => ({
    label: `${job.user}: ${job.program}, ${counted(job.ranks, "rank")}`,
    values: [Number(job.node_hours_to_gain) / total],
    text: nodeHours(Number(job.node_hours_to_gain)),
    tip: job.profile,
  }));
  return section(
    "jobs",
    "Jobs, by the node-hours to gain",
    remark(
      "That is a prediction, of what mapping would have saved in the runs as typed. It is never counted as saved.",
    ),
    bars.length > 0 &&
      new Plot("Node-hours to gain", (sheet) =>
        drawBars(sheet, bars, [["node-hours", "blue"]], "%", "share of all that is to gain"),
      ).figure,
    table(
      ["User", "Program", "Profile", "ranks", "runs", "node-hours", "to gain", "saved"],
      jobs.map((job) => [
        job.user,
        job.program,
        job.profile,
        amount(job.ranks, ""),
        amount(job.runs, ""),
        nodeHours(job.node_hours),
        job.node_hours_to_gain === null ? "?" : nodeHours(job.node_hours_to_gain),
        nodeHours(job.saved_node_hours),
      ]),
      3,
    ),
  );
}

/** @param {HistoryFigures} figures */
export function historyPage({
  saved_node_hours: saved,
  basis,
  node_hours: used,
  own_node_hours: own,
  runs,
  jobs,
}) {
  if (runs.length === 0)
    return [
      section("answer", "No runs yet", remark("Put 'rankfit run --' before the launch line of a job.")),
    ];
  const plot = new Plot(
    "Run times",
    (sheet) => {
      const shared = drawColumns(sheet, {
        count: runs.length,
        column: (first, last) => runColumn(runs.slice(first, last + 1)),
        series: runKinds,
        unit: "s",
        xTitle: "run, oldest first",
        yTitle: "wall time",
        tickText: (run) => String(run + 1),
      });
      return shared > 1 ? `A column is the mean of ${shared} runs.` : "";
    },
    Math.max(1, runs.length / 20),
  );
  const mapped = runs.filter((run) => run.action === "mapped").length;
  const rows = runs.map((run) => [
    startText(run),
    run.job_id,
    run.program,
    run.action,
    run.reason,
    run.user,
    amount(run.nodes, ""),
    amount(run.seconds, "s"),
    speedupText(run.predicted_speedup),
    speedupText(run.measured_speedup),
  ]);
  return [
    section(
      "answer",
      `${nodeHours(Math.abs(saved))} node-hours ${saved < 0 ? "lost" : "saved"}`,
      remark(sentence(`the basis: ${basis}`)),
      cards(
        ["Runs", amount(runs.length, ""), `${amount(mapped, "")} of them mapped`],
        ["Node-hours used", nodeHours(used), `since ${startText(runs[0])}`],
        ["rankfit's own share", amount(used > 0 ? own / used : 0, "%"), "before and after the launches"],
      ),
      plot.figure,
    ),
    section(
      "runs",
      "The runs, newest first",
      table(
        ["Start", "Batch job", "Program", "Action", "Why", "User", "nodes", "time", "predicted", "measured"],
        rows.reverse(),
        6,
        20,
      ),
    ),
    jobs.length > 0 && jobsSection(jobs),
  ];
}
