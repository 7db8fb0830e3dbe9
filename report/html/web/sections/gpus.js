/** @import { Sheet } from "rankfit/plots/sheet.js" */
import { drawGpuLinks } from "rankfit/plots/gpu_links.js";
import { Plot } from "rankfit/plots/plot.js";
import { block, cards, choice, section, subheading, table } from "rankfit/support/dom.js";
import { amount, withoutFolders } from "rankfit/support/format.js";

/** @param {GpuFigures} gpus */
function workViews(gpus) {
  /** @param {number} seconds */
  const share = (seconds) => amount(gpus.seconds > 0 ? seconds / gpus.seconds : 0, "%");
  /** @param {string} title @param {GpuRow[]} rows @param {string[]} headings
   * @param {(row: GpuRow) => string[]} cellsOf those between the line and the time */
  const view = (title, rows, [name, ...headings], cellsOf) =>
    rows.length > 0 &&
    block(
      "",
      subheading(title),
      table(
        [name, "Line", ...headings, "time", "of the run"],
        rows.map((row) => [
          row.name,
          withoutFolders(row.location),
          ...cellsOf(row),
          amount(row.seconds, "s"),
          share(row.seconds),
        ]),
        2,
        6,
      ),
    );
  /** @param {GpuRow} row */
  const count = (row) => [amount(row.count, "")];
  return [
    cards(
      ["At work", share(gpus.busy_seconds), `${amount(gpus.busy_seconds, "s")} for the mean rank`],
      ["Idle", share(gpus.idle_seconds), amount(gpus.idle_seconds, "s")],
    ),
    view("Kernels", gpus.kernels, ["Kernel", "runs"], count),
    view("Kernels by the line that launched them", gpus.lines, ["Longest kernel", "runs"], count),
    view("Copies", gpus.copies, ["Kind", "copies", "moved", "rate"], (row) => [
      ...count(row),
      amount(Number(row.bytes), "B"),
      `${amount(Number(row.bytes_per_second), "B")}/s`,
    ]),
    view("What the CPU did while the GPU stood idle", gpus.idle, ["Function"], () => []),
    view("Waits for the GPU", gpus.waits, ["Call", "calls"], count),
  ];
}

/** @param {GpuHost[]} hosts */
function linkViews(hosts) {
  let [shown] = hosts;
  /** @param {string} title @param {Side} side */
  const plotOf = (title, side) =>
    new Plot(title, (/** @type {Sheet} */ sheet) => drawGpuLinks(sheet, shown, side));
  const plots = [plotOf("GPU links, default", "default"), plotOf("GPU links, mapped", "mapped")];
  const select = choice(
    "Host",
    hosts.map((host) => host.name),
    (i) => {
      shown = hosts[i];
      for (const plot of plots) plot.refresh();
    },
  );
  return [block("controls", select), block("row", ...plots.map((plot) => plot.figure))];
}

/** Nothing for a job without GPUs. @param {ReportFigures} figures @param {GpuHost[]} hosts */
export const gpuSection = ({ gpus }, hosts) =>
  (gpus !== null || hosts.length > 0) &&
  section("gpus", "GPUs", ...(gpus ? workViews(gpus) : []), ...(hosts.length > 0 ? linkViews(hosts) : []));
