"""The discriminative objective: all classes' detectors evolve together, to tell the classes apart."""

import functools
import math
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from paratope.algorithms.evolution import Encoding, Genomes, Pace, Problem, RealEncoding
from paratope.algorithms.genetic_airs.frame import Frame
from paratope.algorithms.genetic_airs.repertoire import Repertoire, Traits, lift
from paratope.algorithms.genetic_airs.seeding import Seeding, move_to_centres
from paratope.algorithms.shared.streams import Stream
from paratope.algorithms.shared.tile import Floats

BATCH = 1024

# In the order of `Traits`. A detector's rate is in standard deviations, and the map's is for a whole column.
_RATES = (0.09, 0.15, 0.03, 0.05, 0.03, 0.05)
_DECAYS = (0.0, 0.0, 0.0, 0.0, 2.0, 60.0)
_GENE_SPAN = 16.0  # of every trait but the detectors, around 0
_LABEL_SMOOTHING = 0.15
_ROUGHNESS_SAMPLE = 192
_SEEDING_ROWS = 50  # for each detector
_SEEDING_STEPS = 4


class Examples(NamedTuple):
    """Training rows in a frame, in a random order."""

    frame: Frame
    rows: Floats
    classes: NDArray[np.int64]
    weights: Floats
    """Of each row, with a mean of 1."""

    def part(self, chosen: Any) -> Self:
        return self._replace(rows=self.rows[chosen], classes=self.classes[chosen], weights=self.weights[chosen])


class Design(NamedTuple):
    """What can be chosen from the training rows."""

    counts: tuple[int, ...]
    regularisation: float
    sharpness: float
    screening: float


