"""A study's trials as a table."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from paratope.records import SearchRecord, StudyRecord
from paratope.tracking.pareto import pareto_front
from paratope.tracking.store import StudyStore
from paratope.values import TEXT

_KINDS = {"outer_fold": "Int64", "duplicate_of": "Int64", "retry_of": "Int64", "reason": TEXT, "in_space": "bool"}


def trial_table(store: StudyStore, retired: bool = False) -> pd.DataFrame:
    """Those of the present searches, or else of the retired ones."""
    study = store.study()
    searches = sorted((s for s in store.searches() if bool(s.retired) == retired), key=study.position)
    rows = [row for search in searches for row in _rows(store, study, search)]
    if not rows:
        return pd.DataFrame(columns=["dataset", "algorithm", "number", "state"])
    table = pd.DataFrame(rows, dtype=object)
    applies = {
        "retired": retired,
        "outer_fold": any(search.outer_fold is not None for search in searches),
        "retry_of": table["retry_of"].notna().any(),
        "in_space": any(search.outside for search in searches),
        "pareto": len(study.objectives) > 1,
    }
    names = [name for name in table if applies.get(name, True)]
    names.sort(key=lambda name: (name.startswith("metrics."), name.startswith("params.")))
    return pd.DataFrame({name: _typed(name, table[name]) for name in names})


def _rows(store: StudyStore, study: StudyRecord, search: SearchRecord) -> Iterator[dict[str, Any]]:
    trials, outside = list(store.trials(search.id)), set(search.outside)
    inside = [trial for trial in trials if trial.number not in outside]
    front = {trial.number for trial in pareto_front(inside)} if len(study.objectives) > 1 else set()
    sign = -1 if study.objectives[study.score_name] == "maximize" else 1
    for trial in trials:
        yield {
            "dataset": search.dataset,
            "algorithm": search.algorithm,
            "retired": search.retired,
            "outer_fold": search.outer_fold,
            "number": trial.number,
            "state": trial.state,
            "duplicate_of": trial.duplicate_of,
            "retry_of": trial.retry_of,
            "reason": trial.reason,
            "in_space": trial.number not in outside,
            "pareto": trial.number in front,
            "duration": trial.finished - trial.started,
            "fold_scores": [sign * loss for loss in trial.fold_losses],
            **{f"params.{name}": value for name, value in trial.params.items()},
            **{f"metrics.{name}": value for name, value in trial.metrics.items()},
        }


def _typed(name: str, column: pd.Series) -> pd.Series:
    """One type for the column. A parameter that is now a word and now a number, or a list, becomes text."""
    if name in _KINDS:
        return column.astype(_KINDS[name])
    if name == "fold_scores":
        return column
    has_gaps = column.isna().any()
    match pd.api.types.infer_dtype(column):
        case "boolean":
            return column.astype("boolean" if has_gaps else bool)
        case "integer":
            return column.astype("Int64" if has_gaps else "int64")
        case "floating" | "mixed-integer-float" | "integer-na" | "empty":
            return column.astype(float)
    text = column.map(lambda value: value if isinstance(value, str) else json.dumps(value), na_action="ignore")
    return text.infer_objects()
