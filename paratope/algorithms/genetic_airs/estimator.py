"""Genetic AIRS: the method of the 2013 thesis (pp. 49–62), and its future work (p. 128)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from paratope.algorithms.evolution import LoneIsland, Outcome, Search, evolve
from paratope.algorithms.genetic_airs import explanation
from paratope.algorithms.genetic_airs.boxes import Archipelago, BoxSettings, Rules
from paratope.algorithms.genetic_airs.discriminative import BATCH, Discrimination, one_thread, softmax
from paratope.algorithms.genetic_airs.pooling import pool
from paratope.algorithms.genetic_airs.repertoire import Reaction
from paratope.algorithms.genetic_airs.spheres import SphereClassifier
from paratope.algorithms.genetic_airs.training import Training, class_weights, relations_of, row_weights
from paratope.algorithms.shared.parameters import Positive, PositiveCount, PositiveShare, parameters, seed_from
from paratope.algorithms.shared.rows import row_labels
from paratope.errors import InputError

_THESIS = {
    "shapes": "spheres",
    "detectors": 0.8,
    "objective": "hinge",
    "emax": 0.1,
    "init": "mean",
    "refine": False,
    "k": 3,
    "sample_size": None,
    "population_size": 20,
    "generations": 100,
    "elite_count": 2,
    "selection": "stochastic_uniform",
    "crossover": "scattered",
    "crossover_fraction": 0.8,
}


@dataclass(frozen=True)
class _Posed:
    """What `finish` needs of `prepare`."""

    training: Training
    spheres: Discrimination | None = None
    boxes: Archipelago | None = None
    pilot_scores: NDArray[np.floating] | None = None
    """Of spheres, for the rows that judge the boxes."""


@parameters
class GeneticAIRS(SphereClassifier):
    """Evolve detectors of two shapes, and classify rows by their vote.

    A sphere votes for its class, the more the nearer a row is. A box is a rule, and votes for the rows that meet it.
    `GeneticAIRS.thesis()` is the method as published.

    Parameters
    ----------
    shapes : {"both", "spheres", "boxes"}, default="both"
        The thesis's objectives have spheres only.
    max_rules : int or None, default=None
        Keep only this many boxes, with votes that stand for all of them.
    max_conditions : int, default=6
        Of a box.
    learning_rate : float, default=0.2
        The share of its best vote that a new box gets.
    damping : float, default=0.3
        Shrinks the votes of boxes that hold little evidence.
    condition_cost : float, default=0.02
        The share of a box's fitness that each condition takes.
    box_islands : int, default=5
        Each grows boxes of its own on all but a fifth of the rows, which tell it when to stop.
    box_population, box_generations : int, default=32 and 8
        Of the search for each box.
    detectors : "auto", int or float, default="auto"
        The spheres of each class: a count, or a share of its rows. "auto" is up to 15% of the rows and 1,024 in all,
        but at least one for each class. Past `class_weight` and `max_features`, all that follows concerns spheres.
    objective : {"discriminative", "hinge", "threshold", "count"}, default="discriminative"
        The last three are the thesis's, which cover each class on its own.
    emax : float, default=0.03
        The distance, as a share of the unit cube's diagonal, within which a row counts as covered. The discriminative
        objective shifts rows at random by about this much, so that their surroundings are recognised too.
    init : {"rows", "uniform", "mean"}, default="rows"
        Detectors start on training rows, anywhere, or within `init_spread` of their class's mean.
    init_spread : float, default=0.05
    refine : bool or int, default=True
        Steps by which each new individual is improved, in its genome: of gradient descent, or of k-medians for the
        thesis's objectives. True suits their number to the rows and the generations.
    k : int or None, default=None
        How many of the nearest detectors vote. None is all of them or, for the thesis's objectives, 1.
    weights : {"uniform", "distance"}, default="uniform"
        Of the votes, for the thesis's objectives. The discriminative one learns them.
    class_weight : "balanced", dict or None, default=None
        Weights the loss or, for the thesis's objectives, the numbers of detectors.
    sample_size : int or None, default=4096
        Fitness is measured on at most this many rows (of each class, for the thesis's objectives).
    feature_map : {"auto", "none", "weights", "linear"}, default="auto"
        What is learned of the distance. "auto" is "linear" up to 128 dimensions, and then "weights".
        This and the next six apply to the discriminative objective.
    max_features : int, float or None, default=None
        Use only this many columns, or this share of them: the most important in a pilot fit.
    expansion : float, default=0
        Above 0, maps each feature into three dimensions, so that its distance can bend. Try 0.7.
    ranking : float, default=0.6
        How far numbers are drawn from their values to their ranks, which tames skewed columns.
    regularisation, sharpness, screening : float or None, default=None
        The penalty on rough scores; how fast a vote fades with distance at first; and the power of a feature's
        relevance that is its first weight. None suits them to the boxes or, without any, to the rows.
    crossover : str, default="heuristic"
        Or "scattered", "single_point", "two_point", "intermediate", "arithmetic".
    crossover_fraction : float, default=0.5
    mutation : {"gaussian", "uniform", "adaptive_feasible"}, default="gaussian"
    mutation_scale : float, default=1.0
        The first σ of "gaussian", in widths of the initial range.
    mutation_rate : float, default=0.01
        The chance that "uniform" redraws a gene.
    population_size : int, default=3
    generations : int, default=3
    elite_count : int, default=1
    selection : str, default="tournament"
    stall_generations, tournament_size, islands, migration_interval, migration_fraction, random_state
        See `EvolvingMixin`.

    Attributes
    ----------
    detectors_, detector_labels_ : ndarray
        The spheres, encoded, and their classes. `detector_table()` has them in the data's own units.
    rules_ : Rules or None
        The boxes. `rule_table()` has them in words.
    feature_importances_ : ndarray of shape (n_features,)
        How much each column moves the scores; for the thesis's objectives, how much it differs between the classes'
        detectors. They sum to 1.
    design_ : Design
        The numbers of spheres, regularisation, sharpness and screening that the discriminative objective used.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = GeneticAIRS(random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.98, len(model.detectors_) <= 26
    (True, True)
    """

    shapes: Literal["both", "spheres", "boxes"] = "both"
    max_rules: PositiveCount | None = None
    max_conditions: Annotated[int, Field(ge=1, le=32)] = 6
    learning_rate: PositiveShare = 0.2
    damping: Positive = 0.3
    condition_cost: Annotated[float, Field(ge=0, lt=1)] = 0.02
    box_islands: Annotated[int, Field(ge=1, le=100)] = 5
    box_population: Annotated[int, Field(ge=4, le=1000)] = 32
    box_generations: PositiveCount = 8

    @classmethod
    def thesis(cls, **overrides: Any) -> Self:
        """The method of 2013: 80% detectors that start at their class's mean, the hinge objective and MATLAB's GA."""
        return cls(**_THESIS | overrides)  # type: ignore[arg-type]

    def check_params(self) -> None:
        super().check_params()
        if self.shapes == "boxes" and self.objective != "discriminative":
            raise InputError('shapes="boxes" needs objective="discriminative".')

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, order: Any = None) -> Self:
        """Learn from the rows `X` and their labels `y`.

        Where the fit leaves rows out to judge itself, rows with equal `groups` stay together, and with `order`, each
        row's place in time, the latest are left out.
        """
        return self.finish([evolve(search) for search in self.prepare(X, y, sample_weight, groups, order)])

    def prepare(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, order: Any = None
    ) -> list[Search | LoneIsland]:
        training = self._training(X, y, sample_weight, groups, order)
        if self.objective != "discriminative":
            self._posed = _Posed(training)
            return [*self._covering_searches(training, self.objective)]
        with one_thread():
            if self.shapes != "spheres":
                return self._prepare_with_boxes(training, self._values(X)[training.chosen])
            spheres = self._lone_spheres(training)
        self._posed = _Posed(training, spheres)
        return [self._discriminative_search(spheres, training.seed)]

    def _training(self, X: Any, y: Any, sample_weight: Any, groups: Any, order: Any) -> Training:
        rows, classes = self._learn_examples(X, y)
        weights, seed = row_weights(sample_weight, len(rows)), seed_from(self.random_state)
        chosen = np.random.default_rng(seed).permutation(np.flatnonzero(weights))
        present, classes = np.unique(classes[chosen], return_inverse=True)
        self.classes_ = self.classes_[present]
        weights = weights[chosen] / weights[chosen].mean()
        weights *= class_weights(self.class_weight, self.classes_, classes, weights)[classes]
        return Training(chosen, rows[chosen], classes, weights, relations_of(groups, order, len(rows), chosen), seed)

    def _prepare_with_boxes(self, training: Training, values: NDArray[np.float64]) -> list[Search | LoneIsland]:
        usable, spheres = np.arange(self.n_features_in_), None
        if self.shapes == "both" or self.max_features is not None:
            spheres = self._spheres_beside_boxes(training)
            usable = np.unique(self.preprocessor_.sources_[spheres.examples.frame.columns])
        settings = BoxSettings.of(self)
        boxes, islands = Archipelago.pose(training, values, self.preprocessor_.columns_, usable, settings)
        if spheres is None or self.shapes == "boxes":
            self._posed = _Posed(training, None, boxes)
            return [*islands]
        self._posed = _Posed(training, spheres, boxes, self._pilot_scores(spheres, training, boxes.judging_folds))
        return [self._discriminative_search(spheres, training.seed), *islands]

    def _adopt(self, outcomes: list[Outcome]) -> None:
        posed: _Posed = self.__dict__.pop("_posed")
        self.repertoire_ = self.rules_ = None
        with one_thread():
            if posed.spheres is not None:
                importances = self._adopt_discrimination(posed.spheres, posed.training, outcomes[0])
                outcomes = outcomes[1:]
            elif posed.boxes is not None:
                self.detectors_, self.detector_classes_ = posed.training.rows[:0].copy(), np.empty(0, np.int64)
                importances = np.zeros(self.n_features_in_)
            else:
                importances = self._adopt_covering(outcomes)
            if posed.boxes is not None:
                importances = self._adopt_boxes(posed, posed.boxes, outcomes, importances)
        self.feature_importances_ = _shares(importances if importances.any() else np.ones(len(importances)))
        self._count_copies(posed.training.rows)

    def _adopt_boxes(
        self, posed: _Posed, boxes: Archipelago, outcomes: list[Outcome], sphere_importances: NDArray[np.floating]
    ) -> NDArray[np.floating]:
        """Pool them with the spheres, if there are any. Returns the columns' importances for both shapes."""
        rules, left_out_scores = boxes.conclude(outcomes)
        training, priors = posed.training, np.log(posed.training.shares())
        weights = pool(left_out_scores, posed.pilot_scores, training, boxes.judging_folds)
        rules, self.confidence_ = rules.scaled(weights.boxes), weights.spheres
        rules = replace(rules, biases=rules.biases + (1 - weights.spheres) * priors)
        if self.max_rules is not None and len(rules) > self.max_rules:
            rules = boxes.fewer(rules, self.max_rules, training, self._sphere_scores)
        self.rules_ = rules.part(np.argsort(-rules.importances(), kind="stable"))
        box_importances = rules.column_importances(self.n_features_in_)
        return weights.spheres * _shares(sphere_importances) + weights.boxes * _shares(box_importances)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's probability or, for the thesis's objectives, its share of the vote."""
        self._check_fitted("repertoire_")
        if self.repertoire_ is None and self.rules_ is None:
            return super().predict_proba(X)
        scores = self._sphere_scores(self._rows(X))
        if self.rules_ is not None:
            scores += self.rules_.scores(self._values(X))
        return np.ascontiguousarray(softmax(scores).T)

    def rule_table(self) -> pd.DataFrame:
        """The boxes, the most important first.

        The columns are the `rule` in words, the `label` that it favours, its `coverage` of the training rows, its
        share of the boxes' `importance`, and a `vote.LABEL` for each class: what it adds to that class's score.
        """
        self._check_fitted("repertoire_")
        rules = Rules.none(len(self.classes_)) if self.rules_ is None else self.rules_
        table = {
            "rule": pd.array(rules.texts(self.preprocessor_.columns_), "str"),
            "label": self.classes_[rules.votes.argmax(axis=1)],
            "coverage": rules.coverage,
            "importance": _shares(rules.importances()),
        }
        return pd.DataFrame(table | {f"vote.{label}": rules.votes[:, i] for i, label in enumerate(self.classes_)})

    def explain(self, X: Any, n: int | None = 3) -> pd.DataFrame:
        """The `n` detectors behind each row's prediction, the most influential first.

        The index has the rows' labels in `X`, and positions in `detector_table()` or `rule_table()`. A sphere is shown
        in the data's own units. The last column is the detector's `vote` or, for the thesis's objectives, `distance`.
        With boxes, each line also has its `shape` and `rule`, and both shapes get lines if both back the prediction.
        """
        self._check_fitted("repertoire_")
        if self.repertoire_ is None and self.rules_ is None:
            return super().explain(X, n)
        if n is None or n < 1:
            raise InputError(f"n must be at least 1; got {n}.")
        if self.rules_ is None:
            lines = explanation.strongest_spheres(self._reactions(self._rows(X)), n)
            more = {"label": self.detector_labels_[lines.detectors], "vote": lines.votes}
            table = self.preprocessor_.table(self.detectors_[lines.detectors], **more)
        else:
            winners = self.predict_proba(X).argmax(axis=1)
            votes = (self.confidence_ * reaction.votes for reaction in self._reactions(self._rows(X)))
            spheres = explanation.backing_spheres(votes, self.detector_classes_, winners, len(self.classes_), n)
            boxes = explanation.backing_boxes(self.rules_, self._values(X), winners, n)
            lines = explanation.in_turn(spheres, boxes, len(winners), n)
            table = explanation.table(lines, self.classes_[winners], self.detector_table(), self.rule_table())
        index = [row_labels(X, lines.rows).to_flat_index(), lines.detectors]
        return table.set_axis(pd.MultiIndex.from_arrays(index, names=["row", "detector"]))

    def study_metrics(self) -> dict[str, float]:
        """`detectors` counts both shapes."""
        if self.rules_ is None:
            return {}
        return {"detectors": len(self.detectors_) + len(self.rules_), "rules": len(self.rules_)}

    def _values(self, X: Any) -> NDArray[np.float64]:
        return self.preprocessor_.columns_.read(X)

    def _sphere_scores(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.repertoire_ is None:
            return np.zeros((len(self.classes_), len(rows)))
        return np.hstack([self.repertoire_.scores(reaction) * self.confidence_ for reaction in self._reactions(rows)])

    def _reactions(self, rows: NDArray[np.float64]) -> Iterator[Reaction]:
        """In float64, so that a row's probabilities do not depend on the rows that it is batched with."""
        if self.repertoire_ is not None:
            placed = self.frame_.place(rows)
            for start in range(0, len(rows), BATCH):
                yield self.repertoire_.react(placed[start : start + BATCH].astype(np.float64))


def _shares(amounts: NDArray[np.floating]) -> NDArray[np.floating]:
    return amounts / (amounts.sum() or 1)
