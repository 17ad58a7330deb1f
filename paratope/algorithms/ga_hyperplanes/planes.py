"""Hyperplanes as bit strings, and the errors of the regions that they cut out.

A plane has one Gray-coded byte for each feature: its offset, then the angles of its normal.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import betaincinv

from paratope.algorithms.evolution import Genomes, Problem
from paratope.algorithms.shared.compiled import Cube, Matrix, OutMatrix, OutVector, Vector, kernel

GENE_BITS = 8

_CODES = np.arange(2**GENE_BITS)
_GRAY = _CODES ^ _CODES >> 1
_LEVELS = np.argsort(_GRAY)  # by Gray code
_SHARES = (_LEVELS + 0.5) / len(_CODES)
_FIXED_POINT = np.float32(2**20)
_STRIDE = 8  # features added to a projection in one pass


@dataclass(frozen=True)
class RegionErrors(Problem):
    """The number of rows that are not of their region's commonest class."""

    planes: int
    columns: NDArray[np.float32]
    labels: NDArray[np.int32]
    angles: NDArray[np.float32]

    def evaluate(self, genomes: Genomes) -> NDArray[np.float64]:
        errors = np.empty(len(genomes))
        _count_errors(genomes.view(np.uint8), self.planes, self.angles, self.columns, self.labels, errors)
        return errors

    def encode_offsets(self, genome: Genomes, offsets: NDArray[np.float64]) -> Genomes:
        """The genome with these offsets. Their genes are shares of the way across the rows, so a sample's differ."""
        _, low, span = self._normals(genome)
        shares = np.divide(offsets - low, span, out=np.zeros(self.planes), where=span > 0)
        encoded = genome.copy()
        self._genes(encoded)[:, 0] = _GRAY.take((shares * len(_GRAY)).astype(int), mode="clip")
        return encoded

    def climb(self, genome: Genomes, tries: int) -> Genomes:
        """Move each gene in turn up and down, by shrinking steps, and keep the moves that lower the errors."""
        best = genome[None].copy()
        least = self.evaluate(best)
        moves = itertools.cycle(itertools.product(range(self.planes * len(self.columns)), (1, -1)))
        for step, (gene, sign) in zip(np.geomspace(32, 3, tries).astype(int), moves, strict=False):
            moved = best.copy()
            genes = moved.view(np.uint8)[0]
            genes[gene] = _GRAY.take(_LEVELS[genes[gene]] + sign * step, mode="clip")
            errors = self.evaluate(moved)
            if errors < least:
                best, least = moved, errors
        return best[0]

    def decode(self, genome: Genomes) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each plane's unit normal and its distance from the origin."""
        normals, low, span = self._normals(genome)
        return normals, low + _SHARES[self._genes(genome)[:, 0]] * span

    def _genes(self, genome: Genomes) -> NDArray[np.uint8]:
        """A view with a line for each plane."""
        return genome.view(np.uint8)[: self.planes * len(self.columns)].reshape(self.planes, -1)

    def _normals(self, genome: Genomes) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """With where the rows begin along each, and how far they reach."""
        normals = np.empty((self.planes, len(self.columns)), np.float32)
        _aim_all(self._genes(genome), self.angles, normals)
        projections = normals.astype(float) @ self.columns
        return normals.astype(float), projections.min(axis=1), np.ptp(projections, axis=1)


def angle_table(features: int) -> NDArray[np.float32]:
    """The cosine and sine that each code of each angle stands for.

    The codes are the quantiles of that angle in a uniformly random direction. Evenly spaced angles would leave all but
    the last few features with a product of many sines, which is next to nothing.
    """
    shape = np.arange(1, features)[:, None] / 2
    cosines = 2 * betaincinv(shape, shape, _SHARES) - 1
    return np.stack([cosines, np.sqrt(1 - cosines**2)], axis=-1).astype(np.float32)


@kernel(fastmath=True)
def _count_errors(
    genomes: Matrix[np.uint8],
    planes: int,
    angles: Cube[np.float32],
    columns: Matrix[np.float32],
    labels: Vector[np.int32],
    errors: OutVector[np.float64],
) -> None:
    features, rows = columns.shape
    normal, projections = np.empty(features, np.float32), np.empty(rows, np.float32)
    cells = np.empty(rows, np.uint32)  # a row's class, followed by a bit for each plane
    counts = np.empty((labels.max() + 1) << planes, np.int32)
    for g in range(len(genomes)):
        for row in range(rows):
            cells[row] = labels[row]
        for plane in range(planes):
            genes = genomes[g, plane * features :]
            _aim(genes, angles, normal)
            _project(columns, normal, projections)
            offset = _offset(projections, genes[0])
            for row in range(rows):
                cells[row] = np.uint32(cells[row] + cells[row]) | np.uint32(projections[row] > offset)
        counts[:] = 0
        for row in range(rows):
            counts[cells[row]] += 1
        right = 0
        for region in range(1 << planes):
            right += counts[region :: 1 << planes].max()
        errors[g] = rows - right


@kernel()
def _aim_all(genes: Matrix[np.uint8], angles: Cube[np.float32], normals: OutMatrix[np.float32]) -> None:
    for plane in range(len(genes)):
        _aim(genes[plane], angles, normals[plane])


@njit
def _aim(genes: Vector[np.uint8], angles: Cube[np.float32], normal: OutVector[np.float32]) -> None:
    """From spherical coordinates to a unit vector."""
    sines = np.float32(1)
    for angle in range(len(angles) - 1, -1, -1):
        normal[angle + 1] = sines * angles[angle, genes[angle + 1], 0]
        sines *= angles[angle, genes[angle + 1], 1]
    normal[0] = sines


@njit(fastmath=True)
def _project(columns: Matrix[np.float32], normal: Vector[np.float32], projections: OutVector[np.float32]) -> None:
    projections[:] = 0
    whole = len(normal) - len(normal) % _STRIDE
    for first in range(0, whole, _STRIDE):
        group, weights = columns[first:], normal[first:]
        for row in range(len(projections)):
            total = projections[row]
            for feature in range(_STRIDE):
                total += weights[feature] * group[feature, row]
            projections[row] = total
    for feature in range(whole, len(normal)):
        weight, column = normal[feature], columns[feature]
        for row in range(len(projections)):
            projections[row] += weight * column[row]


@njit(fastmath=True)
def _offset(projections: Vector[np.float32], gene: np.uint8) -> np.float32:
    """A share of the way across the rows. Their ends are found in fixed point, because only that is vectorised."""
    low = high = np.int32(projections[0] * _FIXED_POINT)
    for row in range(len(projections)):
        position = np.int32(projections[row] * _FIXED_POINT)
        low, high = min(low, position), max(high, position)
    return np.float32((low + _SHARES[gene] * (high - low)) / _FIXED_POINT)
