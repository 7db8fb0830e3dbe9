/** @import { Sheet } from "rankfit/plots/sheet.js" */
/** @import { BarRow } from "rankfit/plots/bars.js" */
import { drawBars } from "rankfit/plots/bars.js";
import { Plot } from "rankfit/plots/plot.js";
import { block, cards, commandLine, element, remark, section, subheading } from "rankfit/support/dom.js";
import { amount, capitalised, counted, roughChange, sentence } from "rankfit/support/format.js";

/** @param {Advice[]} advice */
const hangs = (advice) => advice[0]?.kind === "hang";

/** @param {ReportFigures} figures */
function headline({ advice, mapping, ranks }) {
  if (hangs(advice)) return "The job hangs";
  if (!mapping && advice.length > 0) return capitalised(advice[0].finding);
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
  const links = prediction?.bottlenecks ?? [];
  const bottleneck = links.length > 0 && {
    link: links.map(({ link }) => link).join(", then "),
    default: links[0].default,
    mapped: links[links.length - 1].mapped,
  };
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
    bottleneck && ["Busiest link", changeOf(bottleneck), `${bottleneck.link}: ${bytesOf(bottleneck)}`],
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
function launchLines({ mapping, launch, advice }) {
  if (hangs(advice) && !mapping?.use_it) return [];
  if (!mapping?.use_it) return launch ? [subheading("Launch it as before"), commandLine(launch)] : [];
  if (!mapping.trial_command) return [subheading("Write the placement with"), commandLine(mapping.command)];
  const trial = element("summary", { className: "soft" }, "Measure the gain first");
  return [
    subheading("Launch it with"),
    commandLine(mapping.command),
    element("details", {}, trial, commandLine(mapping.trial_command)),
  ];
}

/** @param {Advice} advice @param {number} position */
function adviceItem({ kind, finding, evidence, remedy, seconds, share, location }, position) {
  const gain =
    kind !== "hang" && seconds > 0 && `at most ${amount(seconds, "s")} (${amount(share, "%")}) to gain`;
  const summary = element(
    "summary",
    {},
    capitalised(finding),
    location && element("code", { className: "soft" }, ` ${location}`),
    gain && element("span", { className: "gain" }, gain),
  );
  const reasons = [remark(`Evidence: ${evidence}`), remark(`Remedy: ${remedy}`)];
  if (kind === "hang") reasons.push(remark(element("a", { href: "#hang" }, "See the merged stacks")));
  return element("li", {}, element("details", { open: position === 0 }, summary, ...reasons));
}

/** @param {ReportFigures} figures */
export function answerSection(figures) {
  const { mapping, advice, placement, no_advice } = figures;
  // What is predicted from a part of the traffic would only tempt.
  const isTrusted = mapping?.use_it || figures.missing.length === 0;
  const prediction = isTrusted && mapping?.prediction;
  const reason = mapping?.reason ?? placement;
  const notes = [
    ...figures.notes.filter((note) => !figures.missing.includes(note)),
    ...(mapping?.notes ?? []),
  ];
  return section(
    "answer",
    headline(figures),
    reason &&
      element(
        "p",
        {},
        hangs(advice) || (!mapping && advice.length > 0) ? `Placement: ${placement}.` : sentence(reason),
      ),
    remark(
      `${figures.input}: ${counted(figures.ranks, "rank")}`,
      figures.time && `, ${amount(figures.seconds, "s")}, ${amount(figures.mpi_share, "%")} of it in MPI`,
      mapping && `. Mapped onto ${mapping.machine.split(";")[0]}.`,
    ),
    block(
      "row",
      isTrusted && keyFigures(figures),
      prediction && new Plot(capitalised(prediction.of), (sheet) => drawGain(sheet, prediction)).figure,
    ),
    ...launchLines(figures),
    subheading("Advice, the weightiest first"),
    no_advice
      ? remark(`None: ${no_advice}`)
      : element("ol", { className: "advice" }, ...advice.map(adviceItem)),
    ...notes.map((note) => remark(`Note: ${note}`)),
  );
}
