#!/usr/bin/python3
"""Times reading, mapping and the report on irregular meshes that grow tenfold, and the refusals past the limits."""

import gzip
import os
import subprocess
import tempfile
import time
from pathlib import Path

from workloads import mesh, shuffled, write

RANKFIT = Path(__file__).resolve().parent.parent / "build/bin/rankfit"
SIZES = (10_000, 100_000, 1_000_000)
BANNER = "echo '%%MatrixMarket matrix coordinate real general'"
TOO_MUCH = {
    "10^12 entries": f"<({BANNER}; echo 1000 1000 1000000000000) --hierarchy 2:2",
    "2^24 + 1 ranks": f"<({BANNER}; echo 16777217 16777217 1) --hierarchy 2:2",
    "an endless line": "<(yes 1, | tr -d '\\n') --hierarchy 2:2",
    "4 million hosts": "--grid 2 --hosts 'n[1-2000][1-2000]' --node core:2",
    "a million open brackets": "--grid 2 --machine <(yes '[' | head -1000000)",
    "an endless topology.yaml": "--grid 2 --hosts a --node core:2 --network <(yes -- '- a')",
}


def measure(arguments: str, status: int = 0, setup: str = "") -> tuple[float, float, float]:
    """CPU seconds, peak megabytes and wall seconds. The peak is taken by time(1), whose child starts small."""
    start = time.monotonic()
    command = f"{setup} /usr/bin/time -qo usage -f '%U %S %M' {RANKFIT} {arguments}"
    result = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    user, system, kilobytes = map(float, Path("usage").read_text().split())
    return user + system, kilobytes / 1000, time.monotonic() - start


def tasks(ranks: int) -> dict[str, str]:
    machine = f"--hierarchy 10:10:{ranks // 100}"
    reading = {"Matrix Market": "m.mtx", "an edge list": "m.csv", "the same, with gzip": "m.csv.gz", "METIS": "m.metis"}
    return {f"Reading {name}": f"export {file} -o /dev/null" for name, file in reading.items()} | {
        "Mapping, fast": f"map m.mtx {machine} --effort fast -o placement",
        "Mapping, default": f"map m.mtx {machine} -o placement",
        "Report, with a fast mapping": f"report m.mtx {machine} --effort fast --time-limit 9999 -o report.html",
    }


def main() -> None:
    rows: dict[str, list[str]] = {}
    for ranks in SIZES:
        write(Path("m.mtx"), shuffled(mesh(ranks, 2)))
        for kind in ("csv", "metis"):
            measure(f"export m.mtx --format {kind} -o m.{kind}")
        Path("m.csv.gz").write_bytes(gzip.compress(Path("m.csv").read_bytes(), 1))
        for name, arguments in tasks(ranks).items():
            seconds, megabytes, _ = measure(arguments)
            rows.setdefault(name, []).append(f"{seconds:.2f} s, {megabytes:,.0f} MB")
    print("| |", " | ".join(f"{ranks:,} ranks" for ranks in SIZES), "|")
    for name, cells in rows.items():
        print("|", name, "|", " | ".join(cells), "|")
    for name, arguments in TOO_MUCH.items():
        _, megabytes, seconds = measure(f"map {arguments}", 2, "ulimit -v 1000000;")
        print(f"{name}: refused in {seconds:.2f} s and {megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
