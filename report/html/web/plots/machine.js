/** @import { Part } from "rankfit/plots/machine_layout.js" */
/** @import { Sheet } from "rankfit/plots/sheet.js" */
import { drawColourBar, unitTicks } from "rankfit/plots/axes.js";
import { coreArea, partsAbove, partsAt } from "rankfit/plots/machine_layout.js";
import { contains, textWidth } from "rankfit/plots/sheet.js";
import { amount, counted } from "rankfit/support/format.js";
import { inkOn } from "rankfit/support/theme.js";

/**
 * What the drawings of the two placements share.
 * @typedef {object} MachineScene
 * @property {Layout} layout
 * @property {Part} whole
 * @property {Both<Int32Array>} ranksAt for each slot; -1 if it is free
 * @property {number} mostSeconds of any link
 * @property {number} mostOffNode of any rank
 * @property {boolean} knowsAllPairs
 * @property {boolean} showsRankNumbers as colours, in place of off-node bytes
 * @property {{ rank: number, partners: [rank: number, bytes: number][] } | null} lit
 * @property {(rank: number) => void} light
 */

/** One placement on the machine, on one sheet. */
export class MachineDrawing {
  /** @param {Sheet} sheet @param {MachineScene} scene @param {Side} side */
  constructor(sheet, scene, side) {
    const { whole } = scene;
    const fit = Math.min(sheet.width / whole.width, 620 / whole.height, 52);
    this.sheet = sheet;
    this.scene = scene;
    this.side = side;
    this.area = {
      x: (sheet.width - fit * whole.width) / 2,
      y: 0,
      width: fit * whole.width,
      height: fit * whole.height + 1, // for the last outline
    };
    this.scale = fit / sheet.view.width;
    this.left = this.area.x - sheet.view.x * whole.width * this.scale;
    this.top = -sheet.view.y * whole.height * this.scale;
    /** Their colours, the most important last. @type {Map<number, string>} */
    this.litSlots = new Map();
    if (!scene.lit) return;
    const { rank, partners } = scene.lit;
    const { slots } = scene.layout[side];
    for (const [other, bytes] of partners.toReversed())
      this.litSlots.set(slots[other], sheet.theme.heat(bytes / partners[0][1]));
    this.litSlots.set(slots[rank], sheet.theme.red);
  }

  draw() {
    const { sheet, scene, area } = this;
    sheet.area = area;
    this.#drawPart(scene.whole);
    this.#drawLitCores();
    this.#drawScales();
    sheet.spotAt = (x, y) => (contains(area, x, y) ? this.#spotAt(x, y) : undefined);
  }

  /** @param {Area} area in the machine's units @returns {Area} */
  #onSheet({ x, y, width, height }) {
    const { scale } = this;
    return {
      x: this.left + x * scale,
      y: this.top + y * scale,
      width: width * scale,
      height: height * scale,
    };
  }

