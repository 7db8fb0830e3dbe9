/** @import { Sheet } from "rankfit/plots/sheet.js" */
import { drawLegend } from "rankfit/plots/axes.js";
import { Plot } from "rankfit/plots/plot.js";
import { textWidth } from "rankfit/plots/sheet.js";
import { notCollected, remark, section, table } from "rankfit/support/dom.js";
import { amount, counted, withoutFolders } from "rankfit/support/format.js";

/** An indented tree. Only a frame where ranks part ways is indented, and names them.
 * @param {Sheet} sheet @param {Hang["frames"]} frames */
function drawStacks(sheet, frames) {
  const pitch = 20;
  const { theme } = sheet;
  const all = frames.reduce((sum, { depth, count }) => sum + (depth === 1 ? count : 0), 0);
  /** The last frame at each depth. @type {{ x: number, y: number, ranks: string }[]} */
  const path = [];
  /** Those that have a brother. @type {Set<number>} */
  const branches = new Set();
  /** @type {number[]} */
  const open = [];
  frames.forEach(({ depth }, i) => {
    if (open[depth] !== undefined) branches.add(open[depth]).add(i);
    open.length = depth;
    open[depth] = i;
  });
  let y = -pitch / 2;
  frames.forEach(({ depth, name, location, ranks, count }, i) => {
    const parent = path[depth - 1];
    const x = parent ? Math.min(sheet.width / 2, parent.x + (branches.has(i) ? 18 : 0)) : 8;
    y += parent || i === 0 ? pitch : 1.5 * pitch;
    path[depth] = { x, y, ranks };
    if (parent) sheet.box(parent.x - 1, parent.y, 2, y - parent.y + 1, theme.rule);
    if (parent) sheet.box(parent.x, y - 1, x - parent.x, 2, theme.rule);
    const isFew = count <= all / 4;
    sheet.mark(x, y, isFew ? theme.red : theme.blue, 60, isFew ? d3.symbolDiamond : d3.symbolCircle);
    const whose = branches.has(i) || parent?.ranks !== ranks ? `${counted(count, "rank")}: ${ranks}` : "";
    const label = `${name} ${withoutFolders(location)}`;
    const room = sheet.width - x - 12;
    const taken = Math.min(textWidth(label) + 1, whose ? 0.6 * room : room);
    sheet.text(x + 12, y, label, { room: taken });
    sheet.text(x + 24 + taken, y, whose, { bold: true, room: room - taken - 12 });
    sheet.spot({ x, y: y - pitch / 2, width: room, height: pitch }, [
      name,
      location,
      `${counted(count, "rank")}: ${ranks}`,
    ]);
  });
  sheet.height = y + pitch / 2 + 4;
  drawLegend(sheet, [
    ["a quarter of the ranks or fewer", theme.red, d3.symbolDiamond],
    ["more", theme.blue, d3.symbolCircle],
  ]);
}

/** @param {Hang | null} hang */
export function hangSection(hang) {
  const title = "Stacks of a hang";
  if (!hang) return section("hang", title, notCollected("hang", "--hang-timeout SECONDS"));
  const rows = hang.classes.map(({ ranks, activity, path }) => [ranks, activity, path]);
  const leftOut = hang.frames_left_out > 0 || hang.class_count > rows.length;
  return section(
    "hang",
    title,
    remark(`Classes of ranks that behave alike: ${amount(hang.class_count, "")}. The smallest is first.`),
    table(["Who", "Does what", "Where"], rows, 3),
    hang.frames.length > 0 && new Plot("Merged stacks", (sheet) => drawStacks(sheet, hang.frames)).figure,
    leftOut && remark("This is only the start; 'rankfit stacks' has all."),
  );
}
