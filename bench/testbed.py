#!/usr/bin/python3
"""Times real programs under several placements, on the emulated cluster of tests/testbed. Needs root.

The links are emulated, and slow on purpose. Each program is profiled and mapped, with no calibration, and then
its placements take turns. The machine 'unshaped' has nothing to gain.
"""

import argparse
import fnmatch
import json
import os
import re
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median
from typing import Any

from scratch import ROOT, shell

LAMMPS = f"lmp -log none -in {ROOT}/bench/"
LOOP_TIME = r"Loop time of (\S+)"

GROMACS_SETUP = r"""
printf '#include "oplsaa.ff/%s.itp"\n' forcefield spc >water.top
printf '[ system ]\nwater\n[ molecules ]\n' >>water.top
printf '%s\n' 'nsteps = 20' 'coulombtype = PME' 'rcoulomb = 0.9' 'rvdw = 0.9' 'dt = 0.0005' >run.mdp
gmx solvate -cs -box 4 4 10 -p water.top -o water.gro
gmx grompp -f run.mdp -c water.gro -p water.top
"""
OPENFOAM_SETUP = r"""
cp -r /usr/share/doc/openfoam-examples/examples/incompressible/simpleFoam/pitzDaily/. .
find . -name '*.gz' -exec gunzip {} +
sed -i 's/^endTime .*/endTime 2;/; /^functions/,$d' system/controlDict
echo 'FoamFile {version 2.0; format ascii; class dictionary; object decomposeParDict;}
      numberOfSubdomains 32; method hierarchical; coeffs {n (8 4 1);}' >system/decomposeParDict
blockMesh
decomposePar
"""
HPCC_SETUP = r"""
sed -E 's/^[0-9]+( +Ns)/384\1/; s/^[0-9]+( +NBs)/16\1/; s/^[0-9]+( +Ps)/4\1/; s/^[0-9]+( +Qs)/4\1/' \
  /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
"""


@dataclass
class Program:
    command: str
    timer: str | None  # or else the wall time counts
    setup: str = ""
    speed: int = 1  # its links are this many times as fast, or it would take too long
    ranks: int = 32
    most_runs: int = 100
    known: dict[str, str] = field(default_factory=dict)  # for a machine, the best known host of each rank


PROGRAMS = {
    "lammps-bar": Program(
        LAMMPS + "in.bar -var x 13 -var y 13 -var z 52",
        LOOP_TIME,
        known={"flat": "00112233001122330011223300112233", "uplink": "66742211667422115574330055743300"},
    ),
    "lammps-slab": Program(
        LAMMPS + "in.bar -var x 16 -var y 44 -var z 12", LOOP_TIME, known={"uplink": "77660000333344775566222211114455"}
    ),
    "lammps-cube": Program(LAMMPS + "in.bar -var x 20 -var y 20 -var z 20 -var steps 10", LOOP_TIME),
    "lammps-rcb": Program(LAMMPS + "in.droplets", LOOP_TIME),
    "gromacs-pme": Program("gmx_mpi mdrun -npme 8 -ntomp 1 -noconfout -notunepme", r"Time: +\S+ +(\S+)", GROMACS_SETUP, 4),
    "openfoam": Program("simpleFoam -parallel", None, OPENFOAM_SETUP),
    "halo": Program(f"{ROOT}/build/bench/openmpi4/halo 40 8000", r"loop time (\S+)"),
    "slow-in-turn": Program(f"{ROOT}/build/bench/openmpi4/slow_in_turn 200000 200000 32", LOOP_TIME, ranks=16),
    "pipeline": Program(f"{ROOT}/build/bench/openmpi4/pipeline 20000 20000 12", LOOP_TIME, ranks=16),
    "hpcc": Program("hpcc", None, HPCC_SETUP, 100, ranks=16, most_runs=1),
}
# How to bring each up, and the Mbit/s of its hosts and of its uplinks.
MACHINES: dict[str, tuple[str, list[int]]] = {
    "flat": ("4", [10]),
    "uplink": ("8 --leaves 2 --node 'package:1 core:4 pu:1'", [100, 5]),
    "unshaped": ("4", []),
}
SLEEPERS = ["slow-in-turn", "pipeline"]
CONTROLS = ["lammps-bar", "gromacs-pme", "halo", *SLEEPERS]


@dataclass
class Timing:
    own: float  # by the program's timer, or else the wall time
    run: float  # from MPI_Init to MPI_Finalize, which is what a prediction is of


def on_cluster(command: str) -> str:
    return shell(f"cluster on node0 {command}")


def launch_line(program: Program, options: str) -> str:
    return f"mpirun --hostfile hosts -n {program.ranks} -x WM_PROJECT_DIR -x GMX_MAXBACKUP {options} {program.command}"


