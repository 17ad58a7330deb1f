"""What a trial's run holds."""

import json
from dataclasses import dataclass, field

from mlflow.entities import Dataset, DatasetInput

from paratope.records import Evidence, Metrics, Params, SearchRecord, StudyRecord, Trial
from paratope.tracking import tables
from paratope.tracking.figures import confusion_svg, curve_svg
from paratope.tracking.names import DESCRIPTION, SEARCH, TRIAL, as_code, as_key, as_keys, as_text

_STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
_PREVIEW_ROWS = 20

Point = tuple[str, int, float]
"""A metric's key, step and value."""

Tags = dict[str, str | None]
"""None stands for a tag that the run must not have."""


@dataclass(kw_only=True)
class Contents:
    name: str
    started: int
    ended: int
    status: str
    dataset: DatasetInput
    tags: Tags
    params: dict[str, str] = field(default_factory=dict)
    metrics: list[Point] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)


def of_trial(study: StudyRecord, search: SearchRecord, trial: Trial, evidence: Evidence | None) -> Contents:
    is_complete = trial.state == "complete"
    run = Contents(
        name=f"{search.algorithm} #{trial.number}" + (f" on {search.dataset}" if len(study.datasets) > 1 else ""),
        started=milliseconds(trial.started),
        ended=milliseconds(trial.finished),
        status=_STATUS[trial.state],
        dataset=dataset_of(study, search),
        tags=tags_of(search) | {TRIAL: str(trial.number), "parameters": in_brief(trial.params)},
        params=params_of(trial.params),
        # A pruned trial's means cover only some folds, and must not rank among the others.
        metrics=points(trial.metrics, "" if is_complete else "partial."),
    )
    if search.outer_fold is not None:
        run.name += f", outer fold {search.outer_fold}"
        run.tags["outer_fold"] = str(search.outer_fold)
    elif is_complete:
        run.metrics.append(("search_score", 0, trial.metrics[study.score_name]))
    if trial.duplicate_of is not None:
        run.tags["paratope.duplicate_of"] = str(trial.duplicate_of)
    if trial.retry_of is not None:
        run.tags["paratope.retry_of"] = str(trial.retry_of)
    if not is_complete:
        reason = as_text(trial.reason or "")
        run.tags |= {"paratope.state": trial.state, "paratope.reason": reason}
        run.tags[DESCRIPTION] = f"{trial.state.capitalize()}: {as_code(reason)}"
    if evidence:
        # Each point costs MLflow a row, so the other metrics' folds go in a file.
        for name in study.objectives:
            values = evidence.fold_metrics.get(name, [])
            run.metrics += [(as_key(f"fold.{name}"), fold, value) for fold, value in enumerate(values)]
        rows = "Validation rows of all folds" if is_complete else "Validation rows of the folds that it ran"
        run.files = files_of(evidence, rows, _PREVIEW_ROWS)
    return run


def tags_of(search: SearchRecord) -> Tags:
    return {SEARCH: str(search.id), "dataset": search.dataset, "algorithm": search.algorithm}


def dataset_of(study: StudyRecord, search: SearchRecord) -> DatasetInput:
    data = study.datasets[search.dataset]
    source = {"uri": f"datasets/{data.file}"}  # within the workspace, whose place is nobody else's business
    profile = {"num_rows": data.rows, "num_features": len(data.features), "target": data.target}
    dataset = Dataset(search.dataset, data.fingerprint[:32], "local", json.dumps(source), profile=json.dumps(profile))
    return DatasetInput(dataset)


def params_of(params: Params) -> dict[str, str]:
    return {key: as_text(params[name]) for name, key in as_keys(params).items()}


def in_brief(params: Params) -> str:
    """One column of a leaderboard for all algorithms, whose own columns are blank in each other's rows."""
    values = {name: f"{value:.3g}" if isinstance(value, float) else value for name, value in params.items()}
    return as_text(", ".join(f"{name}={value}" for name, value in values.items()))


def points(metrics: Metrics, prefix: str) -> list[Point]:
    keys = as_keys(prefix + name for name in metrics)
    return [(keys[prefix + name], 0, value) for name, value in metrics.items()]


def files_of(evidence: Evidence, rows: str, preview_rows: int) -> dict[str, bytes]:
    """`rows` says which rows were scored."""
    files = {"detectors/model.json": json.dumps(evidence.description, indent=1).encode()}
    for name, table in (("detectors", evidence.detectors), ("rules", evidence.rules)):
        if table:
            files[f"detectors/{name}.parquet"] = table
            files[f"detectors/{name}_preview.csv"] = tables.preview(table, preview_rows)
    if evidence.fold_metrics:
        files["folds.csv"] = tables.fold_table(evidence.fold_metrics)
    if evidence.confusion:
        files["confusion_matrix.csv"] = tables.confusion_table(evidence.confusion)
        files["confusion_matrix.svg"] = confusion_svg(evidence.confusion, rows).encode()
    for kind, lines in evidence.curves.items():
        files[f"curves/{kind}.svg"] = curve_svg(kind, lines, rows).encode()
    return files


def milliseconds(seconds: float) -> int:
    return int(seconds * 1000)
