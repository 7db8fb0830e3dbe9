#!/usr/bin/python3
"""Times 'rankfit run' for the largest jobs and machines, from its start until the ranks have their answer.

The profiles are generated. A script stands in for srun: it tells rankfit where the ranks are, as rank 0 does in MPI_Init,
and waits for their new numbers. Each job runs twice. The second run searches anew, but finds the traffic in the store.
"""

import argparse
import itertools
import json
import math
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scratch import ROOT
from workloads import shuffled, stencil, write

RANKFIT = ROOT / "build/bin/rankfit"
SRUN = """#!/bin/bash
ln processes "$RANKFIT_RENUMBER"
until [[ -e $RANKFIT_RENUMBER/ranks ]]; do sleep 0.02; done
echo $EPOCHREALTIME >answered
[[ -s $RANKFIT_RENUMBER/ranks ]] && echo -n "renumbered 0" >outcome || echo -n "kept 0" >outcome
mv outcome "$RANKFIT_RENUMBER"
"""
TIMES = '"wall_ns":3600000000000,"mpi_ns":1440000000000,"user_ns":3590000000000,"system_ns":10805000'
OTHERS = (
    '"peak_memory_bytes":123658240,"outside_mpi_ns":2160000000000,"minor_faults":70,"major_faults":0,'
    '"voluntary_switches":13,"involuntary_switches":262'
)
CALLS = '{"MPI_Allreduce":[1000,470881600],"MPI_Irecv":[600,829969],"MPI_Isend":[600,953233],"MPI_Wait":[1200,39259710815]}'

Records = Callable[[], Iterator[str]]  # the traffic of each rank in turn


def collective(operation: str, first: int, count: int, stride: int, series: str) -> str:
    members = f"[[{first},{count},{stride}]]"
    return f'{{"kind":"collective","rank":{first},"op":"{operation}","members":{members},"series":[{series}]}}\n'


def sends(rank: int, peers: str) -> str:
    return f'{{"kind":"traffic","rank":{rank},"channel":"send","peers":[{peers}]}}\n'


def halo(shape: tuple[int, int, int], reach: int) -> Records:
    """A periodic halo exchange over faces, or with a `reach` of 3 also over edges and corners, and an allreduce."""

    def records() -> Iterator[str]:
        ranks = np.arange(math.prod(shape)).reshape(shape)
        steps = [step for step in itertools.product((-1, 0, 1), repeat=3) if 0 < np.count_nonzero(step) <= reach]
        peers = ",".join(f"[%d,{36 * 10 ** (11 - 2 * np.count_nonzero(step))},36000]" for step in steps)
        partners = np.stack([np.roll(ranks, step, (0, 1, 2)).ravel() for step in steps], 1)
        for rank, row in enumerate(partners):
            first = collective("allreduce", 0, ranks.size, 1, "[0,288000,36000]") if rank == 0 else ""
            yield first + sends(rank, peers % tuple(row.tolist()))

    return records


def uneven_all_to_all(ranks: int) -> Records:
    """Log-normal volumes, which are 200 times as large within scattered groups of 64 ranks."""

    def records() -> Iterator[str]:
        dice = np.random.RandomState(1)
        groups = dice.permutation(ranks) // 64
        for rank in range(ranks):
            volumes = (36 * dice.lognormal(11, 1, ranks) * np.where(groups == groups[rank], 200, 1)).astype(np.int64) + 1
            yield sends(rank, ",".join(f"[{to},{size},360]" for to, size in enumerate(volumes.tolist()) if to != rank))

    return records


def pencils(side: int) -> Records:
    """An all-to-all in each row and in each column."""

    def records() -> Iterator[str]:
        for rank in range(side * side):
            lines = [stride for stride, leads in ((1, rank % side == 0), (side, rank < side)) if leads]
            yield "".join(collective("alltoall", rank, side, stride, "[0,235929600,3600]") for stride in lines)

    return records


@dataclass
class Job:
    records: Records
    hosts: int
    ranks_per_host: int
    node: str
    network: dict[str, object]
    limits: tuple[int | None, ...] = (None, None)


EPYC = "package:2 numa:4 core:16 pu:1"
FAT_TREE: dict[str, object] = {"type": "fat-tree", "fan_out": [32, 16]}
JOBS = {
    "stencil": Job(halo((160, 80, 80), 3), 8000, 128, EPYC, FAT_TREE),
    "all-to-all": Job(uneven_all_to_all(4096), 32, 128, EPYC, {"type": "fat-tree", "fan_out": [8]}, limits=(None, None, 60)),
    "pencils-256": Job(pencils(256), 512, 128, EPYC, FAT_TREE),
    "pencils-512": Job(pencils(512), 2048, 128, EPYC, FAT_TREE),
    "fugaku": Job(
        halo((96, 92, 72), 1),
        158976,
        4,
        "package:1 numa:4 core:12 pu:1",
        {"type": "torus", "dimensions": [24, 23, 24], "hosts_per_router": 12},
    ),
    "frontier": Job(
        halo((84, 112, 56), 1),
        9408,
        56,
        "package:1 numa:4 l3:2 core:7 pu:1",
        {"type": "dragonfly", "hosts_per_router": 4, "routers_per_group": 32},
    ),
    "aurora": Job(
        halo((83, 128, 96), 1),
        10624,
        96,
        "package:2 numa:1 core:48 pu:1",
        {"type": "dragonfly", "hosts_per_router": 2, "routers_per_group": 32},
    ),
}


