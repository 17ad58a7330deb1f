"""Measures of a partition's quality; lower is better. Each is built once from the rows and the feature weights."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import euclidean_distances, silhouette_score

from paratope.algorithms.shared.compiled import Matrix, OutMatrix, Vector, kernel

FunctionalName = Literal["likelihood", "calinski_harabasz", "silhouette", "within_distance"]
Functional = Callable[[NDArray[np.intp]], float]
Floats = NDArray[np.float64]

_VARIANCE_FLOOR = 1e-3  # of a feature's variance; else one constant within each class would be worth infinitely much
_PRIOR_ROWS = 3  # each class's spread is drawn towards the pooled one, as if by this many rows


def likelihood(rows: Floats, weights: Floats) -> Functional:
    """The loss per row of a Gaussian model of each class, with BIC's penalty for the number of classes."""
    count = len(rows)
    standard = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    weighted = standard * np.sqrt(weights)
    # Correlated features repeat one piece of evidence; counting each of them would split every oblong class.
    dimensions = count**2 / np.square(weighted @ weighted.T).sum()

    def measure(labels: NDArray[np.intp]) -> float:
        sizes, squares = _scatter(standard, labels)
        pooled = squares.sum(axis=0) / count + _VARIANCE_FLOOR
        spreads = (squares @ (weights / pooled) + _PRIOR_ROWS) / (sizes + _PRIOR_ROWS)
        shares = sizes / count
        log_variance = weights @ np.log(pooled) + shares @ np.log(spreads)
        penalty = len(sizes) * (dimensions + 1) * np.log(count) / count
        return float((dimensions * log_variance + penalty) / 2 - shares @ np.log(shares))

    return measure


def calinski_harabasz(rows: Floats, weights: Floats) -> Functional:
    """The inverse of the index: the variance within classes over that between them."""
    total = len(rows) * rows.var(axis=0) @ weights

    def measure(labels: NDArray[np.intp]) -> float:
        sizes, squares = _scatter(rows, labels)
        within = squares.sum(axis=0) @ weights
        between = max(total - within, total * np.finfo(float).eps)
        return float(within * (len(sizes) - 1) / (between * (len(rows) - len(sizes))))

    return measure


def silhouette(rows: Floats, weights: Floats) -> Functional:
    """The mean silhouette, negated."""
    distances = euclidean_distances(rows * np.sqrt(weights))
    return lambda labels: -float(silhouette_score(distances, labels, metric="precomputed"))


def within_distance(rows: Floats, weights: Floats) -> Functional:
    """The sum, over the pairs that share a class, of their distance less the mean distance of all pairs."""
    excess = euclidean_distances(rows * np.sqrt(weights))
    excess -= excess.sum() / (len(rows) * (len(rows) - 1))
    np.fill_diagonal(excess, 0)
    return lambda labels: float(np.vdot(excess, labels[:, None] == labels)) / 2


FUNCTIONALS = {build.__name__: build for build in (likelihood, calinski_harabasz, silhouette, within_distance)}


def class_means(rows: Floats, labels: NDArray[np.intp]) -> Floats:
    members = labels == np.arange(labels.max() + 1)[:, None]
    return members @ rows / members.sum(axis=1, keepdims=True)


def _scatter(rows: Floats, labels: NDArray[np.intp]) -> tuple[NDArray[np.intp], Floats]:
    """Each class's size, and its sum of squared deviations in each feature."""
    sizes = np.bincount(labels)
    sums, squares = np.zeros((2, len(sizes), rows.shape[1]))
    _add_moments(rows, labels, sums, squares)
    return sizes, np.maximum(squares - sums**2 / sizes[:, None], 0)


@kernel()
def _add_moments(
    rows: Matrix[np.float64], labels: Vector[np.intp], sums: OutMatrix[np.float64], squares: OutMatrix[np.float64]
) -> None:
    for row, label in enumerate(labels):
        for feature in range(rows.shape[1]):
            sums[label, feature] += rows[row, feature]
            squares[label, feature] += rows[row, feature] ** 2