  /** @param {Link} link */
  #loadOf(link) {
    return link[this.side][1] / (this.scene.mostSeconds || 1);
  }

  /** The mean of the ranks in these slots. @param {number} first @param {number} count */
  #colourOf(first, count) {
    const { ranksAt, layout, showsRankNumbers, mostOffNode, lit } = this.scene;
    const { slots, off_node } = layout[this.side];
    let [sum, ranks] = [0, 0];
    for (let slot = first; slot < first + count; slot++) {
      const rank = ranksAt[this.side][slot];
      if (rank < 0) continue;
      sum += showsRankNumbers ? rank / (slots.length - 1) : off_node[rank] / (mostOffNode || 1);
      ranks++;
    }
    const { theme } = this.sheet;
    return ranks === 0 ? theme.tint : lit ? theme.rule : theme.heat(sum / ranks);
  }

  /** @param {Part} part */
  #drawPart(part) {
    const { sheet, area, scale } = this;
    const { theme } = sheet;
    const box = this.#onSheet(part);
    const { x, y, width, height } = box;
    if (x > area.x + area.width || y > area.height || x + width < area.x || y + height < 0) return;
    if (part.kind === "node" ? width < 14 : part.kind === "socket" && scale < 3)
      return sheet.box(x, y, width, height, this.#colourOf(part.firstSlot, part.slots));
    if (part.kind === "switch" || part.kind === "node") {
      sheet.box(x, y, width, height, part.kind === "switch" ? theme.tint : theme.paper);
      if (width > 16) sheet.outline(box, part.kind === "switch" ? theme.rule : theme.usual);
    }
    if (part.kind === "socket") sheet.box(x, y, width, height, theme.paper);
    for (let slot = part.firstSlot; slot < part.firstSlot + part.cores.length; slot++)
      this.#drawCore(
        this.#onSheet(coreArea(part, slot)),
        slot,
        this.litSlots.get(slot) ?? this.#colourOf(slot, 1),
      );
    if (part.bus) {
      const [first, last] = [part.parts[0], part.parts[part.parts.length - 1]].map((one) =>
        this.#onSheet(one),
      );
      const thickness = Math.min(8, 0.2 * first.height);
      const [across, down] = [last.x - first.x + thickness, last.y - first.y + thickness];
      const corner = [first.x + (first.width - thickness) / 2, first.y + (first.height - thickness) / 2];
      sheet.box(corner[0], corner[1], across, thickness, theme.load(this.#loadOf(part.bus)));
      sheet.box(corner[0], corner[1], thickness, down, theme.load(this.#loadOf(part.bus)));
    }
    if (part.stem > 0) this.#drawLinks(part);
    for (const inner of part.parts) this.#drawPart(inner);
  }

  /** @param {Area} box @param {number} slot @param {string} fill */
  #drawCore({ x, y, width }, slot, fill) {
    const { sheet, area } = this;
    const gap = width >= 5 ? Math.max(1, 0.05 * width) : 0;
    sheet.box(x + gap / 2, y + gap / 2, width - gap, width - gap, fill);
    const rank = this.scene.ranksAt[this.side][slot];
    const size = Math.min(
      13,
      0.55 * width,
      (1.5 * width) / String(this.scene.layout.default.slots.length).length,
    );
    if (rank >= 0 && size >= 8 && contains(area, x, y) && contains(area, x + width - 1, y + width - 1))
      sheet.text(x + width / 2, y + width / 2, String(rank), { size, anchor: "middle", fill: inkOn(fill) });
  }

  /** Each row of parts hangs from a rail, and the rails are joined. @param {Part} parent */
  #drawLinks(parent) {
    const { sheet, area } = this;
    const { theme } = sheet;
    const stem = parent.stem * this.scale;
    if (stem < 1.5) return;
    const boxes = parent.parts.map((part) => this.#onSheet(part));
    const hasRows = boxes.length > parent.columns;
    const rail = Math.min(2, stem / 6);
    const spine = hasRows ? (this.#onSheet(parent).x + boxes[0].x) / 2 : boxes[0].x;
    if (stem >= 4)
      sheet.box(spine, boxes[0].y - stem, rail, boxes[boxes.length - 1].y - boxes[0].y + rail, theme.usual);
    parent.parts.forEach(({ name, link }, i) => {
      if (!link) return;
      const { x, y, width } = boxes[i];
      const load = this.#loadOf(link);
      const thickness = Math.min(0.3 * width, stem) * (0.2 + 0.4 * load);
      const endsRow = i % parent.columns === parent.columns - 1 || i === boxes.length - 1;
      if (endsRow && stem >= 4) sheet.box(spine, y - stem, x + width - spine, rail, theme.usual);
      sheet.box(x + 0.06 * width, y - stem + rail, thickness, stem - rail, theme.load(load));
      const size = Math.min(13, 0.7 * stem, Math.max(9, width / 10));
      const start = x + 0.06 * width + thickness + 4;
      const room = Math.min(x + width, area.x + area.width) - start;
      if (size < 8 || !contains(area, start, y - stem) || y > area.height) return;
      const full = `${name} · ${amount(link[this.side][0], "B")}`;
      sheet.text(start, y - (stem - rail) / 2, textWidth(full, size) <= room ? full : name, { size, room });
    });
  }

  /** Where cores are too small to be seen, the lit ones are drawn larger. */
  #drawLitCores() {
    const size = 4;
    if (this.scale >= size) return;
    for (const [slot, fill] of this.litSlots) {
      const { x, y, width } = this.#onSheet(coreArea(partsAbove(this.scene.whole, slot).slice(-1)[0], slot));
      this.sheet.box(x + (width - size) / 2, y + (width - size) / 2, size, size, fill);
    }
  }

  #drawScales() {
    const { sheet, scene, area } = this;
    const { lit, layout, showsRankNumbers } = scene;
    const width = sheet.width / 2 - 56;
    /** @type {[number, Unit, string]} */
    const cores = lit
      ? [lit.partners[0]?.[1] || 1, "B", `cores: bytes with rank ${lit.rank}`]
      : showsRankNumbers
        ? [layout.default.slots.length - 1, "", "cores: rank"]
        : [scene.mostOffNode || 1, "B", "cores: bytes sent off-node"];
    /** @type {[number, Unit, string][]} */
    const scales = [cores, [1, "%", "links: relative load"]];
    scales.forEach(([most, unit, title], i) => {
      const bar = { x: 28 + (i * sheet.width) / 2, y: area.height + 12, width, height: 9 };
      const along = d3.scaleLinear([0, most], [bar.x, bar.x + width]);
      drawColourBar(
        sheet,
        bar,
        i === 0 ? sheet.theme.heat : sheet.theme.load,
        along,
        unitTicks(along, unit),
        title,
      );
    });
  }

  /** @param {number} px @param {number} py */
  #spotAt(px, py) {
    const { scene, side } = this;
    const [x, y] = [(px - this.left) / this.scale, (py - this.top) / this.scale];
    const [part, node] = partsAt(scene.whole, x, y);
    const core = Math.floor(y - part.y) * part.columns + Math.floor(x - part.x);
    const rank =
      part.kind === "socket" && core < part.slots ? scene.ranksAt[side][part.firstSlot + core] : -1;
    scene.light(rank);
    if (rank >= 0) {
      const partners = scene.lit?.partners ?? [];
      const { slots, off_node } = scene.layout[side];
      const near = partners.filter(
        ([other]) => slots[other] >= node.firstSlot && slots[other] < node.firstSlot + node.slots,
      );
      const { cores_per_rank: cores } = scene.layout;
      const seat = cores > 1 ? `${cores} cores from core ${part.cores[core]}` : `core ${part.cores[core]}`;
      const lines = [`rank ${rank}`, `${node.name}, ${part.name}, ${seat}`];
      const count = `${counted(partners.length, "partner")}, ${near.length} on this node`;
      lines.push(
        scene.knowsAllPairs
          ? count
          : `${partners.length > 0 ? `at least ${count}; ` : ""}too many pairs to show all`,
      );
      return { lines: [...lines, `sends ${amount(off_node[rank], "B")} off-node`] };
    }
    const { kind, name, link, bus } = part.kind === "socket" ? node : part;
    if (!link) return undefined;
    /** @param {string} what @param {Link} one */
    const text = (what, one) =>
      `${what}: ${amount(one[side][0], "B")}, busy for ${amount(one[side][1], "s")}`;
    return {
      lines: [
        name,
        text(kind === "node" ? "NIC" : "busiest link", link),
        bus ? text("between sockets", bus) : "",
      ],
    };
  }
}
