/** @import { Sheet } from "rankfit/plots/sheet.js" */
import { timeParts } from "rankfit/data/time_parts.js";
import { drawBars, drawColumns } from "rankfit/plots/bars.js";
import { Plot } from "rankfit/plots/plot.js";
import { block, choice, element, remark, section, subheading, table } from "rankfit/support/dom.js";
import { amount, counted, span } from "rankfit/support/format.js";

/** @param {Sheet} sheet @param {RankDetails} ranks */
function drawRankTimes(sheet, ranks) {
  const parts = timeParts.filter(([key]) => key === "compute" || ranks[key].some(Boolean));
  const work = (/** @type {number} */ rank) =>
    (ranks.compute[rank] ?? -1) + Number(ranks.io[rank]) + Number(ranks.idle[rank]);
  const sharing = drawColumns(sheet, {
    count: ranks.compute.length,
    // A mean would hide the one rank that the others wait for.
    column: (first, last) => {
      let rank = first;
      for (let other = first; other <= last; other++) if (work(other) > work(rank)) rank = other;
      if (ranks.compute[rank] === null)
        return { values: [], lines: [span("rank", first, last), "no record"] };
      const values = parts.map(([key]) => Number(ranks[key][rank]));
      return {
        values,
        lines: [`rank ${rank}`, ...parts.map(([, name], i) => `${name}: ${amount(values[i], "s")}`)],
      };
    },
    series: parts.map(([, name, colour]) => [name, colour]),
    unit: "s",
    xTitle: "rank",
    yTitle: "time",
  });
  return sharing > 1 ? `Of each ${sharing} ranks, the one that is least in MPI is shown.` : "";
}

/** @param {ReportFigures} figures */
function functionPlot({ mpi_functions: functions, seconds }) {
  if (functions.length === 0) return remark("The program made no MPI calls.");
  const rows = functions.map(({ name, calls, share }) => ({
    label: name,
    values: [share * seconds],
    tip: `${counted(calls, "call")} in all`,
  }));
  const draw = (/** @type {Sheet} */ sheet) =>
    drawBars(sheet, rows.slice(0, 10), [["time", "blue"]], "s", "time in the mean rank");
  return new Plot("MPI functions", draw).figure;
}

/** @param {ReportFigures} figures */
function functionTable({ mpi_functions: functions, seconds }) {
  const rows = functions.map(({ name, calls, share }) => [
    name,
    amount(calls, ""),
    amount(share * seconds, "s"),
    amount(share, "%"),
  ]);
  return rows.length > 0 && table(["MPI function", "calls", "mean rank", "of the run"], rows);
}

/** @param {Sheet} sheet @param {Counter} counter @param {RankDetails["counters"][0]} bars @param {number} ranks */
function drawCounter(sheet, { name, unit }, { width, mean, most }, ranks) {
  const sharing = drawColumns(sheet, {
    count: mean.length,
    column: (first, last) => {
      const value = Math.max(...most.slice(first, last + 1));
      const whose = span("rank", first * width, Math.min(ranks, (last + 1) * width) - 1);
      return mean[first] === null && value === 0
        ? null
        : { values: [value], lines: [whose, amount(value, unit)] };
    },
    series: [[name, "blue"]],
    unit,
    xTitle: "rank",
    yTitle: name,
    tickText: (bar) => String(bar * width),
  });
  return sharing * width > 1 ? `Of each ${sharing * width} ranks, the highest is shown.` : "";
}

/** @param {ReportFigures} figures @param {RankDetails} details */
function counterViews({ counters, ranks }, details) {
  const known = counters.filter((counter) => counter.mean !== undefined);
  if (known.length === 0) return [];
  let chosen = known.find((counter) => counter.name === "Peak memory") ?? known[0];
  known.sort((a, b) => Number(b === chosen) - Number(a === chosen));
  const plot = new Plot("Counter of each rank", (sheet) =>
    drawCounter(sheet, chosen, details.counters[counters.indexOf(chosen)], ranks),
  );
  const names = known.map((counter) => counter.name);
  const select = choice("Counter", names, (i) => {
    chosen = known[i];
    plot.refresh();
  });
  const rows = known.map(({ name, unit, mean, least, most, most_rank }) => [
    name,
    ...[mean, least, most].map((value) => amount(Number(value), unit)),
    String(most_rank),
  ]);
  const summary = table(["Counter", "mean", "least", "most", "in rank"], rows);
  return [subheading("Counters"), block("controls", select), block("row", plot.figure, summary)];
}

/** @param {ReportFigures} figures @param {RankDetails | null} ranks */
export function timeSection(figures, ranks) {
  const title = "Where time goes";
  const { time, counters } = figures;
  if (!time || !ranks)
    return section("time", title, remark("A matrix has no times; 'rankfit profile' records them."));
  const parts = timeParts.flatMap(([key, name]) =>
    time[key] > 0 ? `${amount(time[key], "s")} ${name}` : [],
  );
  return section(
    "time",
    title,
    element("p", {}, `The mean rank has ${parts.join(", ") || "no time"}.`),
    new Plot("Time of each rank", (sheet) => drawRankTimes(sheet, ranks), figures.ranks / 16).figure,
    block("row", functionPlot(figures), functionTable(figures)),
    ...counterViews(figures, ranks),
    ...[...new Set(counters.map((counter) => counter.unavailable))].map((why) => {
      const names = counters.filter((counter) => counter.unavailable === why).map((counter) => counter.name);
      return why && remark(`No ${names.join(", ")}: ${why}.`);
    }),
    remark("Other counters can be chosen with ", element("code", {}, "rankfit profile --counters"), "."),
  );
}
