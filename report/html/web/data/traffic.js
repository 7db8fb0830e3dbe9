/** The traffic of one phase, unpacked. */
export class Pairs {
  /** @param {Phase} phase */
  constructor(phase) {
    const { counts, steps } = phase.pairs;
    this.phase = phase;
    this.ranks = counts.length;
    this.senders = new Int32Array(steps.length);
    this.receivers = new Int32Array(steps.length);
    for (let sender = 0, i = 0; sender < counts.length; sender++) {
      for (let receiver = sender, end = i + counts[sender]; i < end; i++) {
        receiver += steps[i];
        this.senders[i] = sender;
        this.receivers[i] = receiver;
      }
    }
    this.extremes = { bytes: this.#extremesOf("bytes"), messages: this.#extremesOf("messages") };
  }

  /** Of a pair, and the most of a sender. @param {Measure} measure */
  #extremesOf(measure) {
    const { pairs, rest } = this.phase;
    const values = pairs[measure];
    const sums = new Float64Array(this.ranks);
    let [least, most] = [Infinity, 0];
    for (let i = 0; i < values.length; i++) {
      if (values[i] > 0 && values[i] < least) least = values[i];
      if (values[i] > most) most = values[i];
      sums[this.senders[i]] += values[i];
    }
    const spread =
      rest?.rank[measure].filter(Boolean).map((cell) => cell * (rest.side / this.ranks) ** 2) ?? [];
    const [lightest = Infinity, heaviest = 0] = d3.extent(spread);
    const ofSender = Number(d3.max(sums)) + heaviest * this.ranks;
    return { least: Math.min(least, lightest), most: most + heaviest, ofSender };
  }

  /** Decades that hold a cell of so many ranks a side, in any order. @param {Measure} measure @param {number} bin */
  decades(measure, bin) {
    const { least, most, ofSender } = this.extremes[measure];
    const top = Math.max(
      1,
      Math.ceil(Math.log10(Math.min(most * bin ** 2, ofSender * bin, this.phase[measure]))),
    );
    return [10 ** Math.max(0, top - 4, Math.min(top - 1, Math.floor(Math.log10(least)))), 10 ** top];
  }

  /**
   * A square of the matrix, row by row, in cells of `bin` ranks a side.
   * @param {Measure} measure @param {Order} order @param {Int32Array} positions of the ranks in that order
   * @param {{ row: number, column: number, side: number, bin: number }} square its first cell, and its size
   */
  cells(measure, order, positions, { row, column, side, bin }) {
    const { pairs, rest } = this.phase;
    const values = pairs[measure];
    const cells = new Float64Array(side * side);
    const bins = positions.map((position) => position / bin);
    for (let i = 0; i < values.length; i++) {
      const y = bins[this.senders[i]] - row;
      const x = bins[this.receivers[i]] - column;
      if (y >= 0 && y < side && x >= 0 && x < side) cells[y * side + x] += values[i];
    }
    if (!rest) return cells;
    const [rows, columns] = [row, column].map((first) =>
      d3.range(first, first + side).map((cell) => this.#overlaps(cell * bin, (cell + 1) * bin, rest.side)),
    );
    const coarse = rest[order][measure];
    cells.forEach((_, i) => {
      for (const [y, high] of rows[Math.floor(i / side)]) {
        for (const [x, wide] of columns[i % side]) cells[i] += coarse[y * rest.side + x] * high * wide;
      }
    });
    return cells;
  }

  /** The coarse cells that these positions touch, each with the share of it that they cover.
   * @param {number} begin @param {number} end @param {number} side */
  #overlaps(begin, end, side) {
    /** @param {number} cell */
    const start = (cell) => Math.ceil((cell * this.ranks) / side);
    const found = [];
    for (let cell = Math.floor((begin * side) / this.ranks); cell < side && start(cell) < end; cell++) {
      const shared = Math.min(end, start(cell + 1)) - Math.max(begin, start(cell));
      found.push([cell, shared / (start(cell + 1) - start(cell))]);
    }
    return found;
  }

  /** The bytes to and from each, the most first. @param {number} rank */
  partnersOf(rank) {
    /** @type {Map<number, number>} */
    const bytes = new Map();
    this.senders.forEach((sender, i) => {
      if (sender !== rank && this.receivers[i] !== rank) return;
      const other = sender + this.receivers[i] - rank;
      bytes.set(other, (bytes.get(other) ?? 0) + this.phase.pairs.bytes[i]);
    });
    return [...bytes].sort((a, b) => b[1] - a[1]);
  }
}

/** The ranks in the order of their slots. */
export class Seating {
  /** Without a layout, in their own. @param {number} count @param {Layout | null} layout @param {Side} side */
  constructor(count, layout = null, side = "default") {
    const hosts = layout?.hosts ?? [];
    this.slots = layout?.[side].slots ?? d3.range(count);
    this.ranks = Int32Array.from(d3.range(count).sort((a, b) => this.slots[a] - this.slots[b]));
    this.positions = new Int32Array(count);
    this.ranks.forEach((rank, position) => {
      this.positions[rank] = position;
    });
    this.hostNames = hosts.map((host) => host.name);
    /** The first position on each host, and last the end. */
    this.hostStarts = [0];
    let [slots, position] = [0, 0];
    for (const host of hosts) {
      slots += d3.sum(host.sockets, (cores) => cores.length);
      while (position < count && this.slots[this.ranks[position]] < slots) position++;
      this.hostStarts.push(position);
    }
    this.tierStarts = (layout?.tiers ?? []).map((tier) => [
      ...tier.map((junction) => this.hostStarts[junction.first_host]),
      count,
    ]);
  }

  /** @param {number} position @returns {string | undefined} */
  hostAt(position) {
    return this.hostNames[d3.bisectRight(this.hostStarts, position) - 1];
  }
}
