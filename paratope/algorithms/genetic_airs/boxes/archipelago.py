"""The islands of a fit. Each leaves out other rows, which together say how many of their boxes to keep."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.evolution import Outcome
from paratope.algorithms.genetic_airs.boxes.conditions import BLANK, Meanings, learn_conditions
from paratope.algorithms.genetic_airs.boxes.island import BoxIsland, BoxSettings, Harvest, lesson_of
from paratope.algorithms.genetic_airs.boxes.pruning import pruned
from paratope.algorithms.genetic_airs.boxes.rules import Rules
from paratope.algorithms.genetic_airs.training import Training, copies
from paratope.algorithms.shared.columns import Columns
from paratope.algorithms.shared.folds import Rows

Array = NDArray[np.float64]

_FOLDS = 5
_ENOUGH_JUDGES = 1200
_PRUNING_ROWS = 4096


@dataclass(frozen=True)
class Archipelago:
    values: Array
    n_classes: int
    meanings: Meanings | None
    """None if there is nothing to learn, and so no island."""
    judging_folds: list[Rows]
    """What the first islands leave out: enough rows to judge the shapes by."""

    @classmethod
    def pose(
        cls, training: Training, values: Array, columns: Columns, usable: NDArray[np.int64], settings: BoxSettings
    ) -> tuple[Self, list[BoxIsland]]:
        shares = training.shares()
        conditions = learn_conditions(values, [kept is not None for kept in columns.categories], usable)
        if conditions is None or len(shares) == 1:
            return cls(values, len(shares), None, []), []
        row_sets, meanings = conditions

        relations = training.relations
        if relations.groups is None:
            relations = relations._replace(groups=copies(values))
        folds = relations.folds(training.classes, _FOLDS)[: settings.box_islands]
        # Where order matters there is one fold, and the other islands learn from the latest rows too.
        left_out = folds + [np.empty(0, np.int64)] * (_FOLDS - len(folds))
        lessons = [lesson_of(training, fold) for fold in left_out]
        islands = [
            BoxIsland(row_sets, lessons[number % _FOLDS], shares, settings, training.seed, number)
            for number in range(settings.box_islands)
        ]
        enough = np.searchsorted(np.cumsum([len(fold) for fold in folds]), _ENOUGH_JUDGES) + 1
        return cls(values, len(shares), meanings, folds[:enough]), islands

    def conclude(self, outcomes: list[Outcome]) -> tuple[Rules, Array]:
        """The islands' mean, and the scores of each judging fold by the islands that left it out."""
        scores = [np.empty((self.n_classes, 0))]
        if self.meanings is None:
            return Rules.none(self.n_classes), scores[0]
        harvests = cast(list[Harvest], outcomes)
        count = _best_count(harvests)
        for number, fold in enumerate(self.judging_folds):
            scores.append(_mean_rules(harvests[number::_FOLDS], count, self.meanings).scores(self.values[fold]))
        return _mean_rules(harvests, count, self.meanings), np.hstack(scores)

    def fewer(self, rules: Rules, count: int, training: Training, sphere_scores: Callable[[Array], Array]) -> Rules:
        sample = slice(_PRUNING_ROWS)
        return pruned(rules, count, self.values[sample], training.weights[sample], sphere_scores(training.rows[sample]))


def _best_count(harvests: list[Harvest]) -> int:
    """The number of boxes on each island at which all the left-out rows together are predicted best."""
    longest = max(len(harvest.history) for harvest in harvests)
    total = sum(np.pad(harvest.history[:, 0], (0, longest - len(harvest.history)), "edge") for harvest in harvests)
    return longest - int(np.argmin(np.flip(total)))  # the last of equals, as when no row was left out


def _mean_rules(harvests: list[Harvest], count: int, meanings: Meanings) -> Rules:
    """The islands' first `count` boxes, averaged. Equal boxes become one rule, and blank ones go."""
    boxes = np.vstack([harvest.genome[:count] for harvest in harvests])
    boxes = np.sort(boxes.view(np.uint64), axis=1).view(np.int64)  # Unsigned, blanks come last.
    boxes, first, rule_of_box = np.unique(boxes, axis=0, return_index=True, return_inverse=True)
    coverage = np.concatenate([harvest.coverage[:count] for harvest in harvests])[first]
    votes = np.zeros((len(boxes), harvests[0].votes.shape[1]), np.float32)
    np.add.at(votes, rule_of_box, np.vstack([harvest.votes[:count] for harvest in harvests]))
    votes -= votes.mean(axis=1, keepdims=True)

    is_used = boxes != BLANK
    columns, tests, bounds = (
        np.full(boxes.shape, BLANK, np.int32),
        np.zeros(boxes.shape, np.int8),
        np.zeros(boxes.shape),
    )
    columns[is_used], tests[is_used], bounds[is_used] = meanings.read(boxes[is_used])
    is_blank = ~is_used[:, 0]
    shifts = np.vstack([votes[is_blank], *(harvest.shifts[:count] for harvest in harvests)])
    rules = Rules(columns, tests, bounds, coverage.astype(np.float32), votes, shifts.sum(axis=0, dtype=np.float64))
    return rules.part(~is_blank).scaled(1 / len(harvests))
