/** @import { BarRow, Series } from "rankfit/plots/bars.js" */
import { drawBars } from "rankfit/plots/bars.js";
import { Plot } from "rankfit/plots/plot.js";
import { banner, block, cards, notCollected, remark, section, table } from "rankfit/support/dom.js";
import { amount, capitalised, signed, withoutFolders } from "rankfit/support/format.js";

/** @param {Change} change */
const changeName = ({ name, location }) => `${name} ${withoutFolders(location ?? "")}`.trim();

/** @param {string} title @param {Change[]} changes @param {boolean} scales */
function changeViews(title, changes, scales) {
  const largest = changes.toSorted((a, b) => Math.abs(b.lost) - Math.abs(a.lost));
  /** @type {BarRow[]} */
  const bars = largest.slice(0, 10).map((change) => ({
    label: changeName(change),
    values: [change.lost],
    colour: change.lost > 0 ? "red" : "blue",
    text: signed(change.lost, "s"),
    tip: change.path,
  }));
  const what = scales ? "lost" : "change";
  const axisTitle = scales ? "time lost against ideal scaling" : "the second run's time, less the first's";
  const rows = largest.map((change) => [
    changeName(change),
    ...[change.first, ...(scales ? [change.expected] : []), change.second].map((time) => amount(time, "s")),
    signed(change.lost, "s"),
    signed(change.share, "%"),
  ]);
  return block(
    bars.some((bar) => bar.label.length > 30) ? "" : "row",
    new Plot(title, (sheet) => drawBars(sheet, bars, [[what, "blue"]], "s", axisTitle)).figure,
    table(["", "first", ...(scales ? ["ideal"] : []), "second", what, "of the second run"], rows),
  );
}

/** @param {DiffFigures} figures @param {DiffDetails} details */
export function diffPage(
  { scaling, workers, run, in_mpi, in_io, lines, functions, notes },
  { inputs, missing },
) {
  const scales = scaling !== null;
  /** @type {Series} */
  const series = [
    ["first", "usual"],
    ["second", "blue"],
  ];
  if (scales) series.splice(1, 0, ["ideal", "sky"]);
  const bars = [run, in_mpi, ...(in_io.first + in_io.second > 0.01 * run.second ? [in_io] : [])].map(
    ({ name, first, expected, second }) => ({
      label: name,
      values: scales ? [first, expected, second] : [first, second],
    }),
  );
  return [
    missing.length > 0 && banner("A profile is partial.", missing),
    section(
      "answer",
      scales
        ? `${capitalised(scaling)} scaling from ${workers[0]} to ${workers[1]} ranks or threads is ${amount(run.expected / run.second, "%")} efficient`
        : `The second run takes ${(run.second / run.first).toPrecision(3)} times as long as the first`,
      remark("One run each says nothing about noise."),
      block(
        "row",
        cards(
          ["First run", amount(run.first, "s"), inputs[0]],
          ["Second run", amount(run.second, "s"), inputs[1]],
          [scales ? "Lost" : "Change", signed(run.lost, "s"), `in MPI: ${signed(in_mpi.lost, "s")}`],
        ),
        new Plot("The job", (sheet) => drawBars(sheet, bars, series, "s", "")).figure,
      ),
      ...notes.filter((note) => !missing.includes(note)).map((note) => remark(`Note: ${note}`)),
    ),
    section(
      "lines",
      "Lines, in the busiest threads",
      lines.length > 0
        ? changeViews("Change by line", lines, scales)
        : notCollected("samples", "--collect samples"),
    ),
    section(
      "functions",
      "MPI functions, in the mean rank",
      functions.length > 0
        ? changeViews("Change by function", functions, scales)
        : remark("There were no MPI calls."),
    ),
  ];
}
