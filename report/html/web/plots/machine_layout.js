import { contains } from "rankfit/plots/sheet.js";

/**
 * A switch, a node or a socket as a box, in units of one core's width. All sizes follow those of the
 * contents, so that the drawing looks alike at every zoom.
 * @typedef {object} Part
 * @property {"network" | "switch" | "node" | "socket"} kind
 * @property {string} name
 * @property {Link} [link] that leads up from it
 * @property {Link} [bus] between its sockets
 * @property {Part[]} parts
 * @property {number[]} cores of a socket, by their numbers
 * @property {number} firstSlot
 * @property {number} slots
 * @property {number} columns
 * @property {number} stem the length of the links that its parts hang from
 * @property {number} x from the corner of the whole, once it is placed
 * @property {number} y
 * @property {number} width
 * @property {number} height
 */

/** The columns that come nearest to that shape, with few gaps. @param {number} count
 * @param {number} cellShape width over height @param {number} shape */
function columnsFor(count, cellShape, shape) {
  /** @param {number} columns */
  const fault = (columns) => {
    const rows = Math.ceil(count / columns);
    return Math.abs(Math.log((cellShape * columns) / rows / shape)) + 7 * Math.log((rows * columns) / count);
  };
  return d3.range(1, count + 1).reduce((best, columns) => (fault(columns) < fault(best) ? columns : best));
}

/** @param {number[]} cores @param {number} firstSlot @param {number} number @returns {Part} */
function socketPart(cores, firstSlot, number, shape = 1) {
  const columns = columnsFor(cores.length, 1, shape);
  const size = { x: 0, y: 0, width: columns, height: Math.ceil(cores.length / columns) };
  const contents = { parts: [], cores, firstSlot, slots: cores.length };
  return { kind: "socket", name: `socket ${number}`, columns, stem: 0, ...contents, ...size };
}

/** @param {Part["kind"]} kind @param {string} name @param {Part[]} parts @param {Link} [link] @returns {Part} */
function enclosing(kind, name, parts, link) {
  const wide = Number(d3.max(parts, (part) => part.width));
  const high = Number(d3.max(parts, (part) => part.height));
  const size = Math.sqrt(wide * high);
  const stem = kind === "node" ? 0 : (kind === "network" ? 0.17 : 0.3) * size;
  const gap = { network: 0.08, switch: 0.16, node: 0.24, socket: 0 }[kind] * size;
  const edge = (kind === "switch" ? 0.7 : 0.4) * gap;
  const columns = columnsFor(
    parts.length,
    (wide + gap) / (high + stem + gap),
    kind === "network" ? 1.3 : 1.6,
  );
  parts.forEach((part, i) => {
    part.x = edge + (i % columns) * (wide + gap);
    part.y = edge + stem + Math.floor(i / columns) * (high + stem + gap);
  });
  const width = 2 * edge + columns * (wide + gap) - gap;
  const height = 2 * edge + Math.ceil(parts.length / columns) * (high + stem + gap) - gap;
  const contents = {
    parts,
    cores: [],
    firstSlot: parts[0].firstSlot,
    slots: d3.sum(parts, (part) => part.slots),
  };
  return { kind, name, link, columns, stem, x: 0, y: 0, width, height, ...contents };
}

/** @param {Part} whole */
function placeParts(whole) {
  for (const part of whole.parts) {
    part.x += whole.x;
    part.y += whole.y;
    placeParts(part);
  }
  return whole;
}

/** @param {Layout} layout */
export function arrangeMachine({ hosts, tiers }) {
  let slots = 0;
  /** @type {{ firstHost: number, part: Part }[]} */
  let level = hosts.map((host, index) => {
    const sockets = host.sockets.map((cores, number) => {
      slots += cores.length;
      return socketPart(cores, slots - cores.length, number, 1.6 / Math.min(2, host.sockets.length));
    });
    return { firstHost: index, part: { ...enclosing("node", host.name, sockets, host.nic), bus: host.bus } };
  });
  for (const tier of tiers) {
    const firsts = tier.map((junction) => junction.first_host);
    /** @type {Part[][]} */
    const groups = tier.map(() => []);
    for (const { firstHost, part } of level) groups[d3.bisectRight(firsts, firstHost) - 1].push(part);
    level = tier.flatMap(({ name, first_host, link }, i) =>
      groups[i].length === 0
        ? []
        : { firstHost: first_host, part: enclosing("switch", name || "switch", groups[i], link) },
    );
  }
  const top = level.map((entry) => entry.part);
  return placeParts(enclosing("network", "network", top));
}

/** From the whole down to the socket. @param {Part} whole @param {number} slot @returns {Part[]} */
export function partsAbove(whole, slot) {
  const next = whole.parts.findLast((part) => part.firstSlot <= slot);
  return next ? [whole, ...partsAbove(next, slot)] : [whole];
}

/** @param {Part} socket @param {number} slot @returns {Area} */
export function coreArea(socket, slot) {
  const i = slot - socket.firstSlot;
  return {
    x: socket.x + (i % socket.columns),
    y: socket.y + Math.floor(i / socket.columns),
    width: 1,
    height: 1,
  };
}

/** The innermost first. A part has the link that it hangs from.
 * @param {Part} whole @param {number} x @param {number} y @returns {Part[]} */
export function partsAt(whole, x, y) {
  const { parts, stem } = whole;
  const next = parts.find((part) =>
    contains({ ...part, y: part.y - stem, height: part.height + stem }, x, y),
  );
  return next ? [...partsAt(next, x, y), whole] : [whole];
}
