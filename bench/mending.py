#!/usr/bin/python3
"""Times jobs whose two threads are bound to one core: as typed, and under 'rankfit run' once it has recorded them.

It needs two idle cores, Open MPI and Debian's gromacs. The times are those of the whole command.
"""

import argparse
import time
from statistics import median

from scratch import ROOT, scratch_folder, shell
from testbed import GROMACS_SETUP

JOBS = {
    "tests/programs/hybrid.c, short": f"mpirun -n 1 {ROOT}/build/tests/openmpi4/hybrid 4000",
    "tests/programs/hybrid.c, long": f"mpirun -n 1 {ROOT}/build/tests/openmpi4/hybrid 16000",
    "GROMACS": "mpirun -n 1 gmx_mpi mdrun -ntomp 2 -nsteps 600 -noconfout -nobackup",
}


def seconds_of(command: str) -> float:
    start = time.monotonic()
    shell(command)
    return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    with scratch_folder(OMP_NUM_THREADS="2"):
        shell(GROMACS_SETUP)
        for name, line in JOBS.items():
            typed, first, second = [], [], []
            for run in range(runs):
                typed.append(seconds_of(line))
                first.append(seconds_of(f"rankfit run store{run}/ -- {line}"))
                second.append(seconds_of(f"rankfit run store{run}/ -- {line}"))
            print(
                f"{name}: as typed {median(typed):.2f} s, first run {median(first):.2f} s, "
                f"second run {median(second):.2f} s, {median(typed) / median(second):.2f} times as fast",
                flush=True,
            )


if __name__ == "__main__":
    main()
