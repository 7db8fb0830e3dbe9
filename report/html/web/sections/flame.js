/** @import { CallNode, Tally } from "rankfit/data/call_paths.js" */
/** @import { Sheet } from "rankfit/plots/sheet.js" */
/** @import { ColourName } from "rankfit/support/theme.js" */

import { mergedByFunction, tally, unpackCalls } from "rankfit/data/call_paths.js";
import { drawLegend } from "rankfit/plots/axes.js";
import { Plot } from "rankfit/plots/plot.js";
import { textWidth } from "rankfit/plots/sheet.js";
import { block, button, element, field, subheading, table } from "rankfit/support/dom.js";
import { amount, counted } from "rankfit/support/format.js";
import { inkOn } from "rankfit/support/theme.js";

/** @type {Record<Origin, [string, ColourName]>} */
const originStyles = {
  program: ["program", "sky"],
  library: ["library", "usual"],
  mpi: ["MPI", "orange"],
  openmp: ["OpenMP", "green"],
};

/** Namespaces go first, as the end of a name tells more. @param {string} name @param {number} room */
function nameWithin(name, room) {
  let shown = name;
  while (/^\w+::/.test(shown) && textWidth(shown, 11) > room) shown = shown.replace(/^\w+::/, "");
  return shown;
}

/** A flame graph, and the callers, callees and lines of the function that is chosen in it. */
export class CallBrowser {
  #search = "";
  #tables = block("");
  #found = element("span", { role: "status" });

