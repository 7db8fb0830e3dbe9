#!/usr/bin/python3
"""Measures what the diagnosis costs a job.

io      what the totals, and the I/O collector, add to a call
python  what sampling adds to a Python program, with its frames
"""

import argparse
from pathlib import Path
from statistics import median

from scratch import ROOT, scratch_folder, shell

# Twenty frames deep. The least time of a short round would miss the samples, so the rounds are long.
PYTHON_PROGRAM = """
import time
def work(depth):
    if depth > 0:
        return work(depth - 1)
    total = 0
    for i in range(5_000_000):
        total += i * i % 7
    return total
start = time.perf_counter()
times = []
while time.perf_counter() < start + 10:
    before = time.perf_counter()
    work(20)
    times.append((before - start, time.perf_counter() - before))
print(min(took for at, took in times if at < 4), min(took for at, took in times if at > 5))
"""


def io(runs: int) -> None:
    job = f"mpirun.openmpi -n 1 {ROOT}/build/bench/openmpi4/io_calls"
    for prefix in "", "rankfit profile -- ", "rankfit profile --collect io -- ":
        rows = [line.split() for _ in range(runs) for line in shell(f"{prefix}{job} 2>/dev/null").splitlines()]
        print(prefix or "without rankfit")
        for name in dict.fromkeys(row[0] for row in rows):
            alone, added = (median(float(row[column]) for row in rows if row[0] == name) for column in (1, 2))
            print(f"  {name}: {alone:.0f} ns {added:+.0f} ns")


def python(runs: int, interpreter: str) -> None:
    Path("program.py").write_text(PYTHON_PROGRAM)
    times: list[list[list[float]]] = [[], []]
    for _ in range(runs):
        for number, prefix in enumerate(["", "rankfit profile --collect samples -- "]):
            times[number].append([float(word) for word in shell(f"{prefix}{interpreter} program.py 2>/dev/null").split()])
    for part, name in enumerate(["the first 5 s, at 1,000 Hz", "after that, at 200 Hz"]):
        alone, sampled = (median(run[part] for run in side) for side in times)
        print(f"{name}: {100 * (sampled / alone - 1):+.1f}%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["io", "python"])
    parser.add_argument("--interpreter", default="/usr/bin/python3")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with scratch_folder():
        if options.what == "io":
            io(options.runs)
        else:
            python(options.runs, options.interpreter)


if __name__ == "__main__":
    main()
