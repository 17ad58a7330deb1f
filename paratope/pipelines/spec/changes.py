"""What may not change between two runs of one study: whatever would make its stored scores unlike new ones."""

import json
import shlex
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from paratope.errors import InputError
from paratope.records import StudyRecord

_FIXED_SECTIONS = ("task", "search", "validation", "test", "decision")
_FREE_KEYS = {"search.trials", "search.timeout", "search.trial_timeout", "search.queue"}
_MOST_NAMED = 5


def refusal(name: str, changes: list[str]) -> InputError:
    offer = f"--name {shlex.quote(name + '-2')} --start-from {shlex.quote(name)}"
    return InputError(
        f"The study {name!r} cannot be resumed, since {'; '.join(changes[:4])}. Change it back; or go on with what "
        f"is stored, by `paratope run {shlex.quote(name)}`; or add `{offer}` for a new study that starts from this "
        "one's best points."
    )


def changed_settings(stored: StudyRecord, spec: dict[str, Any]) -> list[str]:
    return [change for key in _FIXED_SECTIONS for change in differences(key, stored.spec[key], spec[key])]


def limits_changed(stored: StudyRecord, new: StudyRecord) -> bool:
    """Whether a trial that failed before could now end otherwise."""
    was, now = ((s.spec["search"]["trial_timeout"], s.spec["cluster"], s.versions) for s in (stored, new))
    return was != now


def differences(key: str, was: Any, now: Any) -> Iterator[str]:
    if key in _FREE_KEYS:
        return
    if isinstance(was, dict) and isinstance(now, dict):
        for name in was | now:
            yield from differences(f"{key}.{name}", was.get(name), now.get(name))
    elif was != now:
        yield f"{key} changed from {json.dumps(was)} to {json.dumps(now)}"


def changed_cells(was: pd.DataFrame, now: pd.DataFrame, target: str | None) -> str:
    """Exactly how two versions of a table differ. Rows count from 1."""
    found = []
    if lost := [name for name in was if name not in now]:
        found.append(f"it lost {_count(len(lost), 'column')}, {_some(lost)}")
    if gained := [name for name in now if name not in was]:
        found.append(f"it gained {_count(len(gained), 'column')}, {_some(gained)}")
    shared = [name for name in was if name in now]
    if len(was) != len(now):
        found.append(f"it had {len(was):,} rows, and has {len(now):,}")
    elif shared:
        found += _changed_values(was[shared], now[shared], target)
    return " and ".join(found) or "its columns have another order or type"


def row_hashes(table: pd.DataFrame) -> pd.Series:
    """Equal for rows with equal values, however their columns are typed."""
    numbers = {name: float for name in table if pd.api.types.is_numeric_dtype(table[name])}
    return pd.util.hash_pandas_object(table.astype(numbers), index=False)


def _changed_values(was: pd.DataFrame, now: pd.DataFrame, target: str | None) -> list[str]:
    differs = pd.DataFrame({name: row_hashes(was[[name]]) != row_hashes(now[[name]]) for name in was})
    if differs.any(axis=None) and np.array_equal(np.sort(row_hashes(was)), np.sort(row_hashes(now))):
        return ["its rows have another order"]
    found = []
    if target in differs and (labels := differs.pop(target)).any():
        found.append(f"{_count(labels.sum(), 'label')}, in {_rows(labels)}")
    if cells := int(differs.to_numpy().sum()):
        columns = _some(list(differs.columns[differs.any()]))
        found.append(f"{_count(cells, 'value')} of {columns}, in {_rows(differs.any(axis='columns'))}")
    return found


def _rows(is_changed: pd.Series) -> str:
    numbers = [str(row + 1) for row in np.flatnonzero(is_changed)]
    return f"{'rows' if numbers[1:] else 'row'} {_some(numbers)}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
