/** @typedef {{ name: string, location: string, origin: Origin, total: number, self: number, parent: CallNode | null,
 *   children: CallNode[] }} CallNode */
/** @typedef {{ key: string, total: number, self: number }} Tally */

/** The root of the tree. @param {CallDetails} details */
export function unpackCalls({ names, nodes }) {
  /** @type {CallNode[]} */
  const made = [];
  for (const [above, name, location, origin, total, self] of nodes) {
    const parent = made[above] ?? null;
    made.push({ name: names[name], location: names[location], origin, total, self, parent, children: [] });
    parent?.children.push(made[made.length - 1]);
  }
  return made[0];
}

/** One frame for these nodes, in which calls of a function from several lines are one.
 * @param {CallNode[]} nodes @param {CallNode | null} parent */
export function mergedByFunction(nodes, parent = null) {
  const [total, self] = [d3.sum(nodes, (node) => node.total), d3.sum(nodes, (node) => node.self)];
  /** @type {CallNode} */
  const frame = { ...nodes[0], total, self, parent, children: [] };
  /** @type {Map<string, CallNode[]>} */
  const callees = new Map();
  for (const child of nodes.flatMap((node) => node.children)) {
    if (!callees.get(child.name)?.push(child)) callees.set(child.name, [child]);
  }
  frame.children = [...callees.values()].map((group) => mergedByFunction(group, frame));
  frame.children.sort((a, b) => b.total - a.total);
  return frame;
}

/**
 * Sums the nodes by a key, the heaviest first. Time under a recursion counts once.
 * @param {CallNode} root
 * @param {(node: CallNode) => string | false} keyOf
 */
export function tally(root, keyOf) {
  /** @type {Map<string, Tally & { open: number }>} */
  const sums = new Map();
  /** @param {CallNode} node */
  const visit = (node) => {
    const key = keyOf(node);
    if (key === false) return node.children.forEach(visit);
    const sum = sums.get(key) ?? { key, total: 0, self: 0, open: 0 };
    sums.set(key, sum);
    sum.self += node.self;
    if (sum.open++ === 0) sum.total += node.total;
    node.children.forEach(visit);
    sum.open--;
  };
  root.children.forEach(visit);
  return [...sums.values()].sort((a, b) => b.total - a.total);
}
