/** @import { Sheet } from "rankfit/plots/sheet.js" */
import { drawLegend } from "rankfit/plots/axes.js";
import { amount } from "rankfit/support/format.js";

/** The GPUs of one host in a ring. A link is as thick as it is wide, and coloured by its bytes.
 * @param {Sheet} sheet @param {GpuHost} host @param {Side} side */
export function drawGpuLinks(sheet, host, side) {
  const { theme } = sheet;
  const [width, height] = [76, 34];
  const radius = Math.min(150, (sheet.width - width) / 2 - 4);
  const centres = host.gpus.map((_, i) => {
    const angle = (2 * Math.PI * (i + 0.5)) / host.gpus.length;
    return {
      x: sheet.width / 2 + radius * Math.sin(angle),
      y: height / 2 + 4 + radius * (1 - Math.cos(angle)),
    };
  });
  const bandwidths = new Map(host.links.map(([a, b, bandwidth]) => [`${a} ${b}`, bandwidth]));
  const bytes = new Map(host[side].pairs.map(([a, b, sum]) => [`${a} ${b}`, sum]));
  const widest = Math.max(...bandwidths.values());
  const most = d3.max([...host.default.pairs, ...host.mapped.pairs], (pair) => pair[2]) ?? 0;
  const pairs = [...new Set([...bandwidths.keys(), ...bytes.keys()])]
    .map((key) => {
      const [a, b] = key.split(" ").map(Number);
      return { a, b, bandwidth: bandwidths.get(key) ?? 0, sum: bytes.get(key) ?? 0 };
    })
    .sort((one, other) => one.sum - other.sum);
  /** @param {number} bandwidth */
  const way = (bandwidth) => (bandwidth > 0 ? `a link of ${amount(bandwidth, "B")}/s` : "PCIe");
  for (const { a, b, bandwidth, sum } of pairs) {
    const [from, to] = [centres[a], centres[b]];
    const colour = sum > 0 ? theme.load(sum / most) : theme.rule;
    const line = sheet.line(from.x, from.y, to.x, to.y, colour, 1.5 + 6 * (bandwidth / widest) ** 2);
    if (bandwidth === 0) line.attr("stroke-dasharray", "4 4");
  }
  centres.forEach(({ x, y }, gpu) => {
    const area = { x: x - width / 2, y: y - height / 2, width, height };
    const card = sheet.svg.append("rect").attr("x", area.x).attr("y", area.y).attr("rx", 4);
    card.attr("width", width).attr("height", height).attr("fill", theme.tint).attr("stroke", theme.soft);
    const ranks = host[side].ranks[gpu];
    const users = ranks.length > 0 ? `rank${ranks.length > 1 ? "s" : ""} ${ranks.join(", ")}` : "unused";
    sheet.text(x, y - 7, host.gpus[gpu], { anchor: "middle", bold: true, room: width - 4 });
    sheet.text(x, y + 8, users, { anchor: "middle", size: 11, room: width - 4 });
    const partners = pairs
      .filter(({ a, b, sum }) => sum > 0 && (a === gpu || b === gpu))
      .reverse()
      .map(
        ({ a, b, bandwidth, sum }) =>
          `${amount(sum, "B")} with ${host.gpus[a + b - gpu]}, over ${way(bandwidth)}`,
      );
    sheet.spot(area, [`${host.gpus[gpu]}: ${users}`, ...partners.slice(0, 8)]);
  });
  sheet.height = 2 * radius + height + 12;
  if (most > 0)
    drawLegend(
      sheet,
      [
        ["no bytes", theme.rule],
        [amount(most / 4, "B"), theme.load(0.25)],
        [amount(most, "B"), theme.load(1)],
      ],
      0,
    );
  return `The thickest line is ${way(widest)}. A dashed line has no link, and takes PCIe.`;
}
