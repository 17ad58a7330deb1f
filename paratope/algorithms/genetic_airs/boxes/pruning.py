"""A few rules that stand for many: chosen by forward selection, with votes refitted to the many's probabilities."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from paratope.algorithms.genetic_airs.boxes.rules import Rules
from paratope.algorithms.genetic_airs.discriminative import softmax

Array = NDArray[np.float64]

_MOST_CANDIDATES = 2048
_DAMPING = 0.1


def pruned(rules: Rules, count: int, values: Array, weights: Array, other_scores: Array) -> Rules:
    """At most `count` of the rules. `other_scores` are what the rest of the model adds to the rows' scores."""
    scores = rules.scores(values)
    targets = softmax(scores + other_scores)
    rules = rules.part(np.argsort(-rules.importances(), kind="stable")[: max(_MOST_CANDIDATES, count)])
    matches = rules.matches(values)
    doubts = (targets * (1 - targets)).sum(axis=0)  # Where the class is certain, the exact score hardly matters.
    chosen = _forward_selection(matches, scores - scores.mean(axis=0), weights * (doubts + doubts.mean()), count)
    votes, biases = _refitted(matches[chosen], targets, weights, other_scores)
    return replace(rules.part(chosen), votes=votes.astype(np.float32), biases=biases)


def _forward_selection(matches: Array, scores: Array, weights: Array, count: int) -> list[int]:
    """By weighted least squares: each next rule explains the most of what those before it cannot."""
    roots = np.sqrt(weights / weights.mean())
    candidates = (matches - np.average(matches, axis=1, weights=weights)[:, None]) * roots
    products, norms = candidates @ (scores * roots).T, np.square(candidates).sum(axis=1)
    overlaps, chosen = np.zeros((count, len(matches))), list[int]()
    for step in range(count):
        gains = np.square(products).sum(axis=1) / (norms + _DAMPING)
        gains[chosen] = -1
        best = int(gains.argmax())
        chosen.append(best)
        # One step of Gram and Schmidt's, on the products alone.
        length = np.sqrt(norms[best] + _DAMPING)
        overlaps[step] = (candidates @ candidates[best] - overlaps[:, best] @ overlaps) / length
        products -= np.outer(overlaps[step], products[best] / length)
        norms = np.maximum(norms - overlaps[step] ** 2, 0)
    return chosen


def _refitted(matches: Array, targets: Array, weights: Array, other_scores: Array) -> tuple[Array, Array]:
    """The votes and biases with the least log loss against the `targets`."""
    coverage = matches.mean(axis=1)
    design = np.vstack([matches - coverage[:, None], np.ones(len(weights))])
    shape = len(design), len(targets)

    def loss(flat: Array) -> tuple[float, Array]:
        votes = flat.reshape(shape)
        probabilities = softmax(votes.T @ design + other_scores)
        log_loss = -(targets * np.log(probabilities)).sum(axis=0) @ weights
        slopes = design @ ((probabilities - targets) * weights).T
        return log_loss + _DAMPING * flat @ flat / 2, slopes.ravel() + _DAMPING * flat

    found = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 200})
    votes = found.x.reshape(shape)
    return votes[:-1], votes[-1] - coverage @ votes[:-1]