  /** @param {CallDetails} details @param {Unit} unit */
  constructor(details, unit) {
    this.unit = unit;
    this.root = unpackCalls(details);
    this.flames = { ...mergedByFunction([this.root]), name: "all" };
    for (const child of this.flames.children) child.parent = this.flames;
    /** @type {CallNode} */
    this.focus = this.flames;
    this.chosen = "";
    this.functions = tally(this.root, (node) => node.name).sort((a, b) => b.self - a.self);
    this.plot = new Plot("Flame graph", (sheet) => this.#draw(sheet));
  }

  elements() {
    const search = field("Find", { type: "search" }, (text) => this.#find(text));
    // Time in MPI is of more use at its caller.
    const owners = tally(this.root, (node) => (node.origin === "mpi" && node.parent?.name) || node.name);
    const first = owners.sort((a, b) => b.self - a.self)[0]?.key ?? "";
    const reset = button("Reset", "Show the whole flame graph", () => {
      for (const input of search.querySelectorAll("input")) input.value = "";
      this.#find("");
      this.#choose(first);
    });
    this.#choose(first);
    const hint = element("span", {}, "Click a frame to widen it, and to see its callers and callees below.");
    return [
      block("controls", search, reset, this.#found, hint),
      this.plot.figure,
      this.#tables,
      subheading("All functions"),
      this.#table("Function", this.functions, true),
    ];
  }

  /** A function's name, which widens it and brings it into view. @param {string} name */
  link(name, text = name) {
    const onclick = () => {
      this.#widen(name);
      this.plot.figure.scrollIntoView({ block: "nearest" });
    };
    return element("button", { className: "link", onclick }, text);
  }

  /** Chooses a function, and gives its heaviest frame the whole width. @param {string} name */
  #widen(name) {
    /** @param {CallNode} frame @returns {CallNode[]} */
    const framesIn = (frame) =>
      frame.parent && frame.name === name ? [frame] : frame.children.flatMap(framesIn);
    this.focus = framesIn(this.flames).sort((a, b) => b.total - a.total)[0] ?? this.flames;
    this.#choose(name);
  }

  /** @param {string} text */
  #find(text) {
    this.#search = text.toLowerCase();
    const matches = (/** @type {string} */ name) => text !== "" && name.toLowerCase().includes(this.#search);
    const found = this.functions.filter(({ key }) => matches(key)).sort((a, b) => b.total - a.total);
    const [all] = tally(this.root, (node) => matches(node.name) && "found");
    this.#found.textContent =
      text && `${counted(found.length, "function")}${all ? `, with ${this.#weightText(all.total)}` : ""}`;
    this.focus = this.flames;
    if (found.length > 0) this.#widen(found[0].key);
    this.plot.refresh();
  }

  /** @param {number} weight */
  #weightText(weight) {
    return `${amount(weight, this.unit)} (${amount(weight / this.root.total, "%")})`;
  }

  /** @param {string} heading @param {Tally[]} sums @param {boolean} hasSelf */
  #table(heading, sums, hasSelf, areFunctions = true) {
    const rows = sums.map(({ key, total, self }) => [
      areFunctions ? this.link(key) : key,
      this.#weightText(total),
      ...(hasSelf ? [this.#weightText(self)] : []),
    ]);
    return table([heading, "with callees", ...(hasSelf ? ["by itself"] : [])], rows, 1, 8);
  }

  /** @param {string} name */
  #choose(name) {
    const { root } = this;
    this.chosen = name;
    const callers = tally(
      root,
      (node) => node.name === name && node.parent !== root && (node.parent?.name ?? false),
    );
    const callees = tally(root, (node) => node.parent !== root && node.parent?.name === name && node.name);
    const lines = tally(root, (node) => node.name === name && (node.location || "unknown"));
    const total = this.functions.find((sum) => sum.key === name)?.total ?? 0;
    this.#tables.replaceChildren(
      subheading(`${name}: ${this.#weightText(total)}`),
      block(
        "row browser",
        this.#table("Called by", callers, false),
        this.#table("Calls", callees, false),
        this.#table("Source line", lines, false, false),
      ),
    );
    this.plot.refresh();
  }

  /** @param {Sheet} sheet */
  #draw(sheet) {
    const pitch = 19;
    const { theme } = sheet;
    /** @type {Set<Origin>} */
    const origins = new Set();
    /** @param {CallNode} frame @param {number} x @param {number} depth @param {number} width */
    const drawFrame = (frame, x, depth, width) => {
      const box = { x, y: depth * pitch, width: Math.max(1, width - 1), height: pitch - 1 };
      const isFound = frame.name.toLowerCase().includes(this.#search);
      const fill = frame.parent && isFound ? theme[originStyles[frame.origin][1]] : theme.rule;
      if (frame.parent) origins.add(frame.origin);
      sheet.box(x, box.y, box.width, box.height, fill);
      if (frame.name === this.chosen && width > 5) sheet.outline(box, theme.ink, 1.5);
      if (width > 30)
        sheet.text(x + 4, box.y + pitch / 2, nameWithin(frame.name, width - 8), {
          size: 11,
          fill: inkOn(fill),
          room: width - 8,
        });
      sheet.spot(
        box,
        [frame.name, this.#weightText(frame.total), `by itself: ${this.#weightText(frame.self)}`],
        () => {
          this.focus = frame;
          this.#choose(frame.parent ? frame.name : this.chosen);
        },
      );
      sheet.height = Math.max(sheet.height, box.y + pitch + 4);
    };
    /** @param {CallNode} frame @param {number} x @param {number} depth */
    const drawFrom = (frame, x, depth) => {
      const width = (sheet.width * frame.total) / this.focus.total;
      if (width < 1.5 || depth > 200) return width;
      drawFrame(frame, x, depth, width);
      frame.children.reduce((left, child) => left + drawFrom(child, left, depth + 1), x);
      return width;
    };
    const above = [];
    for (let frame = this.focus.parent; frame; frame = frame.parent) above.unshift(frame);
    above.slice(-100).forEach((frame, depth) => {
      drawFrame(frame, 0, depth, sheet.width);
    });
    drawFrom(this.focus, 0, Math.min(100, above.length));
    drawLegend(
      sheet,
      [...origins].map((origin) => [originStyles[origin][0], theme[originStyles[origin][1]]]),
    );
    return "Callers are above their callees. Shares are of the run, which threads that work at once divide among them.";
  }
}
