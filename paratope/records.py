"""The plain data that passes between the pipeline, the study store and the mirror.

These fields are the study store's schema: renaming one needs a migration.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

Params = dict[str, Any]
Metrics = dict[str, float]
Direction = Literal["maximize", "minimize"]
State = Literal["complete", "pruned", "failed"]
Origin = Literal["default", "queue", "portfolio", "design", "retry"]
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
    """The user's file."""
    test_source: str | None = None
    held_out: str | None = None
    """As in the study file."""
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
    defaults: dict[str, Any] = field(default_factory=dict)
    """What the keys that its file leaves out meant when the study began, where that could be otherwise now."""
    pinned: dict[str, Params] = field(default_factory=dict)
    """Likewise for the parameters of its algorithms."""
    is_open_ended: bool = False
    """Whether its time, not a count, decides how many trials it has."""

    @property
    def score_name(self) -> str:
        return next(iter(self.objectives))

    def position(self, search: "SearchRecord") -> tuple[int, int, int]:
        """Sorts searches into the study's order, in which a data set's ensemble comes after its algorithms."""
        algorithms = [*self.written, ENSEMBLE]
        return list(self.datasets).index(search.dataset), algorithms.index(search.algorithm), search.id


@dataclass(frozen=True)
class GivenPoint:
    """A trial that no sampler chooses."""

    number: int
    params: Params
    origin: Origin
    retry_of: int | None = None


@dataclass(frozen=True)
class Revision:
    """A search's space and queue, from trial `start` on."""

    start: int
    space: dict[str, Any]
    queue: list[Params]


@dataclass(frozen=True, kw_only=True)
class SearchRecord:
    """The trials of one algorithm on one data set. A nested test adds a search for each outer fold."""

    id: int
    dataset: str
    algorithm: str
    outer_fold: int | None
    planned: int
    making: str = ""
    """Names the code that made its trials."""
    revisions: list[Revision] = field(default_factory=list, hash=False)
    given: list[GivenPoint] = field(default_factory=list, hash=False)
    outside: list[int] = field(default_factory=list, hash=False)
    """The trials that lie outside the present space, and cannot win."""
    extra: int = 0
    """How many of the planned trials come on top of `search.trials`: retries, later hunches, and those outside."""
    retired: str | None = None
    """Why it is no longer part of the study. Its trials stay readable, and apart."""

    @property
    def is_ensemble(self) -> bool:
        return self.algorithm == ENSEMBLE and not self.revisions and not self.planned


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
    proper: float | None = None
    """A proper score's loss, which separates trials that the first objective cannot tell apart."""
    noise: float = 0.0
    """How much worse a first objective cannot be told from this one."""
    race: list[float] = field(default_factory=list)
    """The loss by which it raced, at each step that it ran."""
    seconds: float = 0.0
    """Of workers' time."""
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
    """A code for each scored row, fold after fold: see `paratope.pipelines.search.evidence`."""
    detectors: bytes | None
    """A Parquet file, in the data's own units."""
    description: dict[str, Any]
    probabilities: bytes | None = None
    """For the same rows. A search keeps those of its best trials only."""
    rules: bytes | None = None
    """A Parquet file."""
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
    search_metrics: Metrics = field(default_factory=dict)
    model_metrics: Metrics = field(default_factory=dict)
    """Of the model that was refitted on all rows, such as its `detectors`."""
    test_rows: int | None = None
    recall_interval: list[float] | None = None
    baseline: float | None = None
    """What always guessing the largest class scores."""
    gains: list[Any] | None = None
    """Its tuned decision: see `paratope.pipelines.model.decision`."""
    notes: list[str] = field(default_factory=list)
    recommended: bool = False
    recommendation_score: float | None = None
    """Where the outer folds choose among algorithms: the test score of what each of them would recommend."""
    recommendation_interval: list[float] | None = None
    looks: int = 1
    """How often the data set's test has been scored, this time included."""
    problem: str | None = None
    """Why it could not be tested, refitted or saved."""
    traceback: str = ""


@dataclass(frozen=True)
class Finalist:
    """A winner with all that stands behind it."""

    winner: Winner
    tested: Evidence
    """The test's predictions, and the detectors of the model that was refitted on all rows."""
    searched: Evidence | None
    """Its predictions in the search's folds."""
    model_files: dict[str, bytes]


@dataclass(frozen=True, kw_only=True)
class Standing:
    """How far a search is."""

    search: SearchRecord
    counts: dict[State, int]
    best: Trial | None
    winner: Winner | None
    """None until the data set's searches have ended, and again once one of them has changed."""
    seconds: float = 0.0

    @property
    def finished(self) -> int:
        return sum(self.counts.values())


def has_ended(standings: list[Standing]) -> bool:
    """Whether a study has run all its trials, and chosen its winners."""
    present = [standing for standing in standings if not standing.search.retired]
    mains = [standing for standing in present if standing.search.outer_fold is None]
    has_all_trials = all(standing.finished >= standing.search.planned for standing in present)
    return has_all_trials and all(standing.winner for standing in mains if standing.best)
