"""What a worker does: fit an estimator on a split and score it. Everything here is a pure function of its arguments."""

import functools
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paratope.pipelines.execution.snapshots import Snapshot, is_shown, snapshot_of
from paratope.pipelines.model.abilities import HasDetectors, HasPrototypes, MeasuresItself
from paratope.pipelines.model.inputs import scaling_for
from paratope.pipelines.model.member import Member
from paratope.pipelines.model.recipe import Recipe
from paratope.pipelines.model.training import (
    Examples,
    calibrate,
    fit,
    lacks_probabilities,
    member_of,
    with_class_weights,
)
from paratope.pipelines.tasks import TASKS
from paratope.pipelines.tasks.predictions import Predictions, Rows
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
class Result:
    """One configuration on one split."""

    metrics: Metrics
    predictions: Predictions
    snapshot: Snapshot | None


def evaluate(table: Table, job: Job, splits: list[SplitId]) -> list[list[Result]]:
    """For each split, the result of each variant. Consecutive splits with the same `fit` share one."""
    results = []
    last_fit = None
    calibration = functools.cache(functools.partial(_calibration, table, job))
    for split in splits:
        rows = table.splits[split]
        if rows.fit is None or rows.fit != last_fit:
            estimator, inputs, examples = _set_up(table, job, split)
            needs_calibration = lacks_probabilities(estimator, examples)
            start = time.perf_counter()
            member = replace(fit(estimator, examples, table.classes), preprocessor=inputs.preprocessor)
            seconds, last_fit, scored = time.perf_counter() - start, rows.fit, inputs.scored
        else:
            scored = member.inputs(table.features.take(rows.scored)) if len(rows.scored) else None
        sharpness, pilots_seconds = calibration(_calibrating_split(table, split)) if needs_calibration else (1.0, 0.0)
        calibrated = replace(member, sharpness=sharpness)
        results.append(_assess(table, job, split, calibrated, scored, seconds + pilots_seconds))
    return results


def prepare_searches(table: Table, job: Job, split: SplitId) -> tuple[Any, list[Any]]:
    """The part of a GA-based fit that comes before its islands evolve."""
    estimator, _, examples = _set_up(table, job, split)
    return estimator, estimator.prepare(examples.inputs, examples.labels, **examples.keywords(estimator.prepare))


def finish_searches(
    table: Table, job: Job, split: SplitId, estimator: Any, outcomes: list[Any], seconds: float
) -> list[Result]:
    """The part that comes after. `seconds` is what the fit has taken so far."""
    start = time.perf_counter()
    estimator.finish(outcomes)
    seconds += time.perf_counter() - start
    member = member_of(estimator, TASKS[job.task].labels(table, table.splits[split].train), table.classes)
    return _assess(table, job, split, member, table.inputs(split, None).scored, seconds)


def _calibrating_split(table: Table, split: SplitId) -> SplitId:
    """Pilots cost more than the fit, so a search's folds share their one number. Tests, and the past, share nothing."""
    is_shared = split.purpose == "validation" and table.order is None
    return table.split_ids("validation", split.outer_fold)[0] if is_shared else split


def _calibration(table: Table, job: Job, split: SplitId) -> tuple[float, float]:
    """The sharpness by the split's training rows, and the seconds that it took."""
    estimator, _, examples = _set_up(table, job, split)
    start = time.perf_counter()
    return calibrate(estimator, examples, table.classes, table.splits[split].seed), time.perf_counter() - start


def _set_up(table: Table, job: Job, split: SplitId) -> tuple[Any, Inputs, Examples]:
    task, rows = TASKS[job.task], table.splits[split].train
    labels = task.labels(table, rows)
    estimator = job.recipe.build(job.variants[0], table.splits[split].seed)
    if any(name.endswith("class_weight") for name in job.variants[0]):
        estimator = with_class_weights(estimator, labels)
    inputs = table.inputs(split, scaling_for(estimator, table.features, task.scaling))
    if inputs.preprocessor is None and not job.recipe.is_ours:  # it may change the DataFrame that later fits get too
        inputs = Inputs(inputs.train.copy(), inputs.scored.copy(), None)
    weights, groups, order = _at(rows, table.weights), _at(rows, table.groups), _at(rows, table.order)
    return estimator, inputs, Examples(inputs.train, labels, weights, groups, order)


def _at(rows: Rows, values: NDArray[Any] | None) -> NDArray[Any] | None:
    return None if values is None else values[rows]


def _assess(table: Table, job: Job, split: SplitId, member: Member, scored: Any, seconds: float) -> list[Result]:
    task, rows = TASKS[job.task], table.splits[split]
    measured = {"fit_time": seconds} | _own_metrics(member.estimator, len(rows.train))
    results = []
    for params in job.variants:
        if len(job.variants) > 1:
            member.estimator.set_params(**params)
        scores: Metrics = {}
        predictions = Predictions(np.empty(0, np.int32), np.empty(0, np.int32))
        if len(rows.scored):
            predictions = task.predict(member, scored, table, split)
            scores = task.score(table, split, predictions, job.objectives)
        description = {"estimator": job.recipe.factory, "params": params}
        snapshot = snapshot_of(member, table, job.task, split, description) if is_shown(split) else None
        metrics = {name: float(value) for name, value in (scores | measured).items()}
        results.append(Result(metrics, predictions, snapshot))
    return results


def _own_metrics(estimator: Any, training_rows: int) -> Metrics:
    metrics: Metrics = {}
    if isinstance(estimator, HasDetectors):
        metrics["detectors"] = len(estimator.detectors_)
        if isinstance(estimator, HasPrototypes):
            metrics["data_reduction"] = 1 - len(estimator.detectors_) / training_rows
    return metrics | (estimator.study_metrics() if isinstance(estimator, MeasuresItself) else {})