def prepare(job: Job) -> None:
    ranks = job.hosts * job.ranks_per_host
    width = math.prod(map(int, re.findall(r"\d+", job.node))) // job.ranks_per_host
    cpu_sets = [f"{i * width}-{(i + 1) * width - 1}" for i in range(job.ranks_per_host)]
    places = [(f"n{host}", cpus) for host in range(job.hosts) for cpus in cpu_sets]
    Path("processes").write_text("".join(f"{host}\t\t\t{cpus}\t\t\t\t" + "0\t" * 6 + "end\n" for host, cpus in places))
    network = job.network | {"hosts": f"n[0-{job.hosts - 1}]"}
    Path("machine.json").write_text(json.dumps({"node": job.node, "network": network}))
    Path("srun").write_text(SRUN)
    Path("srun").chmod(0o755)
    subprocess.run(["mpicc.openmpi", "-O2", ROOT / "bench/halo.c", "-o", "app", "-lm"], check=True)
    parts = (
        f'{{"kind":"rank","rank":{rank},"complete":true,"host":"{host}","cpus":"{cpus}",{TIMES},{OTHERS}}}\n'
        + ('{"kind":"job","mpi_library":"Open MPI v4.1.4","program":["./app"]}\n' if rank == 0 else "")
        + f'{{"kind":"calls","rank":{rank},"calls":{CALLS}}}\n{traffic}'
        for rank, ((host, cpus), traffic) in enumerate(zip(places, job.records()))
    )
    header = {"format": "rankfit-profile", "version": 1, "ranks": ranks, "recorded_ranks": ranks, "complete": True}
    with open("job.profile", "w") as file:
        file.write(json.dumps(header | {"launch": ["srun", "./app"]}) + "\n")
        file.writelines(parts)
        file.write('{"kind":"end"}\n')


def run(job: Job, arguments: list[str]) -> tuple[str, float]:
    """What rankfit says, and its peak megabytes."""
    variables = os.environ | {
        "PATH": f"{Path.cwd()}:{os.environ['PATH']}",
        "RANKFIT_STORE": f"{Path.cwd()}/store",
        "RANKFIT_MACHINE": "machine.json",
        "SLURM_JOB_NODELIST": f"n[0-{job.hosts - 1}]",
    }
    launch = ["srun", "-n", str(job.hosts * job.ranks_per_host), "./app"]
    command = ["/usr/bin/time", "-o", "usage", "-f", "%M", str(RANKFIT), "run", "job.profile", *arguments, "--", *launch]
    messages = subprocess.run(command, env=variables, check=True, capture_output=True, text=True).stderr
    return messages, int(Path("usage").read_text()) / 1000


def time_job(name: str, job: Job) -> None:
    if not Path("app").exists():
        prepare(job)
    subprocess.run(["rm", "-rf", "store"], check=True)
    for limit in job.limits:
        subprocess.run(["rm", "-rf", "answered", "store/records/placements"], check=True)
        start = time.time()
        messages, megabytes = run(job, [f"--time-limit={limit}"] if limit else [])
        answered = float(Path("answered").read_text()) if Path("answered").exists() else time.time()
        print(f"{name}{f', with {limit} s' if limit else ''}: {answered - start:.1f} s, {megabytes:,.0f} MB")
        print("   ", messages.splitlines()[0], flush=True)


def time_boxes() -> None:
    write(Path("boxes.mtx"), shuffled(stencil((96, 64, 48), (32, 32, 32))))
    command = ["/usr/bin/time", "-f", "%U + %S CPU seconds", str(RANKFIT), "map", "boxes.mtx", "--hierarchy", "32:2:16:288"]
    for heuristic in ("auto", "grid"):
        summary = subprocess.run([*command, "--heuristic", heuristic], check=True, capture_output=True, text=True).stderr
        shown = re.findall(r"^(?:cost|lower bound|.*CPU seconds).*", summary, re.MULTILINE)
        print(f"boxes, by {heuristic}:", *shown, sep="\n    ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=[*JOBS, "boxes"], help=", ".join([*JOBS, "boxes"]))
    parser.add_argument("--keep", type=Path, help="a folder that keeps the generated inputs for the next time")
    arguments = parser.parse_args()
    kept = arguments.keep and arguments.keep.resolve()
    for name in arguments.jobs:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (kept or Path(scratch)) / name
            folder.mkdir(parents=True, exist_ok=True)
            os.chdir(folder)
            time_boxes() if name == "boxes" else time_job(name, JOBS[name])


if __name__ == "__main__":
    main()
