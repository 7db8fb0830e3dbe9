import { closeSync, openSync, writeSync } from "node:fs";

/** The neighbours of a rank on a periodic grid: across faces, or across edges and corners too. */
export function neighbours(rank, [nx, ny, nz], withDiagonals = false) {
  const [x, y, z] = [rank % nx, Math.floor(rank / nx) % ny, Math.floor(rank / nx / ny)];
  const steps = [-1, 0, 1];
  return steps
    .flatMap((dx) => steps.flatMap((dy) => steps.map((dz) => [dx, dy, dz])))
    .map(([dx, dy, dz]) => ({
      peer: ((x + dx + nx) % nx) + nx * (((y + dy + ny) % ny) + ny * ((z + dz + nz) % nz)),
      axes: Math.abs(dx) + Math.abs(dy) + Math.abs(dz),
    }))
    .filter(({ axes }) => axes === 1 || (withDiagonals && axes > 1));
}

/**
 * A run of 10 s. `phases` has, for each name, a function that gives a rank's [peer, bytes, messages].
 * Ranks that `isLost` picks leave no record.
 */
export function writeProfile(
  file,
  { ranks, phases, program = "./app", isLost = () => false, more = [], perHost = 8 },
) {
  const out = openSync(file, "w");
  const write = (record) => writeSync(out, `${JSON.stringify(record)}\n`);
  const recorded = Array.from({ length: ranks }, (_, rank) => rank).filter((rank) => !isLost(rank));
  const complete = recorded.length === ranks;
  const launch = ["mpirun", "-n", String(ranks), program];
  write({ format: "rankfit-profile", version: 1, ranks, recorded_ranks: recorded.length, complete, launch });
  write({ kind: "job", mpi_library: "Open MPI v4.1.4", program: [program] });
  for (const rank of recorded) {
    const mpi_ns = 4e9 + 1e4 * ((rank * 7919) % 100003);
    const wait_ns = Math.round(0.75 * mpi_ns);
    const cpus = String(rank % perHost);
    const times = {
      wall_ns: 1e10,
      mpi_ns,
      outside_mpi_ns: 1e10 - mpi_ns,
      wait_ns,
      user_ns: 9e9,
      system_ns: 1e7,
    };
    const usage = { peak_memory_bytes: 1e8 + 4096 * rank, minor_faults: 20000 + (rank % 977) };
    write({
      kind: "rank",
      rank,
      complete: true,
      host: `n${Math.floor(rank / perHost)}`,
      cpus,
      ...times,
      ...usage,
    });
    write({
      kind: "calls",
      rank,
      calls: { MPI_Waitall: [100, wait_ns], MPI_Isend: [600, mpi_ns - wait_ns] },
    });
    const threads = [9e9, 0, 0].map((cpu_ns) => ({
      name: "app",
      seen_on: cpus,
      allowed: cpus,
      cpu_ns,
      migrations: 0,
    }));
    write({ kind: "residence", rank, migrations: 0, numa_memory: [[0, 1e8]], threads });
    const counters = ["PAPI_TOT_CYC", "PAPI_TOT_INS"].map((name) => ({ name, value: 2e10 + mpi_ns }));
    write({ kind: "counters", rank, counters });
    for (const [phase, peersOf] of Object.entries(phases)) {
      const peers = peersOf(rank);
      const sizes = new Map();
      for (const [, bytes, messages] of peers) {
        const least = 2 ** Math.floor(Math.log2(bytes / messages));
        sizes.set(least, (sizes.get(least) ?? 0) + messages);
      }
      write({ kind: "traffic", rank, phase, channel: "send", peers });
      write({ kind: "sizes", rank, phase, sizes: [...sizes] });
    }
  }
  more.forEach(write);
  write({ kind: "end" });
  closeSync(out);
}
