#!/usr/bin/python3
"""The CPU time and memory of a prediction by replay, for jobs of growing size.

The profiles are generated: a 3-D halo exchange with an allreduce in each step, with as many events as the profiler
keeps. A prediction's cost is that of 'rankfit evaluate' with the events, less that without them.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

RANKFIT = Path(__file__).resolve().parents[1] / "build/bin/rankfit"
GRIDS = {512: (8, 8, 8), 1024: (16, 8, 8), 4096: (16, 16, 16), 16384: (32, 32, 16)}
RANKS_ON_A_HOST = 64
BYTES = 40_000
EVENTS_IN_A_STEP = 15
STEP_NS = 1_500_000


def neighbours(rank: int, grid: tuple[int, int, int]) -> list[int]:
    found, stride = [], 1
    for size in grid:
        at = rank // stride % size
        found += [rank + ((at + way) % size - at) * stride for way in (-1, 1)]
        stride *= size
    return found


def events_of(rank: int, grid: tuple[int, int, int], ranks: int, steps: int, noise: random.Random) -> list[Any]:
    events: list[Any] = []
    for step in range(steps):
        computing = 1_000_000 + noise.randrange(50_000)
        exchange = 300_000 + noise.randrange(100_000)
        for index, peer in enumerate(neighbours(rank, grid)):
            pause = computing if index == 0 else 0
            events += [[1, pause, pause, peer, 0, step], [0, 0, 0, peer, 0, step, BYTES]]
        events += [[2, exchange, 0, 12, 12], [3, 0, 0, "allreduce", 1, ranks, rank, step, 0, 8]]
        events.append([2, STEP_NS - computing - exchange, 0, 1, 1])
    return events


def write_profile(path: Path, ranks: int, has_events: bool) -> None:
    steps = max(384, 2**18 // ranks) // 2 // EVENTS_IN_A_STEP
    noise = random.Random(1)
    records: list[Any] = [
        {"format": "rankfit-profile", "version": 1, "ranks": ranks, "recorded_ranks": ranks, "complete": True, "launch": []}
    ]
    with path.open("w") as out:
        for rank in range(ranks):
            place = {"host": f"n{rank // RANKS_ON_A_HOST}", "cpus": str(rank % RANKS_ON_A_HOST)}
            usage = {"wall_ns": 1000 * STEP_NS, "mpi_ns": 475_000_000, "user_ns": 0, "system_ns": 0, "peak_memory_bytes": 0}
            peers = [[peer, 1000 * BYTES, 1000] for peer in neighbours(rank, GRIDS[ranks])]
            records.append({"kind": "rank", "rank": rank} | place | usage)
            records.append({"kind": "traffic", "rank": rank, "channel": "send", "peers": peers})
            for begin in (2**29, 2**30) if has_events else ():
                span = {"begin_ns": begin, "end_ns": begin + steps * STEP_NS + 1}
                events = events_of(rank, GRIDS[ranks], ranks, steps, noise)
                records.append({"kind": "events", "rank": rank} | span | {"events": events})
            out.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
            records.clear()
        out.write('{"kind":"end"}\n')


def evaluate(folder: Path, ranks: int) -> tuple[float, float]:
    """Returns the CPU seconds and the peak megabytes."""
    words = [str(RANKFIT), "evaluate", "profile", "--machine", "machine.json", "--format", "plain", "--placement", "other"]
    process = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"rankfit evaluate failed for {ranks} ranks")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, nargs="+", choices=GRIDS, default=list(GRIDS))
    for ranks in parser.parse_args().ranks:
        with tempfile.TemporaryDirectory() as work:
            folder, hosts = Path(work), ranks // RANKS_ON_A_HOST
            network = {"type": "fat-tree", "fan_out": [4]}
            machine = {"node": "package:2 core:32", "hosts": f"n[0-{hosts - 1}]", "network": network}
            (folder / "machine.json").write_text(json.dumps(machine))
            slots = [rank % hosts * RANKS_ON_A_HOST + rank // hosts for rank in range(ranks)]
            (folder / "other").write_text("\n".join(map(str, slots)))
            figures = []
            for has_events in (False, True):
                write_profile(folder / "profile", ranks, has_events)
                figures.append(min(evaluate(folder, ranks) for _ in range(3)))
            size = (folder / "profile").stat().st_size / 1e6
            (without, _), (seconds, megabytes) = figures
            print(f"{ranks:6} ranks: {seconds - without:.2f} CPU s, {megabytes:.0f} MB; profile {size:.0f} MB")


if __name__ == "__main__":
    main()
