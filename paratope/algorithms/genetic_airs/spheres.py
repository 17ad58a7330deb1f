"""The spheres of Genetic AIRS: their parameters, and how their searches are posed and read."""

import math
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from paratope.algorithms.evolution import Crossover, EvolvingMixin, Mutation, Outcome, PopulationSize, Search, Selection
from paratope.algorithms.genetic_airs import tuning
from paratope.algorithms.genetic_airs.boxes import Rules
from paratope.algorithms.genetic_airs.covering import Covering, CoveringObjective
from paratope.algorithms.genetic_airs.discriminative import BATCH, Design, DetectorEncoding, Discrimination, Examples
from paratope.algorithms.genetic_airs.frame import Frame
from paratope.algorithms.genetic_airs.repertoire import Repertoire
from paratope.algorithms.genetic_airs.seeding import Init, Seeding
from paratope.algorithms.genetic_airs.training import Training
from paratope.algorithms.shared.detectors import DetectorClassifier, KeepsCells
from paratope.algorithms.shared.folds import Rows
from paratope.algorithms.shared.neighbours import Weights
from paratope.algorithms.shared.parameters import Amount, Count, NonNegative, Positive, PositiveCount, Share, parameters
from paratope.algorithms.shared.tile import pack
from paratope.errors import InputError

MOST_AUTOMATICALLY_MIXED = 128

_BATCH_BESIDE_BOXES = 256
_PILOT = 0.5
_DEPTH = 0.7


class _Fitted:
    """Declared apart, or they would be parameters."""

    repertoire_: Repertoire | None
    rules_: Rules | None = None  # as in a model that was stored before there were boxes


