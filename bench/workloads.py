#!/usr/bin/python3
"""Writes synthetic traffic matrices, and a table of cases (cases.tsv) that pairs each with a machine."""

import argparse
import itertools
import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
import scipy.spatial

Matrix = Any  # a sparse square matrix of bytes; SciPy has no type stubs
Shape = tuple[int, ...]

CAPTURES = Path(__file__).resolve().parent / "captures"


def matrix_of(size: int, senders: Any, receivers: Any, volumes: Any) -> Matrix:
    volumes = np.broadcast_to(volumes, np.shape(senders)).astype(np.int64)
    return scipy.sparse.csr_matrix((volumes, (senders, receivers)), shape=(size, size))


def dice() -> np.random.RandomState:
    """NumPy keeps this generator's stream the same from release to release."""
    return np.random.RandomState(1)


def shifted(shape: Shape, offset: Shape, periodic: bool, volume: int) -> Matrix:
    """Each cell of a grid sends to the one at this offset."""
    size = math.prod(shape)
    ends = np.indices(shape).reshape(len(shape), size) + np.array(offset)[:, None]
    inside = periodic | ((ends >= 0) & (ends < np.array(shape)[:, None])).all(axis=0)
    return matrix_of(size, np.flatnonzero(inside), np.ravel_multi_index(tuple(ends[:, inside]), shape, "wrap"), volume)


def stencil(shape: Shape, block: Shape, periodic: bool = False, diagonals: bool = False) -> Matrix:
    """Halo exchange between ranks that each hold a block of cells."""
    offsets = [o for o in itertools.product((-1, 0, 1), repeat=len(shape)) if any(o)]
    return sum(
        shifted(shape, offset, periodic, 8 * math.prod(side for side, step in zip(block, offset) if step == 0))
        for offset in offsets
        if diagonals or np.count_nonzero(offset) == 1
    )


def wavefront(rows: int, columns: int) -> Matrix:
    """A sweep from one corner, with a short acknowledgement for each message."""
    volumes = {(1, 0): 60_000, (0, 1): 20_000, (-1, 0): 64, (0, -1): 64}
    return sum(shifted((rows, columns), offset, False, volume) for offset, volume in volumes.items())


def butterfly(stages: int) -> Matrix:
    """Recursive halving that starts with the farthest partner, and sends it most."""
    ranks = np.arange(1 << stages)
    return sum(matrix_of(len(ranks), ranks, ranks ^ (1 << stage), 1024 << stage) for stage in range(stages))


def mesh(ranks: int, dimensions: int) -> Matrix:
    """Subdomains around random points; the nearer two neighbours are, the wider is their border."""
    points = dice().random_sample((ranks, dimensions))
    first, receivers = scipy.spatial.Delaunay(points).vertex_neighbor_vertices
    senders = np.repeat(np.arange(ranks), np.diff(first))
    lengths = np.linalg.norm(points[senders] - points[receivers], axis=1) * ranks ** (1 / dimensions)
    return matrix_of(ranks, senders, receivers, 64 + 100_000 / (1 + lengths**2))


def coupled(first: Matrix, second: Matrix, volume: int) -> Matrix:
    """Two codes in one job: each rank of the first exchanges fields with one of the second."""
    sizes = first.shape[0], second.shape[0]
    ranks = np.arange(sizes[0])
    coupling = matrix_of(sum(sizes), ranks, sizes[0] + ranks * sizes[1] // sizes[0], volume)
    return scipy.sparse.block_diag((first, second), "csr") + coupling + coupling.T


def hazy(matrix: Matrix) -> Matrix:
    """Adds a few small messages from each rank to random others."""
    size = matrix.shape[0]
    return matrix + matrix_of(size, np.repeat(np.arange(size), 20), dice().randint(size, size=20 * size), 8)


def shuffled(matrix: Matrix) -> Matrix:
    order = dice().permutation(matrix.shape[0])
    return matrix[order][:, order]


def torus_hops(shape: Shape) -> Matrix:
    cells = np.indices(shape).reshape(len(shape), -1)
    steps = np.abs(cells[:, :, None] - cells[:, None, :])
    return scipy.sparse.csr_matrix(np.minimum(steps, np.array(shape)[:, None, None] - steps).sum(axis=0))


# A maker of None stands for the capture of that name.
Case = tuple[str, str, Callable[[], Matrix] | None]

USUAL: list[Case] = [
    ("gromacs-pme-64", "4:2:8", None),
    ("hpcc-all-64", "4:2:8", None),
    ("lammps-rcb-64", "4:2:8", None),
    ("npb-dt-80", "8:2:5", None),
    ("lulesh-sedov-216", "8:2:4:4", None),
    ("lammps-rcb-256", "8:2:4:4", None),
    ("npb-cg-256", "8:2:4:4", None),
    ("stencil-2d", "24:2:8:4", lambda: shuffled(stencil((48, 32), (3000, 1000)))),
    ("stencil-3d-diagonals", "16:2:9:6", lambda: shuffled(stencil((12, 12, 12), (40, 40, 40), diagonals=True))),
    ("stencil-3d-hazy", "16:2:8:8", lambda: hazy(shuffled(stencil((16, 16, 8), (90, 90, 90), periodic=True)))),
    ("stencil-4d", "32:2:8:8", lambda: stencil((8, 8, 8, 8), (12, 12, 12, 24), periodic=True)),
    ("stencil-prime", "16:2:8:4", lambda: stencil((31, 29), (2000, 2000))),
    ("mesh-2d", "32:2:8:4", lambda: mesh(2048, 2)),
    ("mesh-3d", "16:2:8:16", lambda: mesh(4096, 3)),
    ("mesh-3d-spare-slots", "24:2:16", lambda: mesh(701, 3)),
    ("butterfly", "16:2:8:4", lambda: butterfly(10)),
    ("wavefront", "20:2:10:3", lambda: wavefront(40, 30)),
    ("coupled", "16:2:8:4", lambda: coupled(stencil((32, 24), (4000, 4000)), mesh(256, 2), 20_000)),
]
LARGE: list[Case] = [
    ("stencil-1m", "32:2:16:1024", lambda: shuffled(stencil((128, 128, 64), (64, 64, 64)))),
    ("mesh-2d-256k", "32:2:16:256", lambda: mesh(262_144, 2)),
    ("mesh-3d-256k", "32:2:16:256", lambda: mesh(262_144, 3)),
]


def write(path: Path, matrix: Matrix) -> None:
    scipy.io.mmwrite(path, matrix.sorted_indices(), symmetry="general")


def rows(cases: list[Case], folder: Path) -> Iterator[tuple[str, ...]]:
    yield "name", "matrix", "hierarchy", "distances"
    for name, hierarchy, make in cases:
        path = (folder if make else CAPTURES) / f"{name}.mtx"
        if make:
            write(path, make())
        distances = ("1", "10", "100", "200")[: hierarchy.count(":") + 1]
        yield name, os.path.relpath(path, folder), hierarchy, ":".join(distances)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--large", action="store_true", help="the cases of 262,144 ranks and more, instead")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    table = ["\t".join(row) + "\n" for row in rows(LARGE if options.large else USUAL, folder)]
    (folder / "cases.tsv").write_text("".join(table))
    write(folder / "torus-4x4x4.mtx", torus_hops((4, 4, 4)))
    write(folder / "torus-8x8x12.mtx", torus_hops((8, 8, 12)))


if __name__ == "__main__":
    main()
