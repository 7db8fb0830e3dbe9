#!/usr/bin/python3
"""Has SimGrid run stretches of real programs, with their computing and dependencies, at real network speeds.

Each program is recorded once on this machine, under real-time scheduling so that no rank is interrupted while it
computes. That needs root. SimGrid then runs the stretch under the default placement. rankfit gets the simulated run as
a profile, is told no speed, and maps it. Its placement and Scotch's are then simulated too.
"""

import argparse
import fnmatch
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from script import Script, last_shared_stretch

HERE = Path(__file__).resolve().parent
RANKFIT = HERE.parents[1] / "build/bin/rankfit"
RANKS = 256
LAMMPS = f"lmp -log none -in {HERE.parent}/"
OPENFOAM_SETUP = r"""
cp -r /usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity/. .
find . -name '*.gz' -exec gunzip {} +
sed -i 's/(20 20 1)/(768 768 1)/' system/blockMeshDict
sed -i 's/^deltaT .*/deltaT 0.0001;/; s/^endTime .*/endTime 0.0002;/' system/controlDict
echo 'FoamFile {version 2.0; format ascii; class dictionary; object decomposeParDict;}
      numberOfSubdomains 256; method hierarchical; coeffs {n (16 16 1);}' >system/decomposeParDict
blockMesh
decomposePar
"""
GROMACS_SETUP = r"""
printf '#include "oplsaa.ff/%s.itp"\n' forcefield spc >water.top
printf '[ system ]\nwater\n[ molecules ]\n' >>water.top
printf '%s\n' 'nsteps = 200' 'coulombtype = PME' 'rcoulomb = 0.9' 'rvdw = 0.9' 'dt = 0.0005' >run.mdp
gmx solvate -cs -box 14 14 14 -p water.top -o water.gro
gmx grompp -f run.mdp -c water.gro -p water.top
"""
ESPRESSO_SETUP = r"""
{
  echo "&control pseudo_dir='/usr/share/espresso/pseudo', disk_io='none' /"
  echo "&system ibrav=1, celldm(1)=20.52, nat=64, ntyp=1, ecutwfc=25, nosym=.true. /"
  echo "&electrons electron_maxstep=1, scf_must_converge=.false., startingwfc='random' /"
  printf '%s\n' ATOMIC_SPECIES 'Si 28.086 Si.pz-vbc.UPF' 'ATOMIC_POSITIONS alat'
  awk 'BEGIN { for (x = 0; x < 4; x++) for (y = 0; y < 4; y++) for (z = (x + y) % 2; z < 4; z += 2)
                 for (d = 0; d < 0.2; d += 0.125) print "Si", x / 4 + d, y / 4 + d, z / 4 + d }'
  printf '%s\n' 'K_POINTS automatic' '2 2 1 0 0 0'
} >si.in
"""
SCALAPACK_SETUP = r"""
printf '%s\n' "'LU'" "'256 ranks'" "'LU.out'" 6 1 4096 4096 1 32 1 1 1 1 1 16 16 0.0 F >LU.dat
"""
# The command of each, and what prepares its folder.
PROGRAMS = {
    "lammps-bar": (LAMMPS + "in.bar -var x 24 -var y 24 -var z 96 -var steps 300", ""),
    "lammps-rcb": (LAMMPS + "in.droplets -var steps 400", ""),
    "openfoam": ("icoFoam -parallel", OPENFOAM_SETUP),
    "gromacs": ("gmx_mpi mdrun -npme 64 -ntomp 1 -noconfout -notunepme -pin off", GROMACS_SETUP),
    "espresso": ("pw.x -nk 4 -nd 1 -in si.in", ESPRESSO_SETUP),
    "scalapack": ("/usr/lib/*/scalapack/openmpi-tests/xdlu", SCALAPACK_SETUP),
}
SIMGRID_OPTIONS = {
    "network/model": "CM02",
    "network/TCP-gamma": 0,
    "network/crosstraffic": 0,
    "surf/precision": 1e-9,
    "smpi/simulate-computation": "no",
    "smpi/wtime": 0,
    "smpi/coll-selector": "mpich",
    "smpi/async-small-thresh": 65536,
    "smpi/send-is-detached-thresh": 65536,
}


@dataclass
class Cluster:
    cores: int
    gigabits: int

    def platform(self) -> str:
        """One switch. Within a host, each pair of ranks copies by itself."""
        return (
            '<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd"><platform version="4.1">'
            f'<cluster id="c" prefix="n" suffix="" radical="0-{RANKS // self.cores - 1}" speed="1Gf" core="{self.cores}" '
            f'bw="{self.gigabits}Gbps" lat="0.75us" sharing_policy="SPLITDUPLEX" loopback_bw="10GBps" loopback_lat="0.3us"/>'
            "</platform>"
        )


