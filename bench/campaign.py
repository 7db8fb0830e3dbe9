#!/usr/bin/python3
"""Runs a campaign of LAMMPS jobs through one script on the emulated cluster, with and without rankfit. Needs root.

Slurm and LAMMPS are real. The links are emulated, and slow on purpose. Nothing is calibrated.
"""

import argparse
import json
import re
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from scratch import ROOT, scratch_folder, shell

NODES = 4
TYPED_RUNS = 3
SCRIPT = f"""#!/bin/bash
#SBATCH --nodes={NODES} --ntasks-per-node=8 --exclusive
start=$EPOCHREALTIME
$PREFIX srun lmp -in in.job -log none -var seed ${{SLURM_ARRAY_TASK_ID:-1}} "$@"
echo "wall $start $EPOCHREALTIME"
"""
BAR = (ROOT / "bench/in.bar").read_text().replace("2718", "${seed}")
SLAB = BAR.replace("x     index 13", "x     index 52").replace("z     index 52", "z     index 13")
ENDLESS = BAR.replace("steps index 20", "steps index 100000").replace("run ", "thermo 5\nthermo_modify flush yes\nrun ")


@dataclass
class Submission:
    name: str
    text: str
    arguments: str = ""
    options: str = ""


CAMPAIGN = [
    Submission("a typo", BAR.replace("pair_style", "pair_stile")),
    Submission("the first good job", BAR),
    Submission("a repeat", BAR),
    Submission("a repeat", BAR),
    Submission("another box by argument", BAR, "-var x 52 -var z 13"),
    Submission("its repeat", BAR, "-var x 52 -var z 13"),
    Submission("an edited input", SLAB),
    Submission("its repeat", SLAB),
    Submission("an array of seeds", BAR, options="--array=2-6"),
    Submission("a time limit", ENDLESS, options="--time=1"),
    Submission("its repeat", ENDLESS, options="--time=1"),
]


def submit(job: Submission, prefix: str) -> list[str]:
    """The output of each task."""
    Path("in.job").write_text(job.text)
    line = f"sbatch --parsable -o %A.%3a.out {job.options} job.sh {job.arguments}"
    number = shell(f"PREFIX='{prefix}' cluster on node0 {line}")
    while shell("cluster on node0 squeue -h"):
        time.sleep(2)
    return [path.read_text() for path in sorted(Path().glob(f"{number.strip()}.*.out"))]


def wall_seconds(output: str) -> float | None:
    times = re.search(r"^wall (\S+) (\S+)", output, re.MULTILINE)
    return float(times[2]) - float(times[1]) if times else None


def run_campaign() -> None:
    typed: dict[tuple[str, str], float] = {}
    rows: list[tuple[str, float | None, float | None]] = []
    for job in CAMPAIGN:
        key = (job.text, job.arguments)
        if key not in typed and job.text != ENDLESS:
            once = Submission(job.name, job.text, job.arguments)
            typed[key] = median(wall_seconds(submit(once, "")[0]) or 0 for _ in range(TYPED_RUNS))
        for output in submit(job, "rankfit run --"):
            steps = re.findall(r"^ +(\d+) +[\d.]+ +-", output, re.MULTILINE)
            name = f"{job.name}, {steps[-1]} steps" if job.text == ENDLESS else job.name
            rows.append((name, typed.get(key), wall_seconds(output)))

    print(shell("rankfit history"))
    history = json.loads(shell("rankfit history --json"))
    saved = 0.0
    print(f"{'job':28}{'action':10}{'as typed':>9}{'rankfit':>9}{'change':>8}{'history':>9}{'measured':>9}")
    for (name, usual, seconds), run in zip(rows, history["runs"], strict=True):
        timed = f"{usual:9.2f}{seconds:9.2f}{seconds / usual - 1:+8.1%}" if usual and seconds else " " * 26
        speedup = f"{run['measured_speedup']:8.2f}x" if run["measured_speedup"] else ""
        print(f"{name:28}{run['action']:10}{timed}{run['seconds']:9.2f}{speedup}")
        if usual and seconds and run["action"] == "mapped":
            saved += NODES * (usual - seconds) / 3600
    listed = sum(run["saved_node_hours"] for run, row in zip(history["runs"], rows) if row[1])
    print(f"\nWithout the time limits, the script's clock shows {saved:.5f} node-hours saved, and the history {listed:.5f}.")

    Path("in.job").write_text(BAR)
    shell("cp store/lmp-32.profile best.profile")
    best = Submission("", BAR)
    prefix = "rankfit run best.profile --bandwidth nic=10Mbit/s --effort strong --time-limit 30 --"
    outputs = [submit(best, prefix)[0] for _ in range(2)]
    print(f"With the links' true rate and a strong search, remembered, the repeat takes {wall_seconds(outputs[1]):.2f} s.")


def run_short_job(rounds: int) -> None:
    """One run of it varies by as much as rankfit adds, so here the ways take turns."""
    job = Submission("", SLAB)
    times: dict[str, list[float]] = {"as typed": [], "recorded": [], "searched": [], "known to have no gain": []}
    for number in range(rounds):
        for ones, prefix in zip(times.values(), ["", *[f"rankfit run short{number}/ --"] * 3]):
            ones.append(wall_seconds(submit(job, prefix)[0]) or 0)
    for name, ones in times.items():
        change = median(ones) / median(times["as typed"]) - 1
        print(f"The short job, {name}: {median(ones):.2f} s ({min(ones):.2f} to {max(ones):.2f}), {change:+.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only-short", action="store_true", help="leave out the campaign itself")
    parser.add_argument("--rounds", type=int, default=25, help="of the short job")
    options = parser.parse_args()
    with scratch_folder(OMP_NUM_THREADS="1"):
        Path("job.sh").write_text(SCRIPT)
        try:
            shell(f"cluster up {NODES} >/dev/null; cluster slurm >/dev/null; cluster shape 10mbit")
            if not options.only_short:
                run_campaign()
            run_short_job(options.rounds)
        finally:
            shell("cluster down")


if __name__ == "__main__":
    main()
