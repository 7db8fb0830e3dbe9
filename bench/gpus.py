#!/usr/bin/python3
"""Measures the GPU collectors, and a mapped ring.

plugin   what NCCL's plugin adds to an operation, under the stand-in for NCCL
kernels  what the CUDA collector adds to 10,000 kernels a second, and to one launch; under the stand-ins unless --real
ring     an all-reduce over sockets, on emulated hosts that alternate between two leaves. Needs root
"""

import argparse
import os
import re
import time
from pathlib import Path
from statistics import median

from scratch import ROOT, scratch_folder, shell
from testbed import on_cluster

STAND_INS = f"{ROOT}/build/tests/stand-ins"
NCCL_JOB = (
    f"mpicc.openmpi -O2 -pthread {ROOT}/tests/programs/gpu/nccl_job.c -o app -L{STAND_INS} -Wl,-rpath,{STAND_INS} -lnccl"
)


def loop_time(command: str) -> float:
    return float(re.findall(r"loop time (\S+)", shell(command))[-1])


def by_turns(commands: list[str], runs: int) -> list[float]:
    turns = [[loop_time(command) for command in commands] for _ in range(runs)]
    return [median(times) for times in zip(*turns)]


def plugin(runs: int) -> None:
    shell(NCCL_JOB)
    calls = 3_000_000
    for version in 4, 5:
        for mode in "send", "allreduce":
            job = f"env STAND_IN_MUTE=1 STAND_IN_INTERFACE={version} mpirun -n 2 ./app {mode} {calls} 4096"
            alone, collected = by_turns([job, f"rankfit profile --collect nccl -- {job}"], runs)
            print(f"version {version}, {mode}: {1e9 * (collected - alone) / calls:+.0f} ns", flush=True)


def kernels(runs: int, is_real: bool) -> None:
    source = f"{ROOT}/tests/programs/faults/gpu.cu"
    if is_real:
        shell(f"nvcc -arch=native -std=c++17 -O2 -g {source} -o app")
    else:
        shell(f"g++ -x c++ -O2 -g {source} -o app -L{STAND_INS} -lcuda")
        os.environ["LD_LIBRARY_PATH"] = f"{STAND_INS}:{STAND_INS}/cupti"
    collect = "rankfit profile --collect cuda -- "
    job = "./app steady 30000 100000"
    alone, collected = by_turns([job, collect + job], runs)
    print(f"{30000 / alone:.0f} kernels a second: {100 * (collected / alone - 1):+.2f}%")
    job = "./app steady 1000000 1"
    alone, collected = by_turns([job, collect + job], runs)
    print(f"launches without a pause: {1e3 * (collected - alone):+.0f} ns each")


def ring(runs: int) -> None:
    shell(NCCL_JOB)
    Path("topology.conf").write_text(
        "SwitchName=a Nodes=node[0-3]\nSwitchName=b Nodes=node[4-7]\nSwitchName=top Switches=a,b\n"
    )
    hosts = ",".join(f"node{first + 4 * leaf}:2" for first in range(4) for leaf in range(2))
    job = f"mpirun --host {hosts} -n 16 ./app allreduce 4 1000000"
    mapped = f"rankfit run --network topology.conf -- {job}"
    shell("cluster up 8 --leaves 2 --node 'package:1 core:2 pu:1'")
    try:
        shell("cluster shape 100mbit 20mbit")
        on_cluster(mapped)
        times: dict[str, list[float]] = {job: [], mapped: []}
        for command in [job, mapped] * runs:
            start = time.monotonic()
            on_cluster(command)
            times[command].append(time.monotonic() - start)
    finally:
        shell("cluster down")
    before, after = median(times[job]), median(times[mapped])
    print(f"whole command: as typed {before:.2f} s, under 'rankfit run' {after:.2f} s, {before / after:.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["plugin", "kernels", "ring"])
    parser.add_argument("--real", action="store_true")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with scratch_folder():
        if options.what == "kernels":
            kernels(options.runs, options.real)
        else:
            {"plugin": plugin, "ring": ring}[options.what](options.runs)


if __name__ == "__main__":
    main()
