/** @import { Sheet } from "rankfit/plots/sheet.js" */
/** @import { BarRow } from "rankfit/plots/bars.js" */
import { drawBars } from "rankfit/plots/bars.js";
import { Plot } from "rankfit/plots/plot.js";
import { block, cards, commandLine, element, remark, subheading } from "rankfit/support/dom.js";
import { amount, capitalised, roughChange, sentence } from "rankfit/support/format.js";

/** @param {ReportFigures} figures */
export function verdictTitle({ mapping, ranks }) {
  if (!mapping) return ranks === 1 ? "One process: nothing to place" : "The placement was not judged";
  if (!mapping.use_it) return "Keep the default placement";
  const { prediction } = mapping;
  if (!prediction || prediction.change === null || prediction.change > -0.005) return "Use the new placement";
  return `Use the new placement: ${roughChange(prediction.change).slice(1)} less ${prediction.of} is predicted`;
}

/** @param {Both<number>} both */
const changeOf = (both) => roughChange(both.default > 0 ? both.mapped / both.default - 1 : 0);

/** @param {ReportFigures} figures */
function keyFigures({ mapping }) {
  const prediction = mapping?.prediction;
  const offNode = mapping?.off_node_bytes;
  // Another link may be the busiest after mapping.
  const [first, last] = [prediction?.bottlenecks[0], prediction?.bottlenecks.at(-1)];
  const bottleneck = first && last && { default: first.default, mapped: last.mapped };
  /** @param {Both<number>} both */
  const bytesOf = (both) =>
    [both.default, both.mapped].map((bytes) => amount(bytes, "B").replace(" ", "\u00a0")).join(" → ");
  const range = prediction ? `${roughChange(prediction.best)} to ${roughChange(prediction.worst)}` : "";
  return cards(
    prediction &&
      (prediction.change === null
        ? ["Predicted", range, prediction.of]
        : ["Predicted", roughChange(prediction.change), `${prediction.of}, ${range}`]),
    typeof prediction?.ceiling === "number" && [
      "Ceiling",
      roughChange(prediction.ceiling),
      "if communication were free",
    ],
    mapping && !prediction && ["Mapping cost", changeOf(mapping.cost), "bytes × distance; not a speed-up"],
    bottleneck && [
      "Busiest link",
      changeOf(bottleneck),
      `${first.link}: ${bytesOf(bottleneck)}${last === first ? "" : ` on ${last.link}`}`,
    ],
    offNode && ["Off-node bytes", changeOf(offNode), bytesOf(offNode)],
  );
}

/** @param {Sheet} sheet @param {Prediction} prediction */
function drawGain(sheet, { of, change, best, worst, ceiling, speeds_are_given, replayed }) {
  /** @type {BarRow[]} */
  const rows = [
    { label: "default", values: [1], colour: "usual" },
    { label: "mapped", values: [1 + (change ?? worst)], range: [1 + best, 1 + worst] },
  ];
  if (ceiling !== null) rows.push({ label: "free communication", values: [1 + ceiling], colour: "sky" });
  const percent = d3.format(".0%");
  for (const row of rows) {
    const range = row.range?.map(percent).join(" to ");
    row.text = range && change === null ? range : percent(row.values[0]) + (range ? ` (${range})` : "");
  }
  drawBars(sheet, rows, [[of, "blue"]], "%", "");
  if (replayed && !speeds_are_given) return "By a replay of the run; not measured.";
  return speeds_are_given
    ? "By the model, at the given link speeds; not measured."
    : "By the model, at assumed link speeds; 'rankfit calibrate' measures them.";
}

/** @param {ReportFigures} figures */
function launchLines({ mapping, launch, diagnosis }) {
  if (diagnosis.kind === "hang" && !mapping?.use_it) return [];
  if (!mapping?.use_it) return launch ? [subheading("Launch it as before"), commandLine(launch)] : [];
  if (!mapping.trial_command) return [subheading("Write the placement with"), commandLine(mapping.command)];
  const trial = element("summary", { className: "soft" }, "Measure the gain first");
  return [
    subheading("Launch it with"),
    commandLine(mapping.command),
    element("details", {}, trial, commandLine(mapping.trial_command)),
  ];
}

/** What stands under the title. @param {ReportFigures} figures */
export function verdictViews(figures) {
  const { mapping, placement } = figures;
  // What is predicted from a part of the traffic would only tempt.
  const isTrusted = mapping?.use_it || figures.missing.length === 0;
  const prediction = isTrusted && mapping?.prediction;
  const reason = mapping?.reason ?? placement;
  return [
    reason && remark(sentence(reason), mapping && ` Mapped onto ${mapping.machine.split(";")[0]}.`),
    block(
      "row",
      isTrusted && keyFigures(figures),
      prediction && new Plot(capitalised(prediction.of), (sheet) => drawGain(sheet, prediction)).figure,
    ),
    ...launchLines(figures),
  ];
}
