/** @import { Sheet } from "rankfit/plots/sheet.js" */
/** @import { BarRow, Series } from "rankfit/plots/bars.js" */
import { drawBars } from "rankfit/plots/bars.js";
import { Plot } from "rankfit/plots/plot.js";
import { CallBrowser } from "rankfit/sections/flame.js";
import { block, notCollected, remark, section, subheading, table } from "rankfit/support/dom.js";
import { amount, sentence, withoutFolders } from "rankfit/support/format.js";

/** @param {Site} site */
const siteText = (site) => `${site.function} ${withoutFolders(site.location)}`.trim();

/** @param {string} title @param {BarRow[]} rows @param {Series} series @param {string} axisTitle */
const timeBars = (title, rows, series, axisTitle) =>
  new Plot(title, (/** @type {Sheet} */ sheet) => drawBars(sheet, rows.slice(0, 6), series, "s", axisTitle))
    .figure;

/** @param {string} title @param {SampleRow[]} rows @param {CallBrowser} browser */
function sampleTable(title, rows, browser) {
  const { unit } = browser;
  const cells = rows.map(({ name, location, share, mean, most, most_rank }) => [
    browser.link(name.replace(/^MPI\w+ in /, ""), name),
    location,
    amount(share, "%"),
    amount(mean, unit),
    amount(most, unit),
    String(most_rank),
  ]);
  const headings = ["Function", "Line", unit === "s" ? "of the run" : "share", "mean", "most", "in rank"];
  return rows.length > 0 && block("", subheading(title), table(headings, cells, 2, 8));
}

/** @param {ReportFigures} figures @param {CallDetails | null} calls */
export function codeSection({ samples }, calls) {
  const title = "Call paths";
  if (!samples) return section("code", title, notCollected("samples", "--collect samples"));
  if (!calls) return section("code", title, remark("The run was too short for a sample."));
  const browser = new CallBrowser(calls, samples.event === "time" ? "s" : "");
  return section(
    "code",
    title,
    remark(`From ${amount(samples.count, "")} samples of ${samples.event}.`),
    ...browser.elements(),
    sampleTable("Hottest lines", samples.lines, browser),
    sampleTable("MPI time by call site", samples.mpi, browser),
  );
}

/** @param {ReportFigures} figures */
function regionViews({ regions, collectors, notes }) {
  if (regions.length === 0) {
    const wasOn = collectors.includes("openmp") || collectors.includes("openacc");
    const reasons = notes.filter((note) => /^there are no Open(MP|ACC) figures/.test(note)).map(sentence);
    return [
      wasOn
        ? remark(reasons.join(" ") || "No region was seen.")
        : notCollected("regions", "--collect openmp,openacc"),
    ];
  }
  const bars = regions
    .filter((region) => region.kind === "parallel")
    .map((region) => ({ label: siteText(region), values: [region.seconds, Number(region.wait)] }));
  /** @type {Series} */
  const series = [
    ["in the region", "blue"],
    ["waiting at barriers", "orange"],
  ];
  const rows = regions.map((region) => [
    `${region.interface === "openmp" ? "OpenMP" : "OpenACC"} ${region.kind}`,
    siteText(region),
    amount(region.count, ""),
    region.threads?.toPrecision(3).replace(/\.0+$/, ""),
    ...[region.seconds, region.wait, region.imbalance].map((time) => time !== undefined && amount(time, "s")),
    region.bytes > 0 && amount(region.bytes, "B"),
  ]);
  return [
    bars.length > 0 && timeBars("Parallel regions", bars, series, "time"),
    table(["Region", "In", "runs", "threads", "time", "wait", "imbalance", "moved"], rows, 2),
  ];
}

/** @param {ReportFigures} figures */
function lockViews({ locks, collectors }) {
  if (locks.length === 0)
    return [
      collectors.includes("locks") ? remark("No lock was taken.") : notCollected("locks", "--collect locks"),
    ];
  const bars = locks.map((lock) => ({
    label: siteText(lock.holder),
    values: [lock.hold, lock.wait],
    tip: lock.kind,
  }));
  /** @type {Series} */
  const series = [
    ["held", "blue"],
    ["waited for", "orange"],
  ];
  const rows = locks.map((lock) => [
    lock.kind,
    siteText(lock.holder),
    lock.waiter && siteText(lock.waiter),
    lock.pattern,
    ...[lock.acquisitions, lock.contended].map((count) => amount(count, "")),
    ...[lock.wait, lock.hold].map((time) => amount(time, "s")),
  ]);
  return [
    timeBars("Locks, by where they are held", bars, series, "time"),
    table(["Lock", "Held in", "Waited for in", "Pattern", "taken", "contended", "wait", "hold"], rows, 4),
  ];
}

/** @param {ReportFigures} figures */
export const threadSection = (figures) =>
  section("threads", "OpenMP regions and locks", ...regionViews(figures), ...lockViews(figures));
