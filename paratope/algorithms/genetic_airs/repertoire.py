"""All classes' detectors with their learned distance, and the gradient of their vote.

A detector's vote for its class is exp(strength − exp(sharpness) × distance²).
A class's score is its detectors' votes plus its bias.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.shared.tile import Floats

_FAINTEST = np.float32(-30)  # smaller votes would be denormal numbers, which are slow


class Traits(NamedTuple):
    """What is learned; also the form of a gradient."""

    detectors: Floats
    strengths: Floats
    sharpness: Floats
    biases: Floats
    log_weights: Floats
    mixing: Floats
    """The linear map is the identity plus this. It is empty without one."""


class Reaction(NamedTuple):
    """The steps from rows to votes, kept for the way back."""

    weighted: Floats
    extended: Floats
    """Mapped rows, then their squared norm, then 1, so that one matrix product gives every exponent."""
    votes: Floats


@dataclass
class Repertoire:
    """Rows and detectors are in a `Frame`."""

    traits: Traits
    membership: Floats
    """A row for each detector, with 1 under its class."""
    scales: Floats
    """The weights before any learning."""
    expansion: float
    k: int | None
    """Only this many of a row's votes count, the largest."""

    def __post_init__(self) -> None:
        self.weights = self.scales * np.exp(self.traits.log_weights)
        self.weighted = lift(self.traits.detectors, self.expansion) * self.weights
        self.mapped = self._mix(self.weighted)
        self.steepness = np.exp(self.traits.sharpness)[:, None]
        norms = np.einsum("ij,ij->i", self.mapped, self.mapped)[:, None]
        constants = self.traits.strengths[:, None] - self.steepness * norms
        self.coefficients = np.concatenate([2 * self.steepness * self.mapped, -self.steepness, constants], axis=1)

    def react(self, rows: Floats) -> Reaction:
        weighted = lift(rows, self.expansion) * self.weights
        extended = np.empty((len(rows), weighted.shape[1] + 2), weighted.dtype)
        extended[:, :-2] = mapped = self._mix(weighted)
        extended[:, -2], extended[:, -1] = np.einsum("ij,ij->i", mapped, mapped), 1
        exponents = extended @ self.coefficients.T
        votes = np.exp(np.maximum(exponents, _FAINTEST, out=exponents), out=exponents)
        if self.k is not None and self.k < votes.shape[1]:
            votes *= votes >= np.partition(votes, -self.k, axis=1)[:, [-self.k]]
        return Reaction(weighted, extended, votes)

    def scores(self, reaction: Reaction) -> Floats:
        """A row for each class, and a column for each row: sums over classes are then fast."""
        return self.membership.T @ reaction.votes.T + self.traits.biases[:, None]

    def roughness(self, chosen: slice) -> Floats:
        """Terms that add up to the squared norm of the scores, as a support vector machine measures it."""
        points, members, strengths = self.mapped[chosen], self.membership[chosen], self.traits.strengths[chosen]
        halves = strengths - np.einsum("ij,ij->i", points, points)
        overlaps = np.exp(np.maximum(2 * points @ points.T + halves + halves[:, None], _FAINTEST))
        return overlaps * (members @ members.T - 1 / members.shape[1])

    def gradient(self, reaction: Reaction, by_scores: Floats, smoothing: float, chosen: slice) -> tuple[Traits, Floats]:
        """By the traits and by the weighted rows, of Σ `by_scores` × scores + `smoothing` × Σ roughness / 2."""
        traits, (weighted, extended, votes), mapped = self.traits, reaction, self.mapped
        by_exponents = by_scores.T @ self.membership.T
        by_exponents *= votes
        by_coefficients, by_extended = by_exponents.T @ extended, by_exponents @ self.coefficients
        by_strengths = by_coefficients[:, -1].copy()
        by_sharpness = np.einsum("ij,ij->i", by_coefficients, self.coefficients) - by_strengths * traits.strengths
        by_detectors = 2 * self.steepness * (by_coefficients[:, :-2] - by_strengths[:, None] * mapped)
        by_rows = by_extended[:, :-2] + 2 * by_extended[:, -2:-1] * extended[:, :-2]

        terms = smoothing * self.roughness(chosen)
        totals = terms.sum(axis=1)
        by_strengths[chosen] += totals
        by_detectors[chosen] += 2 * (terms @ mapped[chosen] - totals[:, None] * mapped[chosen])

        by_mixing = traits.mixing
        if traits.mixing.size:
            by_mixing = weighted.T @ by_rows + self.weighted.T @ by_detectors
            by_rows += by_rows @ traits.mixing.T
            by_detectors += by_detectors @ traits.mixing.T
        by_weights = np.einsum("ij,ij->j", by_rows, weighted) + np.einsum("ij,ij->j", by_detectors, self.weighted)
        by_detectors = lower(by_detectors * self.weights, traits.detectors, self.expansion)
        return Traits(by_detectors, by_strengths, by_sharpness, by_scores.sum(axis=1), by_weights, by_mixing), by_rows

    def sensitivity(self, rows: Floats, classes: NDArray[np.int64]) -> NDArray[np.float64]:
        """How much each column moves the rows' scores for their own classes."""
        n_classes = self.membership.shape[1]
        own = (classes == np.arange(n_classes)[:, None]).astype(np.float32) - 1 / n_classes
        by_weighted = self.gradient(self.react(rows), own, 0.0, slice(0))[1]
        slopes = lower(by_weighted * self.weights, rows, self.expansion)
        return np.square(slopes).mean(axis=0, dtype=np.float64) * rows.var(axis=0)

    def _mix(self, weighted: Floats) -> Floats:
        return weighted + weighted @ self.traits.mixing if self.traits.mixing.size else weighted


def lift(points: Floats, expansion: float) -> Floats:
    """The map into more dimensions: each column also winds around a circle, once in about three standard deviations."""
    if not expansion:
        return points
    deviation = points.shape[1] ** -0.5
    angles, radius = points * (2 / deviation), expansion * deviation
    return np.hstack([points, radius * np.cos(angles), radius * np.sin(angles)])


def lower(by_lifted: Floats, points: Floats, expansion: float) -> Floats:
    """A gradient by lifted points, as one by the points."""
    if not expansion:
        return by_lifted
    straight, by_cosines, by_sines = np.hsplit(by_lifted, 3)
    angles = points * (2 * points.shape[1] ** 0.5)
    return straight + 2 * expansion * (by_sines * np.cos(angles) - by_cosines * np.sin(angles))
