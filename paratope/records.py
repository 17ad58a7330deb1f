"""The plain data that passes between the pipeline, the study store and the mirror."""

from dataclasses import dataclass, field
from typing import Any, Literal

Params = dict[str, Any]
Metrics = dict[str, float]
Direction = Literal["maximize", "minimize"]
State = Literal["complete", "pruned", "failed"]
TestMethod = Literal["holdout", "nested", "file", "none"]

ENSEMBLE = "ensemble"
"""Stands for the algorithm in a data set's ensemble, which has a winner but no trials."""


@dataclass(frozen=True, kw_only=True)
class DataRecord:
    """A data set as a study used it."""

    file: str
    """Its Parquet file's path below the workspace's `datasets` folder."""
    fingerprint: str
    target: str | None
    features: list[str]
    rows: int
    classes: list[Any]
    missing_values: list[str] = field(default_factory=list)
    """What the user declared to mean a missing cell."""
    notes: list[str]
    class_counts: list[int] = field(default_factory=list)
    reading: dict[str, Any] = field(default_factory=dict)
    """What was learnt of the file's notation."""
    group: str | None = None
    """The column of subjects that no split divides."""
    copies: int = 0
    """How many rows are copies of another, and kept on its side of every split."""
    weight: str | None = None
    positive: Any = None
    normal: Any = None
    test: TestMethod = "holdout"
    test_file: str | None = None
    """Like `file`, for test rows that came apart."""
    source: str | None = None
    """The user's file, or a public name."""
    options: dict[str, Any] = field(default_factory=dict)
    """The reading options that were given."""
    caveat: str | None = None
    """Why its scores are too good, and what to do. It is shown wherever they are."""


@dataclass(frozen=True, kw_only=True)
class StudyRecord:
    name: str
    uid: str
    """Tells this study from another of the same name."""
    task: str
    objectives: dict[str, Direction]
    """The first one is the score."""
    spec: dict[str, Any]
    """The study file with every default and every search space written out."""
    written: dict[str, Any] = field(default_factory=dict)
    """Each algorithm's section as the user wrote it."""
    datasets: dict[str, DataRecord]
    versions: dict[str, str]

    @property
    def score_name(self) -> str:
        return next(iter(self.objectives))


@dataclass(frozen=True, kw_only=True)
class SearchRecord:
    """The trials of one algorithm on one data set. A nested test adds a search for each outer fold."""

    id: int
    dataset: str
    algorithm: str
    outer_fold: int | None
    planned: int
    retired: str | None = None
    """Why it is no longer part of the study. Its trials stay readable, and apart."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Trial:
    search: int
    number: int
    params: Params
    state: State
    started: float
    finished: float
    metrics: Metrics = field(default_factory=dict)
    """Means over the folds; a pruned trial's cover the folds that it ran."""
    losses: list[float] = field(default_factory=list)
    """The objectives, signed so that less is better."""
    fold_losses: list[float] = field(default_factory=list)
    """The first objective in each fold, signed likewise."""
    reason: str | None = None
    """Why it failed or was pruned."""
    duplicate_of: int | None = None
    retry_of: int | None = None


@dataclass(frozen=True)
class Confusion:
    """Counts of rows by actual class (down) and by predicted class or cluster (across)."""

    actual: list[str]
    predicted: list[str]
    counts: list[list[int]]


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What stands behind a score. For a trial the model is that of its first fold; for a winner, the final one."""

    fold_metrics: dict[str, list[float]]
    confusion: Confusion | None
    predictions: bytes
    """A code for each scored row, fold after fold: see `paratope.pipelines.execution.evaluation.unpack_codes`."""
    detectors: bytes | None
    """A Parquet file, in the data's own units."""
    description: dict[str, Any]
    rules: bytes | None = None
    """Likewise."""
    curves: dict[str, dict[str, list[list[float]]]] = field(default_factory=dict)
    """Of a winner: for `roc`, `precision_recall` and `calibration`, each class's x values and y values."""


@dataclass(frozen=True, kw_only=True)
class Winner:
    """A search's best trial, with its score on rows that the search never saw."""

    search: int
    trial: int | None
    """None for an ensemble."""
    trials_seen: int
    params: Params
    search_score: float
    test_score: float | None
    test_interval: list[float] | None
    test_metrics: Metrics
    recommended: bool = False
    looks: int = 1
    """How often the data set's test has been scored, this time included."""
    problem: str | None = None
    """Why it could not be tested, refitted or saved."""


@dataclass(frozen=True, kw_only=True)
class Standing:
    """How far a search is."""

    search: SearchRecord
    counts: dict[State, int]
    best: Trial | None
    winner: Winner | None
    """None until the search has ended, and again once it has more trials than the winner was chosen from."""

    @property
    def finished(self) -> int:
        return sum(self.counts.values())