def timing_of(program: Program, options: str) -> Timing:
    start = time.monotonic()
    output = on_cluster(f"rankfit profile -o timed.profile -- {launch_line(program, options)}")
    own = float(re.findall(program.timer, output)[-1]) if program.timer else time.monotonic() - start
    with open("timed.profile") as lines:
        walls = [json.loads(line)["wall_ns"] for line in lines if line.startswith('{"kind":"rank"')]
    return Timing(own, mean(walls) / 1e9)


def run_case(program: Program, machine: str, runs: int, peers: bool) -> tuple[dict[str, list[Timing]], Any, str]:
    """Returns the times of each placement, what 'evaluate' predicts, and the verdict."""
    shell(program.setup)
    nodes = [line.split()[0] for line in Path("../hosts").read_text().splitlines()]
    Path("hosts").write_text("".join(f"{node} slots={program.ranks // len(nodes)}\n" for node in nodes))
    problem = "job.profile --hostfile hosts --network ../topology.conf"
    on_cluster(f"rankfit profile -o job.profile -- {launch_line(program, '')}")
    summary = on_cluster(f"rankfit map {problem} --pin 0 -o rankfit")
    figures = on_cluster(f"rankfit evaluate {problem} --placement rankfit --json 2>/dev/null")
    options = {"default": "", "rankfit": "--rankfile rankfit"}
    if peers:
        on_cluster(f"rankfit map {problem} --heuristic scotch -o scotch")
        options |= {"by node": "--map-by node", "scotch": "--rankfile scotch"}
    if peers and (hosts := program.known.get(machine)):
        lines = [f"rank {rank}=node{host} slot={hosts[:rank].count(host)}\n" for rank, host in enumerate(hosts)]
        Path("known").write_text("".join(lines))
        options["known"] = "--rankfile known"
    times: dict[str, list[Timing]] = {name: [] for name in options}
    for _ in range(min(runs, program.most_runs)):
        for name, words in options.items():
            times[name].append(timing_of(program, words))
    return times, json.loads(figures), "use" if "use it:" in summary else "keep"


def run_machine(machine: str, names: list[str], options: argparse.Namespace, work: Path) -> list[float]:
    """Returns the error of each prediction. Where there is only a range, its worse end counts."""
    shape, rates = MACHINES[machine]
    (work / machine).mkdir()
    os.chdir(work / machine)
    shell(f"cluster up {shape}; cluster hostfile >hosts; cluster topology >topology.conf")
    print(f"\n{machine}")
    errors = []
    for name in names:
        (work / machine / name).mkdir()
        os.chdir(work / machine / name)
        if rates:
            shell("cluster shape " + " ".join(f"{rate * PROGRAMS[name].speed}mbit" for rate in rates))
        times, figures, verdict = run_case(PROGRAMS[name], machine, options.runs, not options.no_peers)
        own = {key: median(one.own for one in ones) for key, ones in times.items()}
        measured = median(one.run for one in times["default"]) / median(one.run for one in times["rankfit"])
        most, least = (1 / (1 + change) for change in figures["predicted_change"])
        likely = figures["predicted_speedup"]
        errors.append(max(abs(predicted / measured - 1) for predicted in ([likely] if likely else [least, most])))
        print(
            f"{name:12} whole run {measured:.2f}x, predicted {f'{likely:.2f}x' if likely else 'only'} ({least:.2f} to "
            f"{most:.2f}), ceiling {figures['ceiling']:.0%}, {verdict}; own timer {own['default'] / own['rankfit']:.2f}x: "
            + ", ".join(f"{key} {seconds:.2f}" for key, seconds in own.items()),
            flush=True,
        )
    shell("cluster down")
    return errors if rates else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="*", metavar="GLOB", help="of PROGRAM/MACHINE, such as 'lammps*/flat'")
    parser.add_argument("--no-peers", action="store_true", help="time only the default and rankfit's placement")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for the profiles and placements")
    options = parser.parse_args()
    errors = []
    with tempfile.TemporaryDirectory() as temporary:
        work = (options.keep or Path(temporary)).resolve()
        work.mkdir(exist_ok=True)
        os.environ["PATH"] = f"{ROOT}/build/bin:{ROOT}/tests/testbed:{os.environ['PATH']}"
        os.environ.update(
            TESTBED_STATE=f"{work}/state", OMP_NUM_THREADS="1", WM_PROJECT_DIR="/usr/share/openfoam", GMX_MAXBACKUP="-1"
        )
        try:
            for machine in MACHINES:
                suited = CONTROLS if machine == "unshaped" else [name for name in PROGRAMS if name not in SLEEPERS]
                if names := [name for name in suited if fnmatch.fnmatch(f"{name}/{machine}", options.only)]:
                    errors += run_machine(machine, names, options, work)
        finally:
            shell("cluster down")
    if errors:
        print(f"\nThe predicted speed-ups are off by {median(errors):.1%} in the median, and by {max(errors):.1%} at most.")


if __name__ == "__main__":
    main()