CLUSTERS = [Cluster(64, 100), Cluster(128, 200), Cluster(64, 400)]


def shell(command: str) -> str:
    done = subprocess.run(["bash", "-ec", command], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def record(command: str, setup: str) -> None:
    shell(setup)
    launcher = f"mpirun --allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 -n {RANKS}"
    # One stretch is all that is needed, and a job that is ended keeps those that it has.
    shell(f"{RANKFIT} profile -o real.profile -- {launcher} --timeout 400 chrt --fifo 1 {command} || test -s real.profile")


def simulate(script: Script, hosts: list[str], perform: Path) -> float:
    """Returns the mean rank's seconds."""
    Path("hosts").write_text("\n".join(hosts) + "\n")
    options = " ".join(f"--cfg={name}:{value}" for name, value in SIMGRID_OPTIONS.items())
    shell(f"smpirun -np {RANKS} -platform platform.xml -hostfile hosts {options} {perform}")
    return mean(times[-1] - times[0] for times in script.times(Path()))


def write_profile(script: Script, cores: int) -> None:
    header = {"format": "rankfit-profile", "version": 1, "ranks": RANKS, "recorded_ranks": RANKS, "complete": True}
    records = [header | {"launch": []}, {"kind": "job", "mpi_library": "MPICH Version: 4.0", "program": ["simulated"]}]
    for rank, times in enumerate(script.times(Path())):
        own = script.records_of(rank, times)
        own[0] |= {"host": f"n{rank // cores}", "cpus": str(rank % cores)}
        records += own
    lines = [json.dumps(one, separators=(",", ":")) + "\n" for one in [*records, {"kind": "end"}]]
    Path("simulated.profile").write_text("".join(lines))


def judge(name: str, script: Script, cluster: Cluster, perform: Path) -> tuple[float, float]:
    """Returns the error of the prediction, and the change that following the verdict brings."""
    Path("platform.xml").write_text(cluster.platform())
    usual = simulate(script, [f"n{rank // cluster.cores}" for rank in range(RANKS)], perform)
    write_profile(script, cluster.cores)
    hosts = ",".join(f"n{host}" for host in range(RANKS // cluster.cores))
    problem = f"simulated.profile --node core:{cluster.cores} --hosts {hosts} --network none"
    changes = {}
    for mapper, options in {"scotch": "--heuristic scotch", "rankfit": ""}.items():
        summary = shell(f"{RANKFIT} map {problem} {options} --format json -o {mapper}.json 2>&1")
        placement = json.loads(Path(f"{mapper}.json").read_text())["placement"]
        changes[mapper] = simulate(script, [entry["host"] for entry in placement], perform) / usual - 1
    figures = json.loads(shell(f"{RANKFIT} evaluate {problem} --placement rankfit.json --json"))
    likely = [1 / figures["predicted_speedup"] - 1] if figures["predicted_speedup"] else figures["predicted_change"]
    is_used = "use it:" in summary
    print(
        f"{name:12} {cluster.cores:3} cores, {cluster.gigabits} Gbit/s: ceiling {figures['ceiling']:+.1%}, Scotch "
        f"{changes['scotch']:+.1%}, rankfit {changes['rankfit']:+.1%}, predicted "
        f"{' to '.join(f'{change:+.1%}' for change in likely)}, {'use' if is_used else 'keep'}",
        flush=True,
    )
    return max(abs(change - changes["rankfit"]) for change in likely), changes["rankfit"] if is_used else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="*", metavar="GLOB", help="of the programs' names")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the recordings, which a later run uses again")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", WM_PROJECT_DIR="/usr/share/openfoam")
    results = []
    with tempfile.TemporaryDirectory() as temporary:
        work, perform = (options.keep or Path(temporary)).resolve(), Path(temporary) / "perform"
        shell(f"smpicc -O2 {HERE}/perform.c -o {perform}")
        for name in fnmatch.filter(PROGRAMS, options.only):
            (work / name).mkdir(parents=True, exist_ok=True)
            os.chdir(work / name)
            if not Path("real.profile").exists():
                record(*PROGRAMS[name])
            script = Script(last_shared_stretch(Path("real.profile"), RANKS))
            script.write(Path())
            results += [judge(name, script, cluster, perform) for cluster in CLUSTERS]
    errors, changes = zip(*results)
    print(f"\nPredictions are off by {100 * median(errors):.1f} points in the median, {100 * max(errors):.1f} at most.")
    print(f"The worst change of a mapped job is {max(changes):+.1%}.")


if __name__ == "__main__":
    main()
