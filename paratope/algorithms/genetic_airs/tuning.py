"""Choosing the number of detectors and the regularisation by cross-validation within the training rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.genetic_airs.discriminative import BATCH, Design, Discrimination, softmax
from paratope.algorithms.shared.detectors import class_quotas
from paratope.algorithms.shared.folds import Relations

MOST_DETECTORS = 1024
MOST_SHARE = 0.15
RICHEST = 4.0
USUAL_CONFIDENCE = 1.5
"""Scores are multiplied by about this before they become probabilities, since smoothed labels make them timid."""

_FOLDS = 3
_MOST_HELD_OUT = 2 * BATCH
_CONFIDENCES = np.geomspace(0.5, 4, 19)


class Candidate(NamedTuple):
    richness: float
    """A class gets this many detectors for each square root of its rows."""
    regularisation: float
    sharpness: float
    screening: float


CANDIDATES = (
    Candidate(1.5, 0.04, 2.5, 0.03),  # the usual choice
    Candidate(0.4, 0.2, 1.5, 0.1),  # for noisy classes
    Candidate(RICHEST, 0.05, 5.0, 0.03),  # for intricate ones
    Candidate(0.7, 0.03, 1.5, 0.8),  # for many useless columns
)
BESIDE_BOXES = Candidate(RICHEST, 0.07, 7.0, 0.03)
"""Boxes see to broad trends and useless columns, so the spheres are many and sharp."""


def automatic_counts(classes: NDArray[np.int64], richness: float) -> tuple[int, ...]:
    """For each class at least one, and in all at most `MOST_SHARE` of the rows and `MOST_DETECTORS`."""
    most = class_quotas(classes, min(int(MOST_SHARE * len(classes)), int(MOST_DETECTORS * richness / RICHEST)))
    return tuple(np.minimum(most, np.ceil(richness * np.sqrt(np.bincount(classes))).astype(int)).tolist())


def choose(
    problem: Discrimination, designs: list[Design], relations: Relations, steps: int, seed: int
) -> tuple[Design, float]:
    """The design whose pilots have the least Brier score on held-out rows, and the confidence that suits it.

    The first wins unless another beats it by a standard error.
    """
    classes, n_classes = problem.examples.classes, len(designs[0].counts)
    folds = _held_out(classes, relations)
    if len(designs) == 1 or len(classes) < 10 * _FOLDS or n_classes == 1 or not folds:
        return designs[0], USUAL_CONFIDENCE
    _, _, held, weights = problem.examples.part(np.concatenate(folds))
    truth, errors, confidences = held == np.arange(n_classes)[:, None], [], []
    for design in designs:
        scores = np.hstack([left_out_scores(replace(problem, design=design), fold, steps, seed) for fold in folds])
        shares = [softmax(scores * np.float32(confidence)) for confidence in _CONFIDENCES]
        by_confidence = np.array([np.square(share - truth).sum(axis=0) for share in shares]) * weights
        errors.append(by_confidence[by_confidence.sum(axis=1).argmin()])
        confidences.append(_CONFIDENCES[np.argmax([np.log(s.T[truth.T]) @ weights for s in shares])])
    gains = errors[0] - np.array(errors)
    best = np.argmax(gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(len(held)))
    return designs[best], float(confidences[best])


def _held_out(classes: NDArray[np.int64], relations: Relations) -> list[NDArray[np.int64]]:
    """Stratified folds, or on large data one sample."""
    if len(classes) <= _FOLDS * BATCH:
        return relations.folds(classes, _FOLDS)
    if relations.groups is None and relations.order is None:
        return [np.arange(min(len(classes) // _FOLDS, _MOST_HELD_OUT))]
    return relations.folds(classes, max(_FOLDS, len(classes) // _MOST_HELD_OUT))[:1]


def left_out_scores(problem: Discrimination, fold: NDArray[np.int64], steps: int, seed: int) -> NDArray[np.float32]:
    """Those of a pilot that is fitted to the other rows."""
    examples = problem.examples
    rest = examples.part(np.delete(np.arange(len(examples.rows)), fold))
    repertoire = replace(problem, examples=rest).pilot(steps, np.random.default_rng(seed))
    return repertoire.scores(repertoire.react(examples.rows[fold]))
