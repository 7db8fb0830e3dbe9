#!/usr/bin/python3
"""Runs rankfit, Scotch, METIS and KaHIP on one thread each, on a table of cases such as workloads.py writes.

The peers share the ranks out among the machine's innermost groups, and may overfill some. This script then
moves the ranks that cost least to move. Neither that nor the conversion of the input counts in their time.
"""

import argparse
import csv
import fnmatch
import math
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import scipy.io

# Scotch multiplies 32-bit weights by distances, and KaHIP stalls on large ones.
TOTAL_WEIGHT = 4_000_000
KAHIP_PATIENCE_SECONDS = 120


class Case:
    def __init__(self, row: dict[str, str], folder: Path) -> None:
        self.path = folder / row["matrix"]
        self.options = ["--hierarchy", row["hierarchy"], "--distances", row["distances"]]
        self.counts = [int(count) for count in row["hierarchy"].split(":")]
        self.distances = [int(distance) for distance in row["distances"].split(":")]
        self.traffic = scipy.io.mmread(self.path).astype(float)
        self.graph = (self.traffic + self.traffic.T).tolil()
        self.graph.setdiag(0)
        self.graph = self.graph.tocsr()
        self.ranks = self.graph.shape[0]
        # Only the outermost groups that the ranks need, as a peer would spread them over all.
        self.counts[-1] = math.ceil(self.ranks / math.prod(self.counts[:-1]))

    def distance(self, a: Any, b: Any) -> Any:
        spans = np.cumprod([1, *self.counts])
        return np.select([a // span == b // span for span in spans[:-1]], [0, *self.distances[:-1]], self.distances[-1])

    def cost(self, slots: Any) -> float:
        return float(self.traffic.data @ self.distance(slots[self.traffic.row], slots[self.traffic.col]))

    def padded_graph(self) -> Any:
        """With small whole weights, and a silent rank for each spare slot."""
        graph = self.graph.copy()
        graph.data = np.ceil(graph.data * min(1, 2 * TOTAL_WEIGHT / graph.data.sum()))
        graph.resize(math.prod(self.counts), math.prod(self.counts))
        return graph.astype(np.int64)

    def seated(self, groups: Any) -> Any:
        size = self.counts[0]
        groups = groups[: self.ranks]
        while (loads := np.bincount(groups, minlength=math.prod(self.counts[1:]))).max() > size:
            members, roomy = np.flatnonzero(groups == loads.argmax()), np.flatnonzero(loads < size)
            edges = self.graph[members]
            partners = np.unique(edges.indices)
            targets = np.append(roomy, loads.argmax())
            costs = edges[:, partners] @ self.distance(groups[partners, None] * size, targets * size + size - 1)
            member, target = np.unravel_index((costs[:, :-1] - costs[:, -1:]).argmin(), (len(members), len(roomy)))
            groups[members[member]] = roomy[target]
        order = np.argsort(groups, kind="stable")
        slots = np.empty_like(groups)
        slots[order] = groups[order] * size + np.arange(self.ranks) - np.searchsorted(groups[order], groups[order])
        return slots


@dataclass
class Run:
    """One mapper's turn on one case."""

    case: Case
    cpu_seconds: float = 0

    def call(self, *command: str) -> None:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        self.cpu_seconds += usage.ru_utime + usage.ru_stime
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)


def write_metis_graph(graph: Any) -> None:
    lines = [f"{graph.shape[0]} {graph.nnz // 2} 1"]
    lists = graph.tolil()
    lines += [" ".join(f"{v + 1} {w}" for v, w in zip(*edges)) for edges in zip(lists.rows, lists.data)]
    Path("graph").write_text("\n".join(lines) + "\n")


def rankfit(program: str, effort: str, run: Run) -> Any:
    options = ["--effort", effort, "--threads", "1", "--format", "plain", "-o", "slots"]
    run.call(program, "map", str(run.case.path), *run.case.options, *options)
    return np.loadtxt("slots", np.int64)


def scotch(options: list[str], run: Run) -> Any:
    case = run.case
    write_metis_graph(case.padded_graph())
    subprocess.run(["gcv", "-ic", "graph", "source"], check=True)
    # The link costs of a tree-leaf target add up from the leaves.
    levels = [f"{count} {step}" for count, step in zip(case.counts[1:], np.diff(case.distances)) if count > 1]
    Path("target").write_text(f"tleaf {len(levels)} {' '.join(reversed(levels))}\n")
    run.call("env", "SCOTCH_PTHREAD_NUMBER=1", "scotch_gmap", "-Cf", *options, "source", "target", "mapping")
    mapping = np.loadtxt("mapping", np.int64, skiprows=1)
    return case.seated(mapping[mapping[:, 0].argsort(), 1])


def metis(run: Run) -> Any:
    """Level by level from the outside, each by recursive bisection with the best of 20 cuts."""
    graph = run.case.padded_graph()
    groups = np.zeros(graph.shape[0], np.int64)
    for count in filter(lambda count: count > 1, reversed(run.case.counts[1:])):
        groups *= count
        for members in [np.flatnonzero(groups == group) for group in np.unique(groups)]:
            part = graph[members][:, members]
            if part.nnz == 0:
                groups[members] += np.arange(len(members)) * count // len(members)
                continue
            write_metis_graph(part)
            run.call("gpmetis", "-ptype=rb", "-ufactor=1", "-ncuts=20", "graph", str(count))
            groups[members] += np.loadtxt(f"graph.part.{count}", np.int64)
    return run.case.seated(groups)


def kahip(program: str, run: Run) -> Any:
    case = run.case
    write_metis_graph(case.padded_graph())
    run.call(
        "timeout", str(KAHIP_PATIENCE_SECONDS), program, "graph", "--preconfiguration=strong", "--imbalance=1",
        "--hierarchy_parameter_string=" + ":".join(map(str, case.counts[1:])),
        "--distance_parameter_string=" + ":".join(map(str, case.distances[1:])),
        "--output_filename=groups",
    )  # fmt: skip
    return case.seated(np.loadtxt("groups", np.int64))


def chosen_mappers(options: argparse.Namespace) -> dict[str, Callable[[Run], Any]]:
    mappers: dict[str, Callable[[Run], Any]] = {
        effort: partial(rankfit, str(options.rankfit.resolve()), effort) for effort in options.efforts.split(",")
    }
    mappers |= {"scotch": partial(scotch, []), "scotch-strict": partial(scotch, ["-cbq", "-b0"]), "metis": metis}
    if program := shutil.which(options.kahip):
        mappers["kahip"] = partial(kahip, os.path.abspath(program))
    else:
        print("KaHIP is left out: name its global_multisection with --kahip")
    return mappers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="tab-separated, with name, matrix, hierarchy and distances")
    parser.add_argument("--rankfit", type=Path, default=Path(__file__).parent.parent / "build/bin/rankfit")
    parser.add_argument("--efforts", default="fast,default")
    parser.add_argument("--kahip", default="global_multisection", metavar="PROGRAM")
    parser.add_argument("--only", default="*", metavar="GLOB")
    options = parser.parse_args()
    mappers = chosen_mappers(options)
    table = options.cases.resolve()
    ratios, seconds = defaultdict(list), defaultdict(list)

    def show(label: str, cells: list[str]) -> None:
        print(f"{label:26}" + "".join(f"{cell:>17}" for cell in cells), flush=True)

    print("Cost over the lowest of the peers and the block placement, and CPU seconds")
    show("case", list(mappers))
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t"):
            if not fnmatch.fnmatch(row["name"], options.only):
                continue
            case = Case(row, table.parent)
            costs = {"block": case.cost(np.arange(case.ranks))}
            for name, mapper in mappers.items():
                try:
                    slots = mapper(run := Run(case))
                except subprocess.CalledProcessError:
                    continue
                assert len(np.unique(slots)) == case.ranks, f"{name} gave two ranks one slot"
                costs[name] = case.cost(slots)
                seconds[name].append(run.cpu_seconds)
            best = min(cost for name, cost in costs.items() if name not in options.efforts.split(","))
            for name, cost in costs.items():
                ratios[name].append(cost / best)
            show(row["name"], [f"{ratios[m][-1]:.4f} {seconds[m][-1]:7.2f}" if m in costs else "failed" for m in mappers])
    means: dict[str, Callable[[list[float]], float]] = {"geometric mean; sum": geometric_mean, "worst; sum": max}
    for label, mean in means.items():
        show(label, [f"{mean(ratios[m]):.4f} {sum(seconds[m]):7.2f}" if ratios[m] else "-" for m in mappers])


if __name__ == "__main__":
    main()