@dataclass(frozen=True, kw_only=True)
class Discrimination(Problem):
    """The smoothed log loss of the vote, plus penalties on rough scores and on a distance far from the first."""

    examples: Examples
    design: Design
    feature_map: str
    expansion: float
    k: int | None
    emax: float
    seeding: Seeding
    steps: int
    sample_size: int | None
    batch: int = BATCH
    """Rows in a step of refinement."""

    def pilot(self, steps: int, rng: np.random.Generator) -> Repertoire:
        """One individual, refined without the GA."""
        traits = self._first_traits(rng)
        with one_thread():
            replace(self, steps=steps)._descend(traits, 1.0, rng)
            return self._repertoire(traits)

    def first_genomes(self, encoding: Encoding, count: int, rng: np.random.Generator) -> Genomes:
        """Variants of one individual, so that a detector's place means the same in all, and crossover works."""
        genomes = np.tile(self._genes(self._first_traits(rng)), (count, 1))
        detectors = genomes[1:, : self.detector_genes]
        detectors += self.seeding.width * (rng.random(detectors.shape, np.float32) - 0.5)
        return genomes.clip(0, 1)

    def improve(self, genomes: Genomes, pace: Pace, stream: Stream) -> None:
        rng = np.random.default_rng(stream)
        stream[0] = rng.integers(2**63)
        with one_thread():
            for genome in genomes if self.steps else ():
                traits = self._traits(genome)
                self._descend(traits, 1 - pace.progress, rng)
                genome[:] = self._genes(traits)

    def evaluate(self, genomes: Genomes) -> NDArray[np.float64]:
        with one_thread():
            return np.array([self._loss(self._traits(genome)) for genome in genomes])

    def decode(self, genome: Genomes) -> Repertoire:
        with one_thread():
            return self._repertoire(self._traits(genome))

    @property
    def length(self) -> int:
        return sum(self._sizes)

    @property
    def detector_genes(self) -> int:
        return self._sizes[0]

    def _loss(self, traits: Floats) -> float:
        repertoire, total = self._repertoire(traits), 0.0
        _, rows, classes, weights = self.examples.part(slice(self.sample_size))
        for start in range(0, len(rows), BATCH):
            batch = classes[start : start + BATCH]
            scores = repertoire.scores(repertoire.react(rows[start : start + BATCH]))
            scores -= scores.max(axis=0)
            losses = np.log(np.exp(scores).sum(axis=0)) - (self._targets[:, batch] * scores).sum(axis=0)
            total += float(losses @ weights[start : start + BATCH])
        roughness = repertoire.roughness(slice(0, None, self._stride)).sum() * self._smoothing
        return total / len(rows) + float(roughness + self._decays @ traits**2) / 2

    def _descend(self, traits: Floats, rate: float, rng: np.random.Generator) -> None:
        """Adam's steps, in place, on batches of rows that are each shifted by about `emax`."""
        frame, rows, classes, weights = self.examples
        size, (low, span) = min(self.batch, len(rows)), self._ranges
        shifts = (rng.random((size + 64, rows.shape[1]), np.float32) - 0.5) * frame.span * (self.emax * 12**0.5)
        momentum, energy = np.zeros_like(traits), np.zeros_like(traits)
        sizes, rates, high = np.array(self._sizes), self._rates * rate, low + span
        starts, sizes = (np.cumsum(sizes) - sizes)[sizes > 0], sizes[sizes > 0]
        own_share = self._by_trait((0, 0.5, 0.5, 0.5, 0.5, 0))  # coordinates share one scale, to keep their direction
        draws = rng.integers([len(rows) - size + 1, 64, self._stride], size=(self.steps, 3))
        for step, (start, shift, first) in enumerate(draws.tolist(), 1):
            repertoire, batch = self._repertoire(traits), classes[start : start + size]
            reaction = repertoire.react(rows[start : start + size] + shifts[shift : shift + size])
            errors = softmax(repertoire.scores(reaction)) - self._targets.take(batch, axis=1)
            errors *= weights[start : start + size] / size
            parts, _ = repertoire.gradient(reaction, errors, self._smoothing, slice(first, None, self._stride))
            gradient = np.concatenate(parts, axis=None) + self._decays * traits
            squares = gradient * gradient
            shared = np.repeat(np.add.reduceat(squares, starts) / sizes.astype(np.float32), sizes)
            momentum += (gradient - momentum) * (0.2 / (1 - 0.8**step))
            energy += (shared + own_share * (squares - shared) - energy) * (0.05 / (1 - 0.95**step))
            traits -= rates * min(1, 2 * (1 - (step - 1) / self.steps)) * momentum / (np.sqrt(energy) + 1e-9)
            np.minimum(np.maximum(traits, low, out=traits), high, out=traits)

    def _first_traits(self, rng: np.random.Generator) -> Floats:
        frame, rows, classes, _ = self.examples
        weights, detectors = self._scales[: rows.shape[1]], []
        for label, count in enumerate(self.design.counts):
            own = rows[np.flatnonzero(classes == label)[: _SEEDING_ROWS * count]].astype(np.float64)
            own = own if len(own) else rows[:1].astype(np.float64)
            seeds = frame.low + frame.span * self.seeding.draw((own - frame.low) / frame.span, 1, count, rng)[0]
            seeds, own = seeds * weights, own * weights
            for _ in range(_SEEDING_STEPS if self.steps else 0):
                move_to_centres(seeds, own, median=False)
            detectors.append(seeds / weights)
        return np.concatenate([*detectors, np.zeros(self.length - self.detector_genes, np.float32)], axis=None)

    def _repertoire(self, traits: Floats) -> Repertoire:
        parts = Traits(*(traits[span].reshape(shape) for span, shape in self._layout))
        return Repertoire(parts, self._membership, self._scales, self.expansion, self.k)

    def _traits(self, genome: Genomes) -> Floats:
        low, span = self._ranges
        return low + span * genome

    def _genes(self, traits: Floats) -> Genomes:
        low, span = self._ranges
        return ((traits - low) / span).clip(0, 1)

    def _by_trait(self, values: Any) -> Floats:
        return np.repeat(np.array(values, np.float32), self._sizes)

    @functools.cached_property
    def _shapes(self) -> list[tuple[int, ...]]:
        count, n_columns = sum(self.design.counts), self.examples.rows.shape[1]
        lifted = n_columns * (3 if self.expansion else 1)
        mixed = lifted * (self.feature_map == "linear")
        return [(count, n_columns), (count,), (count,), (len(self.design.counts),), (lifted,), (mixed, mixed)]

    @functools.cached_property
    def _sizes(self) -> list[int]:
        return [math.prod(shape) for shape in self._shapes]

    @functools.cached_property
    def _layout(self) -> list[tuple[slice, tuple[int, ...]]]:
        ends = np.cumsum(self._sizes).tolist()
        return [(slice(end - math.prod(shape), end), shape) for end, shape in zip(ends, self._shapes, strict=True)]

    @functools.cached_property
    def _ranges(self) -> tuple[Floats, Floats]:
        """The least value of each trait, and the width of its range. Detectors stay within the training rows'."""
        frame, count = self.examples.frame, sum(self.design.counts)
        span = self._by_trait((0, *[_GENE_SPAN] * 3, _GENE_SPAN * (self.feature_map != "none") + 1e-9, _GENE_SPAN))
        low = -span / 2
        low[: self.detector_genes], span[: self.detector_genes] = np.tile(frame.low, count), np.tile(frame.span, count)
        return low, span

    @functools.cached_property
    def _rates(self) -> Floats:
        deviation = self.examples.rows.shape[1] ** -0.5
        return self._by_trait(np.multiply(_RATES, (deviation, 1, 1, 1, 1, deviation)))

    @functools.cached_property
    def _decays(self) -> Floats:
        return self._by_trait(_DECAYS) / len(self.examples.rows)

    @property
    def _stride(self) -> int:
        """Roughness is quadratic in detectors, so of many only every so manieth is taken."""
        return -(-sum(self.design.counts) // _ROUGHNESS_SAMPLE)

    @property
    def _smoothing(self) -> float:
        return self.design.regularisation * self._stride / len(self.examples.rows)

    @functools.cached_property
    def _membership(self) -> Floats:
        return np.repeat(np.eye(len(self.design.counts), dtype=np.float32), self.design.counts, axis=0)

    @functools.cached_property
    def _targets(self) -> Floats:
        """A column for each class: mostly itself, and the rest by how common the classes are."""
        _, _, classes, weights = self.examples
        shares = np.bincount(classes, weights, len(self.design.counts)) + 1e-12
        targets = (1 - _LABEL_SMOOTHING) * np.eye(len(shares)) + _LABEL_SMOOTHING * shares[:, None] / shares.sum()
        return targets.astype(np.float32)

    @functools.cached_property
    def _scales(self) -> Floats:
        """First weights, by the share of each column's variance that lies between the classes."""
        _, rows, classes, _ = self.examples.part(slice(8 * BATCH))
        lifted = lift(rows, self.expansion).astype(np.float64)
        lifted -= lifted.mean(axis=0)
        variances = np.square(lifted).mean(axis=0)
        between = sum(lifted[classes == c].sum(axis=0) ** 2 / n for c, n in enumerate(np.bincount(classes)) if n)
        relevance = between / len(rows) / (variances + 1e-12)
        scales = (relevance + 0.1 * relevance.mean() + 1e-9) ** (self.design.screening * (self.feature_map != "none"))
        scales /= scales.max()
        return (scales * np.sqrt(self.design.sharpness / max(np.sum(variances * scales**2), 1e-6))).astype(np.float32)


@dataclass(frozen=True)
class DetectorEncoding(RealEncoding):
    """Mutates the first `mutable` genes only: the detectors. Noise in the other traits is never of use."""

    mutable: int = 0

    def mutate(self, genomes: Floats, parents: NDArray[np.int64], children: Floats, pace: Pace, stream: Stream) -> None:
        super().mutate(genomes, parents, children, pace, stream)
        children[:, self.mutable :] = genomes[parents, self.mutable :]


def softmax(scores: NDArray[Any]) -> NDArray[Any]:
    """Over each column. SciPy's takes longer to start than this takes to finish."""
    shares = np.exp(np.maximum(scores - scores.max(axis=0), -30))
    shares /= shares.sum(axis=0)
    return shares


def one_thread() -> AbstractContextManager[Any]:
    """BLAS rounds differently on several threads, and a fit must give the same bits on any worker."""
    return _blas().limit(limits=1)


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
