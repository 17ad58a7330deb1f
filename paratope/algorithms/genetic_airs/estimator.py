"""Genetic AIRS: the method of the 2013 thesis (pp. 49–62), and its future work (p. 128)."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field
from sklearn.utils.class_weight import compute_class_weight

from paratope.algorithms.evolution import (
    Crossover,
    EvolvingMixin,
    Mutation,
    Outcome,
    PopulationSize,
    Search,
    Selection,
    evolve,
)
from paratope.algorithms.genetic_airs import training, tuning
from paratope.algorithms.genetic_airs.covering import Covering, CoveringObjective
from paratope.algorithms.genetic_airs.discriminative import (
    BATCH,
    Design,
    DetectorEncoding,
    Discrimination,
    Examples,
    one_thread,
    softmax,
)
from paratope.algorithms.genetic_airs.frame import Frame
from paratope.algorithms.genetic_airs.repertoire import Reaction, Repertoire
from paratope.algorithms.genetic_airs.seeding import Init, Seeding
from paratope.algorithms.shared.detectors import DetectorClassifier
from paratope.algorithms.shared.folds import Relations
from paratope.algorithms.shared.neighbours import Weights, nearest
from paratope.algorithms.shared.parameters import (
    Amount,
    Count,
    NonNegative,
    Positive,
    PositiveCount,
    Share,
    parameters,
    seed_from,
)
from paratope.algorithms.shared.tile import pack
from paratope.errors import InputError

MOST_AUTOMATICALLY_MIXED = 128

_THESIS = {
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


@parameters
class GeneticAIRS(EvolvingMixin, DetectorClassifier):
    """Evolve a few detectors for each class, and classify rows by their vote.

    By default all classes' detectors evolve together with their distance, and each votes more the nearer it is.
    `GeneticAIRS.thesis()` is the method as published.

    Parameters
    ----------
    detectors : "auto", int or float, default="auto"
        For each class: a count, or a share of its rows. "auto" chooses by cross-validation within the training rows,
        up to 15% of them and 1,024 in all, but at least one for each class.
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
        relevance that is its first weight. None is chosen as `detectors` is.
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
        The detectors, encoded, and their classes. `detector_table()` has them in the data's own units.
    feature_importances_ : ndarray of shape (n_features,)
        How much each column moves the scores; for the thesis's objectives, how much it differs between the classes'
        detectors. They sum to 1.
    design_ : Design
        The numbers of detectors, regularisation, sharpness and screening that the discriminative objective used.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = GeneticAIRS(random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.98, len(model.detectors_) <= 26
    (True, True)
    """

    shapes: Literal["spheres"] = "spheres"
    detectors: Literal["auto"] | Amount = "auto"
    objective: Literal["discriminative", CoveringObjective] = "discriminative"
    emax: Share = 0.03
    init: Init = "rows"
    init_spread: Share = 0.05
    refine: bool | Count = True
    k: PositiveCount | None = None  # type: ignore[assignment]
    weights: Weights = "uniform"
    class_weight: Literal["balanced"] | dict[Any, NonNegative] | None = None
    sample_size: PositiveCount | None = 4096
    feature_map: Literal["auto", "none", "weights", "linear"] = "auto"
    max_features: Amount | None = None
    expansion: Annotated[float, Field(ge=0, le=10)] = 0.0
    ranking: Share = 0.6
    regularisation: NonNegative | None = None
    sharpness: Annotated[Positive, Field(le=100)] | None = None
    screening: Annotated[float, Field(ge=0, le=2)] | None = None
    crossover: Crossover = "heuristic"
    crossover_fraction: Share = 0.5
    mutation: Mutation = "gaussian"
    mutation_scale: NonNegative = 1.0
    mutation_rate: Share = 0.01
    population_size: PopulationSize = 3
    generations: PositiveCount = 3
    elite_count: Count = 1
    selection: Selection = "tournament"

    @classmethod
    def thesis(cls, **overrides: Any) -> Self:
        """The method of 2013: 80% detectors that start at their class's mean, the hinge objective and MATLAB's GA."""
        return cls(**_THESIS | overrides)  # type: ignore[arg-type]

    def check_params(self) -> None:
        super().check_params()
        learns_distance = self.feature_map in ("weights", "linear") or self.max_features or self.expansion
        if learns_distance and self.objective != "discriminative":
            raise InputError('feature_map, max_features and expansion need objective="discriminative".')

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, order: Any = None) -> Self:
        """Learn from the rows `X` and their labels `y`.

        Where the fit leaves rows out to judge itself, rows with equal `groups` stay together, and with `order`, each
        row's place in time, the latest are left out.
        """
        return self.finish([evolve(search) for search in self.prepare(X, y, sample_weight, groups, order)])

    def prepare(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, order: Any = None) -> list[Search]:
        rows, classes = self._learn_examples(X, y)
        seed = seed_from(self.random_state)
        weights = training.row_weights(sample_weight, len(rows))
        chosen = np.random.default_rng(seed).permutation(len(rows))
        relations = training.relations(groups, order, len(rows), chosen)
        rows, classes, weights = rows[chosen], classes[chosen], weights[chosen] / weights.mean()
        if self.objective != "discriminative":
            return self._covering_searches(rows, classes, weights, self.objective, seed)
        with one_thread():
            self._posed = problem = self._discrimination(rows, classes, weights, relations, seed)
        self.detector_classes_ = np.repeat(np.arange(len(self.classes_)), self.design_.counts)
        means = np.array([rows[classes == label].mean(axis=0) for label in range(len(self.classes_))])
        self.detectors_ = means[self.detector_classes_]  # which stand for the columns that `max_features` leaves out
        return [Search(problem, self._encoding(problem.length, problem.detector_genes), self._settings(), seed)]

    def _covering_searches(
        self,
        rows: NDArray[np.float64],
        classes: NDArray[np.int64],
        weights: NDArray[np.float64],
        objective: CoveringObjective,
        seed: int,
    ) -> list[Search]:
        weighted = self._counts(classes, tuning.RICHEST) * self._class_weights(classes)
        counts, steps = np.maximum(weighted.round(), 1).astype(int), 2 if self.refine is True else int(self.refine)
        self.detector_classes_, searches = np.repeat(np.arange(len(counts)), counts), []
        for label, count in enumerate(counts.tolist()):
            own, genes = rows[classes == label][: self.sample_size], count * rows.shape[1]
            problem = Covering(
                own,
                weights[classes == label][: self.sample_size],
                pack(own),
                count,
                objective,
                self.emax,
                self._seeding,
                steps,
            )
            searches.append(Search(problem, self._encoding(genes, genes), self._settings(), seed, label))
        return searches

    def _encoding(self, length: int, detector_genes: int) -> DetectorEncoding:
        scale = self.mutation_scale * self._seeding.width
        return DetectorEncoding(length, self.crossover, self.mutation, scale, self.mutation_rate, detector_genes)

    def _adopt(self, outcomes: list[Outcome]) -> None:
        self.repertoire_: Repertoire | None = None
        if self.objective == "discriminative":
            problem = self.__dict__.pop("_posed")
            self.frame_, self.repertoire_ = problem.examples.frame, problem.decode(outcomes[0].genome)
            self.detectors_ = self.detectors_.copy()  # a worker gets it read-only
            self.frame_.restore(self.repertoire_.traits.detectors, self.detectors_)
            amounts = self._importances(self.repertoire_, problem.examples)
        else:
            groups = [outcome.genome.reshape(-1, len(self.preprocessor_.sources_)) for outcome in outcomes]
            self.detectors_ = np.vstack(groups).astype(np.float64)
            amounts = self.preprocessor_.sum_by_column(np.var([group.mean(axis=0) for group in groups], axis=0))
        self.feature_importances_ = (
            amounts / amounts.sum() if amounts.any() else np.full(len(amounts), 1 / len(amounts))
        )

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's probability or, for the thesis's objectives, its share of the vote."""
        self._check_fitted("repertoire_")
        if self.repertoire_ is None:
            return super().predict_proba(X)
        scores = map(self.repertoire_.scores, self._reactions(self.repertoire_, X))
        return np.vstack([softmax(batch * self.confidence_).T for batch in scores])

    def explain(self, X: Any, n: int = 3) -> pd.DataFrame:
        """The `n` detectors behind each row's prediction, in the data's own units, the most influential first.

        The index has positions in `X` and in `detectors_`. The last column is the detector's `vote` or, for the
        thesis's objectives, its `distance`.
        """
        self._check_fitted("repertoire_")
        if self.repertoire_ is None:
            name, (amounts, chosen) = "distance", nearest(self._rows(X), self.detectors_, n)
        else:
            strongest = [reaction.strongest(n) for reaction in self._reactions(self.repertoire_, X)]
            name, (amounts, chosen) = "vote", map(np.vstack, zip(*strongest, strict=True))
        rows, detectors = np.repeat(np.arange(len(chosen)), chosen.shape[1]), chosen.ravel()
        more = {"label": self.detector_labels_[detectors], name: amounts.ravel()}
        table = self.preprocessor_.table(self.detectors_[detectors], **more)
        return table.set_axis(pd.MultiIndex.from_arrays([rows, detectors], names=["row", "detector"]))

    def _reactions(self, repertoire: Repertoire, X: Any) -> Iterator[Reaction]:
        """In float64, so that a row's probabilities do not depend on the rows that it is batched with."""
        rows = self.frame_.place(self._rows(X))
        for start in range(0, len(rows), BATCH):
            yield repertoire.react(rows[start : start + BATCH].astype(np.float64))

    @property
    def _seeding(self) -> Seeding:
        return Seeding(self.init, self.init_spread)

    def _counts(self, classes: NDArray[np.int64], richness: float) -> tuple[int, ...]:
        if self.detectors == "auto":
            return tuning.automatic_counts(classes, richness)
        is_share = isinstance(self.detectors, float)
        sizes = np.bincount(classes).tolist()
        return tuple(max(1, int(self.detectors * n + 0.5)) if is_share else min(int(self.detectors), n) for n in sizes)

    def _class_weights(self, classes: NDArray[np.int64]) -> NDArray[np.float64]:
        """With a mean of 1 over the rows."""
        if self.class_weight is None:
            return np.ones(len(self.classes_))
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_[classes])
        if not weights.any():
            raise InputError("class_weight is 0 for every class.")
        return weights / weights[classes].mean()

    def _discrimination(
        self,
        rows: NDArray[np.float64],
        classes: NDArray[np.int64],
        weights: NDArray[np.float64],
        relations: Relations,
        seed: int,
    ) -> Discrimination:
        given = {name: value for name in Design._fields[1:] if (value := getattr(self, name)) is not None}
        designs = [Design(self._counts(classes, c.richness), *c[1:])._replace(**given) for c in tuning.CANDIDATES]
        lineage = min(max(5 * math.sqrt(len(rows)), 100), 2000)  # steps from the first individual to the last
        frame = Frame.of(rows, len(self.preprocessor_.low_), self.ranking)
        problem = Discrimination(
            examples=Examples(
                frame, frame.place(rows), classes, (weights * self._class_weights(classes)[classes]).astype(np.float32)
            ),
            design=designs[0],
            feature_map=self._feature_map(frame),
            expansion=self.expansion,
            k=self.k,
            emax=self.emax,
            seeding=self._seeding,
            steps=math.ceil(lineage / (self.generations + 1)) if self.refine is True else int(self.refine),
            sample_size=self.sample_size,
        )
        if self.max_features is not None:
            pilot = replace(problem, design=designs[-1]).pilot(int(lineage), np.random.default_rng(seed))
            frame = frame.narrowed(self._most_important(self._importances(pilot, problem.examples)))
            examples = problem.examples._replace(frame=frame, rows=frame.place(rows))
            problem = replace(problem, examples=examples, feature_map=self._feature_map(frame))
        self.design_, self.confidence_ = tuning.choose(
            problem, list(dict.fromkeys(designs)), relations, max(int(lineage / 3), 50), seed
        )
        return replace(problem, design=self.design_)

    def _feature_map(self, frame: Frame) -> str:
        is_narrow = len(frame.columns) * (3 if self.expansion else 1) <= MOST_AUTOMATICALLY_MIXED
        return self.feature_map if self.feature_map != "auto" else "linear" if is_narrow else "weights"

    def _importances(self, repertoire: Repertoire, examples: Examples) -> NDArray[np.floating]:
        amounts = np.zeros(len(self.preprocessor_.sources_))
        with one_thread():
            amounts[examples.frame.columns] = repertoire.sensitivity(examples.rows[:BATCH], examples.classes[:BATCH])
        return self.preprocessor_.sum_by_column(amounts)

    def _most_important(self, importances: NDArray[np.floating]) -> NDArray[np.bool_]:
        """Which encoded columns come from the `max_features` most important ones."""
        most: Any = self.max_features
        count = math.ceil(most * len(importances)) if isinstance(most, float) else most
        return np.isin(self.preprocessor_.sources_, np.argsort(-importances, kind="stable")[:count])
