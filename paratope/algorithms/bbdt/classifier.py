"""Classification by a vote of diagnostic tests."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from paratope.algorithms.bbdt.boxes import Boxes, Missing
from paratope.algorithms.bbdt.coefficients import PerFeature, per_feature
from paratope.algorithms.bbdt.differences import DifferenceSets
from paratope.algorithms.bbdt.enumeration import deviations_of, shortest_first, tolerances
from paratope.algorithms.bbdt.search import all_tests, quiet, some_tests
from paratope.algorithms.bbdt.selection import PAPERS_PRIORITIES, Effort, Method, Priorities, TestSelector
from paratope.algorithms.bbdt.voting import Voters, Votes
from paratope.algorithms.evolution import EvolvingMixin, Outcome, PopulationSize, Search, Selection
from paratope.algorithms.evolution.bits import BitCrossover
from paratope.algorithms.shared.columns import Columns, learn_classes
from paratope.algorithms.shared.parameters import (
    Count,
    NonNegative,
    PositiveCount,
    Share,
    parameters,
    seed_from,
)
from paratope.algorithms.shared.preprocessing import TableEstimator
from paratope.algorithms.shared.rows import places_within, row_labels

_FULL_GAP = 4  # standard deviations, at which two numbers are as unlike as two categories


@parameters
class BBDT(EvolvingMixin, ClassifierMixin, TableEstimator):
    """Finds irredundant diagnostic tests, selects the best set of them, and lets those vote.

    Each test splits its vote among the training rows that are nearest on its features.

    Parameters
    ----------
    n_tests : int, default=100
        How many tests vote; all of them if there are fewer. Lower it to use fewer features, at less cost and risk.
    n_candidates : int, default=200
        How many tests they are selected from, at least `n_tests`. If the table has more, a sample is drawn that leans
        to features which are informative, cheap and safe.
    tolerance : float, default=0.4
        Numbers differ when further apart than this many of their column's standard deviations.
    within : mapping, sequence or None, default=None
        Tolerances in the columns' own units, which take the place of `tolerance`.
    missing : {"ignore", "value"}, default="ignore"
        Whether a missing cell separates nothing, or is a value of its own.
    weight, cost, risk : mapping, sequence or None, default=None
        A number for each feature, by column name or in order. A feature without one costs 1, has no risk, and
        weighs the share of the pairs of different classes that it separates.
    priorities : five numbers, default=(40, 30, 15, 10, 5)
        How much these matter: many shared features, few features in all, high weight, low cost, low risk.
    max_rows : int or None, default=1000
        Tests are found on a sample of about this many rows that has every class; None takes all.
    max_voters : int or None, default=10000
        The same for the rows that are remembered for the vote.
    method : {"auto", "genetic"}, default="auto"
        Select by the column search or by the GA.
    effort, population_size, generations, stall_generations, elite_count, crossover_fraction, selection, \
