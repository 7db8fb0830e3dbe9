#!/usr/bin/python3
"""Measures what renumbering inside MPI costs and gains. The parts 'start' and 'gain' need root, for tests/testbed."""

import argparse
import re
import tempfile
import time
from pathlib import Path
from statistics import median

from scratch import ROOT, scratch_folder, shell

BENCH = ROOT / "build/bench"
SMALL_NODES = "8 --leaves 2 --node 'package:1 core:4 pu:1'"
# The cluster, its links, the box, and the CPUs in the order in which a site's wrapper lists them.
CASES = {
    "bar, flat": ("4", "10mbit", (13, 13, 52), "6,7,2,3,0,1,4,5"),
    "slab, slow uplinks": (SMALL_NODES, "100mbit 5mbit", (16, 44, 12), "3,1,0,2"),
    "bar, slow uplinks": (SMALL_NODES, "100mbit 5mbit", (13, 13, 52), "3,1,0,2"),
}


def calls(runs: int) -> None:
    print("ns for MPI_Comm_rank, MPI_Send and MPI_Sendrecv: alone, and what renumbering adds")
    for mpi, launcher in {"openmpi4": "mpirun.openmpi", "mpich4": "mpiexec.mpich"}.items():
        line = f"rankfit run --grid 2 --force --strict --no-watch -- {launcher} -n 2 {BENCH}/{mpi}/empty_calls"
        rounds = [[float(word) for word in shell(f"{line} 2>/dev/null").split()] for _ in range(runs)]
        best = [min(times) for times in zip(*rounds)]
        print(f"  {mpi:9}" + "".join(f"{alone:7.2f} {ours - alone:+.2f}" for alone, ours in zip(best[::2], best[1::2])))


def start(runs: int) -> None:
    """Whole jobs vary by seconds, so this is the time that rank 0 spends in our part of MPI_Init."""
    shell("cluster up 8 --node 'package:2 core:16 pu:1'; cluster hostfile >hosts")
    for ranks in (64, 256):
        line = f"mpirun --hostfile hosts -n {ranks} --map-by ppr:{ranks // 8}:node where"
        Path("job").write_text(f'{line} >/dev/null\ncat "$RANKFIT_RENUMBER/outcome"\n')
        job = f"rankfit run --grid 8x{ranks // 32}x4 --effort fast --force --strict --no-watch -- sh job"
        added, whole = [], []
        for _ in range(runs):
            begin = time.monotonic()
            added.append(int(shell(f"cluster on node0 {job} 2>/dev/null").split()[-1]) / 1e6)
            whole.append(time.monotonic() - begin)
        print(f"{ranks} ranks on 8 hosts: {median(added):.2f} s, from {min(added):.2f} to {max(added):.2f}", end="")
        print(f", in a job of {median(whole):.1f} s")


def agreement(_: int) -> None:
    shell(f"cmake --build {ROOT}/build --target agreement")
    for each in (128, 8):
        print(shell(f"{BENCH}/agreement $PWD/agreement{each} 100000 {each}"), end="")


def gain(runs: int) -> None:
    for name, (cluster, links, (x, y, z), cpus) in CASES.items():
        shell(f"cluster up {cluster}; cluster slurm; cluster shape {links}")
        Path("ibrun").write_text(f'#!/bin/sh\nsrun --cpu-bind=map_cpu:{cpus} "$@"\n')
        Path("ibrun").chmod(0o755)
        program = f"lmp -log none -in {ROOT}/bench/in.bar -var x {x} -var y {y} -var z {z}"
        job = f"cluster on node0 salloc -Q -N {cluster.split()[0]} -n 32 --exclusive"
        for launcher in ("mpirun", "./ibrun"):
            # The first run is as typed, and is recorded.
            store = tempfile.mkdtemp(dir=".")
            outputs = [shell(f"{job} rankfit run {store} -- {launcher} {program}") for _ in range(1 + runs)]
            if not all("by renumbering inside MPI" in output for output in outputs[1:]):
                raise RuntimeError(outputs[-1])
            typed, *mapped = (float(re.findall(r"Loop time of (\S+)", output)[-1]) for output in outputs)
            print(f"{name:19} {launcher:8} {typed:5.2f} s, then {median(mapped):5.2f} s: {typed / median(mapped):.2f}x")


def main() -> None:
    parts = {part.__name__: part for part in (calls, start, agreement, gain)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    with scratch_folder(OMP_NUM_THREADS="1"):
        try:
            for name in options.only or parts:
                parts[name](options.runs)
        finally:
            if Path("state").exists():
                shell("cluster down")


if __name__ == "__main__":
    main()