@parameters
class SphereClassifier(_Fitted, KeepsCells, EvolvingMixin, DetectorClassifier):
    """See `GeneticAIRS` for the parameters."""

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

    def check_params(self) -> None:
        super().check_params()
        learns_distance = self.feature_map in ("weights", "linear") or self.max_features or self.expansion
        if learns_distance and self.objective != "discriminative":
            raise InputError('feature_map, max_features and expansion need objective="discriminative".')

    def _covering_searches(self, training: Training, objective: CoveringObjective) -> list[Search]:
        """One for each class. A class's weight, whichever way it is given, sets its number of detectors."""
        classes = training.classes
        mean_weights = np.bincount(classes, training.weights) / np.bincount(classes)
        counts = np.maximum(np.round(self._counts(classes, tuning.RICHEST) * mean_weights), 1).astype(int)
        self.detector_classes_ = np.repeat(np.arange(len(counts)), counts)
        steps, searches = 2 if self.refine is True else int(self.refine), []
        for label, count in enumerate(counts.tolist()):
            own = np.flatnonzero(classes == label)[: self.sample_size]
            rows, weights = training.rows[own], training.weights[own]
            weights = weights / weights.max() if weights.any() else np.ones(len(own))
            problem = Covering(rows, weights, pack(rows), count, objective, self.emax, self._seeding, steps)
            genes = count * rows.shape[1]
            searches.append(Search(problem, self._encoding(genes, genes), self._settings(), training.seed, label))
        return searches

    def _adopt_covering(self, outcomes: list[Outcome]) -> NDArray[np.floating]:
        """Returns how much each column differs between the classes' detectors."""
        groups = [outcome.genome.reshape(-1, len(self.preprocessor_.sources_)) for outcome in outcomes]
        self.detectors_ = np.vstack(groups).astype(np.float64)
        return self.preprocessor_.sum_by_column(np.var([group.mean(axis=0) for group in groups], axis=0))

    def _lone_spheres(self, training: Training) -> Discrimination:
        """With the design, and the `confidence_`, that pilots find best."""
        designs = [self._design(training, candidate) for candidate in tuning.CANDIDATES]
        lineage = _lineage(training)
        problem = self._discrimination(training, designs[0], lineage)
        distinct, steps = list(dict.fromkeys(designs)), max(int(lineage / 3), 50)
        design, self.confidence_ = tuning.choose(problem, distinct, training.relations, steps, training.seed)
        return replace(problem, design=design)

    def _spheres_beside_boxes(self, training: Training) -> Discrimination:
        problem = self._discrimination(
            training, self._design(training, tuning.BESIDE_BOXES), _DEPTH * _lineage(training)
        )
        return replace(problem, batch=_BATCH_BESIDE_BOXES)

    def _pilot_scores(self, problem: Discrimination, training: Training, folds: list[Rows]) -> NDArray[np.floating]:
        steps = int(_PILOT * _lineage(training))
        scores = [tuning.left_out_scores(problem, fold, steps, training.seed) for fold in folds]
        return np.hstack([np.empty((len(self.classes_), 0)), *scores])

    def _discrimination(self, training: Training, design: Design, lineage: float) -> Discrimination:
        frame = Frame.of(training.rows, len(self.preprocessor_.low_), self.ranking)
        problem = Discrimination(
            examples=Examples(frame, frame.place(training.rows), training.classes, training.weights.astype(np.float32)),
            design=design,
            feature_map=self._feature_map(frame),
            expansion=self.expansion,
            k=self.k,
            emax=self.emax,
            seeding=self._seeding,
            steps=math.ceil(lineage / (self.generations + 1)) if self.refine is True else int(self.refine),
            sample_size=self.sample_size,
        )
        if self.max_features is None:
            return problem
        screened = replace(problem, design=self._design(training, tuning.CANDIDATES[-1]))
        pilot = screened.pilot(int(lineage), np.random.default_rng(training.seed))
        frame = frame.narrowed(self._most_important(self._importances(pilot, problem.examples)))
        examples = problem.examples._replace(frame=frame, rows=frame.place(training.rows))
        return replace(problem, examples=examples, feature_map=self._feature_map(frame))

    def _discriminative_search(self, problem: Discrimination, seed: int) -> Search:
        return Search(problem, self._encoding(problem.length, problem.detector_genes), self._settings(), seed)

    def _adopt_discrimination(
        self, problem: Discrimination, training: Training, outcome: Outcome
    ) -> NDArray[np.floating]:
        """Returns how much each column moves the scores."""
        self.design_, self.frame_, self.repertoire_ = (
            problem.design,
            problem.examples.frame,
            problem.decode(outcome.genome),
        )
        labels = np.arange(len(self.classes_))
        self.detector_classes_ = np.repeat(labels, self.design_.counts)
        means = np.array([training.rows[training.classes == label].mean(axis=0) for label in labels])
        self.detectors_ = means[self.detector_classes_]  # which stand for the columns that `max_features` leaves out
        self.frame_.restore(self.repertoire_.traits.detectors, self.detectors_)
        return self._importances(self.repertoire_, problem.examples)

    def _design(self, training: Training, candidate: tuning.Candidate) -> Design:
        """The candidate's, but for what the parameters fix."""
        given = {name: getattr(self, name) for name in Design._fields[1:] if getattr(self, name) is not None}
        return Design(self._counts(training.classes, candidate.richness), *candidate[1:])._replace(**given)

    def _encoding(self, length: int, detector_genes: int) -> DetectorEncoding:
        scale = self.mutation_scale * self._seeding.width
        return DetectorEncoding(length, self.crossover, self.mutation, scale, self.mutation_rate, detector_genes)

    @property
    def _seeding(self) -> Seeding:
        return Seeding(self.init, self.init_spread)

    def _counts(self, classes: NDArray[np.int64], richness: float) -> tuple[int, ...]:
        if self.detectors == "auto":
            return tuning.automatic_counts(classes, richness)
        is_share = isinstance(self.detectors, float)
        sizes = np.bincount(classes).tolist()
        return tuple(max(1, int(self.detectors * n + 0.5)) if is_share else min(int(self.detectors), n) for n in sizes)

    def _feature_map(self, frame: Frame) -> str:
        is_narrow = len(frame.columns) * (3 if self.expansion else 1) <= MOST_AUTOMATICALLY_MIXED
        return self.feature_map if self.feature_map != "auto" else "linear" if is_narrow else "weights"

    def _importances(self, repertoire: Repertoire, examples: Examples) -> NDArray[np.floating]:
        amounts = np.zeros(len(self.preprocessor_.sources_))
        amounts[examples.frame.columns] = repertoire.sensitivity(examples.rows[:BATCH], examples.classes[:BATCH])
        return self.preprocessor_.sum_by_column(amounts)

    def _most_important(self, importances: NDArray[np.floating]) -> NDArray[np.bool_]:
        """Which encoded columns come from the `max_features` most important ones."""
        most: Any = self.max_features
        count = math.ceil(most * len(importances)) if isinstance(most, float) else most
        return np.isin(self.preprocessor_.sources_, np.argsort(-importances, kind="stable")[:count])


def _lineage(training: Training) -> float:
    """The steps of refinement from the first individual to the last."""
    return min(max(5 * math.sqrt(len(training.rows)), 100), 2000)
