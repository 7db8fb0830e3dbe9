/** @import { Sheet } from "rankfit/plots/sheet.js" */
import { timeParts } from "rankfit/data/time_parts.js";
import { drawLegend } from "rankfit/plots/axes.js";
import { Plot } from "rankfit/plots/plot.js";
import { verdictTitle, verdictViews } from "rankfit/sections/verdict.js";
import { element, remark, section, subheading } from "rankfit/support/dom.js";
import { amount, capitalised, counted } from "rankfit/support/format.js";

/** @param {Sheet} sheet @param {Record<TimePart, number>} time @param {number} seconds */
function drawSplit(sheet, time, seconds) {
  const parts = timeParts.filter(([key]) => time[key] >= 0.0005 * seconds);
  let x = 0;
  for (const [key, name, colour] of parts) {
    const box = { x, y: 0, width: (sheet.width * time[key]) / seconds, height: 22 };
    sheet.box(x, box.y, box.width, box.height, sheet.theme[colour]);
    sheet.spot(box, [name, amount(time[key] / seconds, "%"), `${amount(time[key], "s")} in the mean rank`]);
    x += box.width;
  }
  sheet.height = 26;
  drawLegend(
    sheet,
    parts.map(([key, name, colour]) => [`${name} ${amount(time[key] / seconds, "%")}`, sheet.theme[colour]]),
  );
}

/** @param {Efficiency} efficiency */
function efficiencyText({ overall, parallel, load_balance: balance, serialisation, transfer, io, threads }) {
  /** @type {[string, number | null][]} */
  const factors = [
    ["load balance", balance],
    ["serialisation", serialisation],
    ["transfer", transfer],
    ["communication", transfer === null ? parallel / (balance || 1) : null],
    ["not in I/O", io < 0.9995 ? io : null],
    ["threads", threads < 0.9995 ? threads : null],
  ];
  const texts = factors.flatMap(([name, value]) => (value === null ? [] : `${name} ${amount(value, "%")}`));
  return `Efficiency: ${amount(overall, "%")} = ${texts.join(" × ")}. `;
}

/** @param {NodeUse} use */
function nodeText({
  fullest_host: host,
  memory_bytes: bytes,
  host_memory_bytes: room,
  busy_cores: busy,
  host_cores: cores,
}) {
  return (
    `Memory: ${amount(bytes, "B")} ${room ? `of the ${amount(room, "B")} of` : "on"} host ${host}, at the peak. ` +
    `Cores: ${busy.toFixed(1)} of a host${cores ? `'s ${amount(cores, "")}` : ""} were busy, on average.`
  );
}

/** @param {Advice} advice @param {number} position */
function adviceItem({ kind, finding, evidence, remedy, seconds, share, location, function: name }, position) {
  const gain =
    kind !== "hang" && seconds > 0 && `at most ${amount(seconds, "s")} (${amount(share, "%")}) to gain`;
  const summary = element(
    "summary",
    {},
    capitalised(finding),
    location && element("code", { className: "soft" }, ` ${location.includes("+0x") ? name : location}`),
    gain && element("span", { className: "gain" }, gain),
  );
  const reasons = [remark(`Evidence: ${evidence}`), remark(`Remedy: ${remedy}`)];
  if (kind === "hang") reasons.push(remark(element("a", { href: "#hang" }, "See the merged stacks")));
  return element("li", {}, element("details", { open: position === 0 }, summary, ...reasons));
}

/** @param {ReportFigures} figures */
export function answerSection(figures) {
  const { diagnosis, mapping, advice, no_advice, time, seconds, efficiency, nodes } = figures;
  const notes = [
    ...figures.notes.filter((note) => !figures.missing.includes(note)),
    ...(mapping?.notes ?? []),
  ];
  const verdict = [
    time && element("h3", { className: "verdict" }, verdictTitle(figures)),
    ...verdictViews(figures),
  ];
  const findings = [
    subheading("Advice, the weightiest first"),
    no_advice
      ? remark(`None: ${no_advice}`)
      : element("ol", { className: "advice" }, ...advice.map(adviceItem)),
  ];
  const hasSplit = seconds > 0 && diagnosis.kind !== "hang";
  const leadsWithVerdict = !time || advice[0]?.kind === "remap";
  return section(
    "answer",
    time ? diagnosis.sentence : verdictTitle(figures),
    remark(`${figures.input}: ${counted(figures.ranks, "rank")}`, time && `, ${amount(seconds, "s")}`),
    time && hasSplit && new Plot("Split of the run", (sheet) => drawSplit(sheet, time, seconds)).figure,
    remark(hasSplit && efficiency && efficiencyText(efficiency), nodes && nodeText(nodes)),
    ...notes.map((note) => remark(`Note: ${note}`)),
    ...(leadsWithVerdict ? [...verdict, ...findings] : [...findings, ...verdict]),
  );
}