tournament_size, crossover, flips, islands, migration_interval, migration_fraction
        As in `TestSelector`, but with defaults for a shorter search.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    detectors_ : ndarray of shape (n_tests, n_features)
        The selected tests, true under their features.
    selection_ : SelectedTests
        Their fitness, criteria and pseudo-obligatory features, among the candidates.
    inseparable_pairs_ : int
        Pairs of sampled rows of different classes that no feature separates.
    voters_ : Voters
        The remembered rows, in the features that the tests use.

    Examples
    --------
    >>> X = pd.DataFrame({"fever": ["no", "no", "yes", "yes"], "scan": [0, 0, 1, 1]})
    >>> BBDT(n_tests=1, cost={"scan": 200}).fit(X, ["well", "well", "ill", "ill"]).detector_table()
       fever  scan
    0      1     0
    """

    n_tests: PositiveCount = 100
    n_candidates: PositiveCount = 200
    tolerance: NonNegative = 0.4
    within: PerFeature = None
    missing: Missing = "ignore"
    weight: PerFeature = None
    cost: PerFeature = None
    risk: PerFeature = None
    priorities: Priorities = PAPERS_PRIORITIES
    max_rows: PositiveCount | None = 1000
    max_voters: PositiveCount | None = 10_000
    method: Method = "auto"
    effort: Effort = 0.05
    population_size: PopulationSize = 50
    generations: PositiveCount = 300
    elite_count: Count = 1
    crossover_fraction: Share = 0.9
    selection: Selection = "tournament"
    tournament_size: PositiveCount = 6
    crossover: BitCrossover = "two_point"
    flips: NonNegative = 1.0

    def check_params(self) -> None:
        super().check_params()
        self._selector().check_params()

    def prepare(self, X: Any, y: Any) -> list[Search]:
        self.check_params()
        self.columns_, values = Columns.learn(X)
        self.columns_.describe_on(self)
        self.classes_, labels = learn_classes(y, len(values))
        names, seed, deviations = self.columns_.names, seed_from(self.random_state), deviations_of(values)

        rows = _sample(labels, self.max_rows, seed)
        reach = tolerances(self.columns_, deviations, self.tolerance, self.within)
        boxes = Boxes.of(values[rows], labels[rows], reach, self.missing)
        self.inseparable_pairs_ = boxes.inseparable_pairs()
        between, inside = boxes.separated_shares()
        weight = per_feature("weight", self.weight, names, between)
        cost, risk = per_feature("cost", self.cost, names, 1), per_feature("risk", self.risk, names, 0)
        preference = _preference(between - inside, cost, risk, self.priorities)
        candidates = self._candidates(boxes, preference, seed)

        selector = self._selector().set_params(n_select=min(self.n_tests, len(candidates)), random_state=seed)
        rows = _sample(labels, self.max_voters, seed)
        self._posed = selector, values[rows], labels[rows], deviations
        return selector.set_params(weight=weight, cost=cost, risk=risk).prepare(candidates)

    def _candidates(self, boxes: Boxes, preference: NDArray[np.float64], seed: int) -> NDArray[np.bool_]:
        sets, count = DifferenceSets(boxes), max(self.n_candidates, self.n_tests)
        tests = some_tests(sets, count, np.inf, preference, seed, quiet)
        if len(tests) < count:  # There are so few that they may all be listed.
            every_test = all_tests(sets, count, np.inf, quiet)
            tests = tests if every_test is None else every_test
        return shortest_first(tests, sets.n_features)

    def _selector(self) -> TestSelector:
        shared = vars(TestSelector()).keys() & vars(self).keys()
        return TestSelector(**{name: getattr(self, name) for name in shared})

    def _adopt(self, outcomes: list[Outcome]) -> None:
        selector, values, labels, deviations = self.__dict__.pop("_posed")
        selector.finish(outcomes)
        self.selection_, self.detectors_ = selector.selection_, selector.detectors_
        used = self.detectors_.any(axis=0)
        is_text = np.array([kept is not None for kept in self.columns_.categories])
        units = np.where(is_text | (deviations == 0), 1, _FULL_GAP * deviations)
        self._forget_categories(values, used)
        self.voters_ = Voters.of(values[:, used], labels, units[used], self.missing)

    def _forget_categories(self, values: NDArray[np.float64], used: NDArray[np.bool_]) -> None:
        """Keep only those that a voter has in a used column, and renumber `values`. The rest act as unseen."""
        categories = list(self.columns_.categories)
        for column, known in enumerate(categories):
            if known is not None:
                is_needed = used[column] & (values[:, column] >= 0)
                needed, values[is_needed, column] = np.unique(values[is_needed, column], return_inverse=True)
                categories[column] = [known[int(code)] for code in needed]
        self.columns_ = replace(self.columns_, categories=categories)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the vote, in the order of `classes_`."""
        totals = np.vstack([np.einsum("rtc->rc", votes.shares, dtype=np.float64) for votes in self._votes(X)])
        return totals / totals.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with most votes."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def explain(self, X: Any) -> pd.DataFrame:
        """Which tests voted for what: a line for each row of `X`, test, and class that got part of its vote.

        The index is that of `X`. The columns are `row` and `test` (positions in `X` and `detectors_`), the test's
        `features`, `label` and `vote`. Then come, under those features and in the data's own units, the values of a
        nearest remembered row of that class. A feature that is named like one of the first five gains an underscore.
        """
        shares, examples = map(np.vstack, zip(*self._votes(X), strict=True))
        row, test, label = voted = np.nonzero(shares)
        names = np.array(self.columns_.names, object)
        features = np.array([", ".join(names[marks]) for marks in self.detectors_], object)
        table = {"row": row, "test": test, "features": features[test]}
        table |= {"label": self.classes_[label], "vote": shares[voted]}
        used = np.flatnonzero(self.detectors_.any(axis=0))
        for column, remembered in zip(used, self.voters_.values(), strict=True):
            name = names[column]
            while name in table:
                name += "_"
            values = np.where(self.detectors_[test, column], remembered[examples[voted]], np.nan)
            table[name] = self._in_own_units(int(column), values)
        return pd.DataFrame(table, row_labels(X, row))

    def training_rows_kept(self) -> int:
        return len(self.voters_.labels)

    def _in_own_units(self, column: int, values: NDArray[np.float64]) -> NDArray[Any]:
        categories = self.columns_.categories[column]
        if categories is None:
            return self.columns_.in_own_units(self.columns_.names[column], values)
        codes = np.nan_to_num(values, nan=-1).astype(int)
        return np.array([*categories, np.nan], object)[codes]

    def _votes(self, X: Any) -> Iterator[Votes]:
        self._check_fitted("voters_")
        used = self.detectors_.any(axis=0)
        return self.voters_.votes(self.columns_.read(X)[:, used], self.detectors_[:, used], len(self.classes_))

    def detector_table(self) -> pd.DataFrame:
        """The selected tests, with 1 under their features."""
        self._check_fitted("voters_")
        return pd.DataFrame(self.detectors_.astype(np.int8), columns=self.columns_.names)

    def study_metrics(self) -> dict[str, float]:
        """What it takes to classify a case: the features that any test uses, and their cost and risk, each once."""
        used, names = self.detectors_.any(axis=0), self.columns_.names
        return {
            "features_used": float(used.sum()),
            "total_cost": float(per_feature("cost", self.cost, names, 1)[used].sum()),
            "total_risk": float(per_feature("risk", self.risk, names, 0)[used].sum()),
        }


def _sample(labels: NDArray[np.int64], count: int | None, seed: int) -> NDArray[np.int64]:
    """About `count` rows, with the classes in proportion but none left out."""
    if count is None or count >= len(labels):
        return np.arange(len(labels))
    order = np.random.default_rng(seed).permutation(len(labels))
    place_in_class = places_within(labels[order])
    quota = np.maximum(np.bincount(labels) * count / len(labels), min(10, count))
    return np.sort(order[place_in_class < quota[labels[order]]])


def _preference(contrast: NDArray, cost: NDArray, risk: NDArray, priorities: Priorities) -> NDArray[np.float64]:
    """How readily a sample takes each feature. `contrast` is how much more it separates classes than classmates."""
    preference = 0.02 + np.maximum(contrast, 0) / max(contrast.max(), 1e-9)
    for burden, priority in zip((cost, risk), priorities[3:], strict=True):
        preference /= 1 + 10 * priority / sum(priorities) * burden / (burden.mean() or 1)
    return preference
