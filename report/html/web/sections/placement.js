/** @import { MachineScene } from "rankfit/plots/machine.js" */
/** @import { Part } from "rankfit/plots/machine_layout.js" */
/** @import { Pairs } from "rankfit/data/traffic.js" */
import { bothSides, drawBars } from "rankfit/plots/bars.js";
import { MachineDrawing } from "rankfit/plots/machine.js";
import { arrangeMachine, coreArea, partsAbove } from "rankfit/plots/machine_layout.js";
import { Plot } from "rankfit/plots/plot.js";
import { block, choice, element, field, remark, section, table } from "rankfit/support/dom.js";
import { amount, counted } from "rankfit/support/format.js";

/** @type {Side[]} */
const sides = ["default", "mapped"];

/** @param {Part} whole @param {number} slot */
function seatOf(whole, slot) {
  const [node, socket] = partsAbove(whole, slot).slice(-2);
  return { node: node.name, core: socket.cores[slot - socket.firstSlot], area: coreArea(socket, slot) };
}

/** @param {number} rank @param {Layout} layout @param {Part} whole @param {Pairs} pairs */
function rankInWords(rank, layout, whole, pairs) {
  const seats = (/** @type {number} */ one) => sides.map((side) => seatOf(whole, layout[side].slots[one]));
  const [before, after] = seats(rank);
  const partners = pairs.partnersOf(rank);
  const rows = partners.map(([other, bytes]) => [
    `rank ${other}`,
    ...seats(other).map(({ node }) => node),
    amount(bytes, "B"),
  ]);
  const near = [before, after].map(({ node }, i) => rows.filter((row) => row[i + 1] === node).length);
  const count = `${pairs.phase.rest ? "at least " : ""}${counted(partners.length, "partner")}`;
  return [
    element(
      "p",
      {},
      `Rank ${rank} is on ${before.node}, core ${before.core}, by default, and on ${after.node}, core ${after.core}, when mapped. `,
      `It has ${count}; ${near[0]} on its node by default, and ${near[1]} when mapped.`,
    ),
    rows.length > 0 ? table(["Partner", "Default node", "Mapped node", "bytes, both ways"], rows, 3, 6) : "",
  ];
}

/** @param {Layout} layout @param {Pairs} pairs */
function machinePlots(layout, pairs) {
  const whole = arrangeMachine(layout);
  /** @param {Side} side */
  const ranksAt = (side) => {
    const ranks = new Int32Array(whole.slots).fill(-1);
    layout[side].slots.forEach((slot, rank) => {
      ranks[slot] = rank;
    });
    return ranks;
  };
  const links = [
    ...layout.hosts.flatMap((host) => [host.nic, host.bus]),
    ...layout.tiers.flat().map((one) => one.link),
  ];
  let typedRank = -1;
  // Where whole nodes have traded places, their off-node bytes would show no change.
  const colourings = ["bytes sent off-node", "rank"];
  if (d3.sum(layout.mapped.off_node) > 0.9 * d3.sum(layout.default.off_node)) colourings.reverse();
  /** @type {MachineScene} */
  const scene = {
    layout,
    whole,
    ranksAt: { default: ranksAt("default"), mapped: ranksAt("mapped") },
    mostSeconds: d3.max(links, (link) => link && Math.max(link.default[1], link.mapped[1])) ?? 0,
    mostOffNode: d3.max(layout.default.off_node.concat(layout.mapped.off_node)) ?? 0,
    showsRankNumbers: colourings[0] === "rank",
    knowsAllPairs: !pairs.phase.rest,
    lit: null,
    light(pointed) {
      const rank = pointed >= 0 ? pointed : typedRank;
      if (rank === (scene.lit?.rank ?? -1)) return;
      scene.lit = rank >= 0 ? { rank, partners: pairs.partnersOf(rank) } : null;
      for (const plot of plots) plot.refresh();
    },
  };
  /** @param {string} title @param {Side} side */
  const plotOf = (title, side) => {
    const plot = new Plot(title, (sheet) => new MachineDrawing(sheet, scene, side).draw(), whole.width / 12);
    plot.onLeave = () => scene.light(-1);
    return plot;
  };
  const plots = [plotOf("Default", "default"), plotOf("Mapped", "mapped")];
  const answer = element("div", { role: "status" });
  /** @param {string} text */
  const showRank = (text) => {
    const coreWidth = Math.max(16, 6 * String(pairs.ranks).length); // for its number
    typedRank = /^\d+$/.test(text) && Number(text) < pairs.ranks ? Number(text) : -1;
    scene.light(-1);
    if (typedRank < 0)
      return answer.replaceChildren(text && remark(`The ranks are 0 to ${pairs.ranks - 1}.`));
    answer.replaceChildren(...rankInWords(typedRank, layout, whole, pairs));
    plots.forEach((plot, i) => {
      const { x, y } = seatOf(whole, layout[sides[i]].slots[typedRank]).area;
      plot.showAround(
        { x: (x + 0.5) / whole.width, y: (y + 0.5) / whole.height },
        plot.width / whole.width / coreWidth,
      );
    });
  };
  const controls = block(
    "controls",
    choice("Colour cores by", colourings, (i) => {
      scene.showsRankNumbers = colourings[i] === "rank";
      for (const plot of plots) plot.refresh();
    }),
    field("Partners of rank", { type: "number", min: "0", max: String(pairs.ranks - 1) }, showRank),
    element("span", {}, "Or point at a rank."),
  );
  return [controls, answer, block("row", ...plots.map((plot) => plot.figure))];
}

/** @param {Mapping} mapping @param {Layout} layout */
function loadPlots({ levels }, { busiest }) {
  const byLevel = levels.map((level) => ({ label: level.name, values: [level.default, level.mapped] }));
  const byLink = busiest.map(({ name, link }) => ({
    label: name,
    values: [link.default[0], link.mapped[0]],
    tip: `busy for ${amount(link.default[1], "s")} → ${amount(link.mapped[1], "s")}, by the model`,
  }));
  const levelTitle = "bytes between ranks that first meet at that level";
  return block(
    "row",
    new Plot("Traffic at each level", (sheet) => drawBars(sheet, byLevel, bothSides, "B", levelTitle)).figure,
    byLink.length > 0 &&
      new Plot("Busiest links", (sheet) =>
        drawBars(sheet, byLink, bothSides, "B", "bytes; in the network, those of the busier direction"),
      ).figure,
  );
}

/** @param {ReportFigures} figures @param {Layout | null} layout @param {Pairs} pairs */
export function placementSection({ mapping, ranks }, layout, pairs) {
  const title = "Where ranks sit";
  if (ranks === 1) return section("placement", title, remark("There is only one."));
  if (!mapping || !layout?.hosts.length) {
    const why = mapping ? "A distance matrix has no nodes to draw." : "The ranks were not mapped.";
    return section(
      "placement",
      title,
      remark(`${why} Describe the machine with --hostfile, --machine or --hierarchy.`),
    );
  }
  return section(
    "placement",
    title,
    remark(
      `The default is ${mapping.default}. `,
      mapping.origins && `The machine: ${mapping.origins}. `,
      !mapping.use_it && "The mapped placement is the best that was found, and is not advised. ",
      layout.idle_hosts > 0 && `Not drawn: ${counted(layout.idle_hosts, "unused host")}.`,
    ),
    ...machinePlots(layout, pairs),
    loadPlots(mapping, layout),
  );
}
