"""What a trial's run holds, in forms that MLflow accepts whatever the user's names are."""

import csv
import functools
import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from paratope.records import Evidence, Metrics, Params, SearchRecord, StudyRecord, Trial
from paratope.spreadsheet import escape_cell
from paratope.tracking.figures import confusion_svg

ROLE = "paratope.role"
SEARCH = "paratope.search"
TRIAL = "paratope.trial"
PARENT = "mlflow.parentRunId"
DESCRIPTION = "mlflow.note.content"

_LONGEST_KEY = 200
_LONGEST_TEXT = 5000
_STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}

Point = tuple[str, int, float]
"""A metric's key, step and value."""


@dataclass(kw_only=True)
class Contents:
    name: str = ""
    started: int = 0
    ended: int
    status: str
    tags: dict[str, str]
    params: dict[str, str] = field(default_factory=dict)
    metrics: list[Point] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)


def of_trial(
    study: StudyRecord, search: SearchRecord, trial: Trial, evidence: Evidence | None, parent: str
) -> Contents:
    run = Contents(
        name=f"{search.algorithm} #{trial.number}" + (f" on {search.dataset}" if len(study.datasets) > 1 else ""),
        started=milliseconds(trial.started),
        ended=milliseconds(trial.finished),
        status=_STATUS[trial.state],
        tags=tags_of(search, "trial") | {TRIAL: str(trial.number), PARENT: parent},
        params=params_of(trial.params),
        # A pruned trial's means cover only some folds, and must not rank among the others.
        metrics=points(trial.metrics, "" if trial.state == "complete" else "partial."),
    )
    if search.outer_fold is not None:
        run.name += f", outer fold {search.outer_fold}"
        run.tags["outer_fold"] = str(search.outer_fold)
    elif trial.state == "complete":
        run.metrics.append(("search_score", 0, trial.metrics[study.score_name]))
    if trial.duplicate_of is not None:
        run.tags["paratope.duplicate_of"] = str(trial.duplicate_of)
    if trial.state != "complete":
        reason = as_text(trial.reason or "")
        run.tags |= {"paratope.state": trial.state, "paratope.reason": reason}
        run.tags[DESCRIPTION] = f"{trial.state.capitalize()}: {as_code(reason)}"
    if evidence:
        for name, values in evidence.fold_metrics.items():
            key = as_key(f"fold.{name}")
            run.metrics += [(key, fold, value) for fold, value in enumerate(values)]
        run.files = files_of(evidence, "Validation rows of all folds")
    return run


def tags_of(search: SearchRecord, role: str) -> dict[str, str]:
    return {ROLE: role, SEARCH: str(search.id), "dataset": search.dataset, "algorithm": search.algorithm}


def params_of(params: Params) -> dict[str, str]:
    return {as_key(name): as_text(value) for name, value in params.items()}


def points(metrics: Metrics, prefix: str) -> list[Point]:
    return [(as_key(prefix + name), 0, value) for name, value in metrics.items()]


def files_of(evidence: Evidence, rows: str) -> dict[str, bytes]:
    """`rows` says which rows the confusion matrix counts."""
    files = {"detectors/model.json": json.dumps(evidence.description, indent=1).encode()}
    if evidence.detectors:
        files["detectors/detectors.parquet"] = evidence.detectors
    if matrix := evidence.confusion:
        counted = ([actual, *counts] for actual, counts in zip(matrix.actual, matrix.counts, strict=True))
        files["confusion_matrix.csv"] = as_csv([["actual \\ predicted", *matrix.predicted], *counted])
        files["confusion_matrix.svg"] = confusion_svg(matrix, rows).encode()
    return files


def milliseconds(seconds: float) -> int:
    return int(seconds * 1000)


@functools.lru_cache(maxsize=10_000)
def as_key(name: str) -> str:
    """MLflow refuses most punctuation. A name that had to change ends with a hash, so that no two become one."""
    key = re.sub(r"[^\w. -]|^\.", "_", name)[:_LONGEST_KEY] or "_"
    return key if key == name else f"{key}-{_hash(name)}"


def as_text(value: Any) -> str:
    """Nested values become JSON. What is too long is cut visibly."""
    whole = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    text = re.sub("[\0\ud800-\udfff]", "\ufffd", whole)
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}… (cut, {_hash(whole)})"


def as_code(value: Any) -> str:
    """Markdown in which nothing of the value can become a link, an image or markup."""
    return "`" + (" ".join(as_text(value).replace("`", "'").split())[:500] or " ") + "`"


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows([escape_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return file.getvalue().encode(errors="replace")


def _hash(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]
