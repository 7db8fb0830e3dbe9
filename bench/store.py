#!/usr/bin/python3
"""Times what 'rankfit run' adds to a known job of 256 ranks, when the store holds 5,000 runs.

All runs go through 'rankfit run', with LAMMPS on the line. A script stands in for srun: it notes the time, and hands in
generated records in place of the ranks'.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
RANKS = 256
# No real rank starts, so none could be renumbered.
FLAGS = "--via launcher --node 'package:2 core:16' --network none"
SRUN = """#!/bin/bash
echo $EPOCHREALTIME >started
cp $RECORDS/* $RANKFIT_PARTS
# Or rankfit would find that mapping does not pay.
[[ $RECORDS != */large || $* == *arbitrary* ]] || sleep 2
echo $EPOCHREALTIME >ended
"""


def write_records(folder: Path, ranks: int, size: int, inputs: list[Path]) -> None:
    """A stencil whose ranks are numbered at random, of ten minutes."""
    folder.mkdir()
    order = random.Random(size).sample(range(ranks), ranks)
    for place, rank in enumerate(order):
        peers = [[order[(place + step) % ranks], 1000 * size, 1000] for step in (1, -1, 8, -8, 64, -64)]
        times = {"wall_ns": 600 * 10**9, "mpi_ns": 300 * 10**9, "user_ns": 0, "system_ns": 0, "peak_memory_bytes": 1}
        files = [[str(path), path.stat().st_size, path.stat().st_mtime_ns, "read"] for path in inputs[rank::ranks]]
        records: list[dict[str, object]] = [
            {"kind": "rank", "rank": rank, "complete": True, "host": f"n{rank // 32}", "cpus": str(rank % 32), **times},
            {"kind": "traffic", "rank": rank, "channel": "send", "peers": peers},
            {"kind": "files", "rank": rank, "files": files},
            {"kind": "job", "mpi_library": "Open MPI v4.1.4", "program": ["lmp"]},
        ]
        lines = [json.dumps(record, separators=(",", ":")) + "\n" for record in records[: 4 if rank == 0 else 3]]
        (folder / f"job.{ranks}.{rank}.part").write_text("".join(lines))


def run(records: str, ranks: int, arguments: str, folder: str = ".") -> str:
    command = f"rankfit run {FLAGS} -- srun -n {ranks} lmp -in in.bar {arguments}"
    hosts = f"n[0-{(ranks - 1) // 32}]"
    variables = os.environ | {"RECORDS": os.path.abspath(records), "SLURM_JOB_NODELIST": hosts}
    result = subprocess.run(command, shell=True, cwd=folder, env=variables, check=True, capture_output=True, text=True)
    return result.stderr


def timed(arguments: str) -> tuple[float, float]:
    """The seconds before the launcher starts, and after it has ended."""
    start = time.time()
    messages = run("large", RANKS, arguments)
    end = time.time()
    if f"mapped {RANKS} ranks" not in messages:
        raise RuntimeError(messages)
    return float(Path("started").read_text()) - start, end - float(Path("ended").read_text())


def show(name: str, times: list[tuple[float, float]]) -> None:
    before, after = zip(*times)
    print(f"{name:36} {median(before):.3f} s before the launch, {max(before):.3f} s at most; {median(after):.3f} s after it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5000)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        Path("srun").write_text(SRUN)
        Path("srun").chmod(0o755)
        shutil.copy(ROOT / "bench/in.bar", work)
        os.environ.update(PATH=f"{work}:{ROOT}/build/bin:{os.environ['PATH']}", RANKFIT_STORE=f"{work}/store")
        inputs = [Path(work) / f"piece{number}" for number in range(200)]
        for path in inputs:
            path.write_text("".join(f"{path.name} {line}\n" for line in range(2000)))
        write_records(Path("large"), RANKS, 100_000, inputs)
        # Their message sizes differ too much for the argument to stop counting.
        others = min(800, runs // 6)
        for job in range(others):
            write_records(Path(f"small{job}"), 4, int(100 * 1.035**job), [])
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda number: run(f"small{number % others}", 4, f"-var n {number % others}"), range(runs)))
        for seed in range(3):
            run("large", RANKS, f"-var seed {seed}")
        # Newer cases with the very same line and many inputs, as VASP and OpenFOAM have them.
        for case in range(others // 8):
            Path(f"case{case}").mkdir()
            own = [Path(shutil.copy(path, f"case{case}")).resolve() for path in [*inputs[:40], Path("in.bar")]]
            own[0].write_text(str(case))
            write_records(Path(f"case{case}/records"), RANKS, 1000 + 100 * case, own)
            run(f"case{case}/records", RANKS, "-var seed 0", f"case{case}")
        history = json.loads(subprocess.check_output(["rankfit", "history", "--json"]))
        print(f"The store has {len(history['runs'])} runs of {len(history['jobs'])} jobs.")
        show("the first mapped run, which searches", [timed("-var seed 0")])
        show("a repeat", [timed("-var seed 0") for _ in range(20)])
        show("another seed", [timed(f"-var seed {seed}") for seed in range(10, 30)])


if __name__ == "__main__":
    main()
