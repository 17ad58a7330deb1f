"""What a worker does: fit an estimator on a split and score it. Everything here is a pure function of its arguments."""

import io
import time
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from paratope.pipelines.model import Model
from paratope.pipelines.model.member import Member
from paratope.pipelines.model.recipe import Recipe
from paratope.pipelines.tasks import TASKS
from paratope.pipelines.tasks.predictions import Codes, Predictions
from paratope.pipelines.tasks.table import Inputs, SplitId, Table
from paratope.records import Metrics, Params


@dataclass(frozen=True)
class Job:
    """Configurations that share their fits: they differ at most in parameters that only prediction uses."""

    task: str
    recipe: Recipe
    variants: list[Params]
    objectives: tuple[str, ...] = ()


@dataclass(frozen=True)
class Snapshot:
    """A fitted model, as it is shown beside its scores."""

    description: dict[str, Any]
    detectors: bytes | None
    member: dict[str, bytes]
    """Its files, after the fit on all rows."""
    rules: bytes | None = None


@dataclass(frozen=True)
class Result:
    """One configuration on one split."""

    metrics: Metrics
    predictions: Predictions
    snapshot: Snapshot | None


def evaluate(table: Table, job: Job, splits: list[SplitId]) -> list[list[Result]]:
    """For each split, the result of each variant."""
    results = []
    for split in splits:
        estimator, inputs, labels = _set_up(table, job, split)
        start = time.perf_counter()
        estimator.fit(inputs.train, labels)
        results.append(_assess(table, job, split, estimator, inputs, time.perf_counter() - start))
    return results


def prepare_searches(table: Table, job: Job, split: SplitId) -> tuple[Any, list[Any]]:
    """The part of a GA-based fit that comes before its islands evolve."""
    estimator, inputs, labels = _set_up(table, job, split)
    return estimator, estimator.prepare(inputs.train, labels)


def finish_searches(
    table: Table, job: Job, split: SplitId, estimator: Any, outcomes: list[Any], seconds: float
) -> list[Result]:
    """The part that comes after. `seconds` is what the fit has taken so far."""
    start = time.perf_counter()
    estimator.finish(outcomes)
    return _assess(table, job, split, estimator, table.inputs(split, None), seconds + time.perf_counter() - start)


def pack_codes(codes: Codes) -> bytes:
    return zlib.compress(codes.astype("<i4").tobytes(), 1)


def unpack_codes(packed: bytes) -> Codes:
    return np.frombuffer(zlib.decompress(packed), "<i4")


def _set_up(table: Table, job: Job, split: SplitId) -> tuple[Any, Inputs, Any]:
    task, rows = TASKS[job.task], table.splits[split]
    inputs = table.inputs(split, None if job.recipe.is_ours else task.scaling)
    return job.recipe.build(job.variants[0], rows.seed), inputs, task.labels(table, rows.train)


def _assess(table: Table, job: Job, split: SplitId, estimator: Any, inputs: Inputs, seconds: float) -> list[Result]:
    measured = {"fit_time": seconds} | (estimator.study_metrics() if hasattr(estimator, "study_metrics") else {})
    if hasattr(estimator, "detectors_"):
        count = len(estimator.detectors_)
        measured |= {"detectors": count, "data_reduction": 1 - count / len(inputs.train)}
    is_shown = split.purpose == "final" or (split.purpose == "validation" and split.position == 0)
    detectors = _parquet(estimator.detector_table()) if is_shown and hasattr(estimator, "detector_table") else None
    results = []
    for params in job.variants:
        if len(job.variants) > 1:
            estimator.set_params(**params)
        scores: Metrics = {}
        predictions = Predictions(np.empty(0, np.int32), np.empty(0, np.int32))
        if len(inputs.scored):
            predictions = TASKS[job.task].predict(Member(estimator), inputs.scored, table, split)
            scores = TASKS[job.task].score(table, split, predictions, job.objectives)
        snapshot = _snapshot(table, job, split, params, estimator, inputs, detectors) if is_shown else None
        results.append(
            Result({name: float(value) for name, value in (scores | measured).items()}, predictions, snapshot)
        )
    return results


def _snapshot(
    table: Table, job: Job, split: SplitId, params: Params, estimator: Any, inputs: Inputs, detectors: bytes | None
) -> Snapshot:
    description = {
        "estimator": job.recipe.factory,
        "params": params,
        "seed": table.splits[split].seed,
        "training_rows": len(inputs.train),
    }
    if split.purpose != "final":
        return Snapshot(description, detectors, {})
    description["fitness_history"] = [history.tolist() for history in getattr(estimator, "fitness_history_", [])]
    model = Model.of(estimator, inputs.preprocessor, table.features, table.missing_values)
    return Snapshot(description, detectors, model.files() if hasattr(estimator, "predict") else {})


def _parquet(frame: Any) -> bytes:
    file = io.BytesIO()
    frame.to_parquet(file, index=False)
    return file.getvalue()
