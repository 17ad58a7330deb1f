"""Which rows of a study's table must stay on one side of every split, and what the user is told of them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from paratope.datasets import Dataset, load_stored
from paratope.datasets.raw import match_name
from paratope.datasets.relatives import Keys, find_copies, joined, may_name_subjects, row_keys, subject_column
from paratope.errors import InputError
from paratope.pipelines.tasks.predictions import Codes, Rows
from paratope.pipelines.tasks.table import Table
from paratope.records import DataRecord
from paratope.workspace import Workspace


@dataclass(frozen=True)
class Relatives:
    groups: Codes | None
    keys: Keys
    """For each row, a hash of its subject, or else of its features."""
    copies: int
    test_rows: Rows
    """Those of a test file that have no relative among the training rows."""
    notes: list[str]


def find_subjects(
    dataset: Dataset, used: list[str], kept: list[str], peek: Callable[[list[str]], pd.DataFrame]
) -> str | None:
    """The column that names subjects, among those not `used` otherwise. `peek` reads columns that were dropped."""
    frame = dataset.load().join(dataset.load_set_aside())
    free = [name for name in frame if may_name_subjects(name) and not match_name(name, used) and name != dataset.target]
    if len(dataset.classes) > 2:  # where the task is to tell subjects apart, each must be on both sides
        free = [name for name in free if len(frame[[name, dataset.target]].drop_duplicates()) > len(dataset.classes)]
    if found := subject_column(frame[free], kept):
        return found
    # To drop a column of subjects keeps it from the model. Their rows still belong together.
    dropped = [name for name in dataset.left_out if name not in frame and may_name_subjects(name)]
    return subject_column(peek(dropped)) if dropped else None


def find_relatives(table: Table, subjects: pd.Series | None, *, is_apart: bool) -> Relatives:
    """With `is_apart`, every row stands alone."""
    keys, own_rows = row_keys(table.features), table.own_rows
    test_rows = np.arange(own_rows, len(keys), dtype=np.int32)
    if is_apart:
        return Relatives(None, keys, 0, test_rows, [])

    records = _copied_records(table, keys)
    own_records = pd.Series(records[:own_rows])
    copies = int(own_records[own_records >= 0].duplicated().sum())
    notes = _repeat_notes(copies, int(pd.Series(keys[:own_rows]).duplicated().sum()) - copies)
    ties = [records]
    if subjects is not None:
        ties.append(pd.factorize(subjects)[0])
        keys = np.where(subjects.isna(), keys, row_keys(subjects.to_frame()))
        notes.insert(0, _subject_note(subjects.iloc[:own_rows]))
    groups = joined(*ties)

    is_known = np.isin(groups[test_rows], groups[:own_rows])
    if is_known.any():
        whose = "copies of" if subjects is None else f"copies of, or have the same {subjects.name!r} as,"
        notes.append(f"{is_known.sum():,} rows of the test file are left out: they are {whose} training rows.")
    if is_known.any() and is_known.all():
        raise InputError(f"no row of its test file is new. {notes[-1]} --group none scores them all the same")
    return Relatives(groups if groups.max() + 1 < len(groups) else None, keys, copies, test_rows[~is_known], notes)


def leak_in_splits(workspace: Workspace, record: DataRecord, table: Table) -> str | None:
    """What crosses the splits of a study that was split without looking for relatives."""
    for name, column in [] if record.group else [*table.features.items(), *_set_aside(workspace, record).items()]:
        if subject_column(column.to_frame()) and _crosses(table, pd.factorize(column)[0]):
            return f"rows of one {name!r} are on both sides of its splits"
    if _crosses(table, _copied_records(table, row_keys(table.features))):
        return "copies of a row are on both sides of its splits"
    return None


def _copied_records(table: Table, keys: Keys) -> Codes:
    """A code for each set of copies, and -1 for any other row."""
    return np.where(find_copies(table.features, keys), pd.factorize(keys)[0], -1)


def _subject_note(subjects: pd.Series) -> str:
    return (
        f"Column {subjects.name!r} groups the rows, and is no feature: each of its {subjects.nunique():,} subjects "
        "stays on one side of every split; --group changes that."
    )


def _repeat_notes(copies: int, coincidences: int) -> list[str]:
    notes = []
    if copies:
        notes.append(f"Duplicate rows are copies, and stay on their original's side of every split: {copies:,}.")
    if coincidences:
        notes.append(f"Duplicate rows coincide by chance, and are split like any others: {coincidences:,}.")
    return notes


def _crosses(table: Table, codes: Codes) -> bool:
    for split in table.splits.values():
        scored = codes[np.setdiff1d(split.scored, split.train)]
        if np.isin(scored[scored >= 0], codes[split.train]).any():
            return True
    return False


def _set_aside(workspace: Workspace, record: DataRecord) -> pd.DataFrame:
    """The columns that the data set left out unasked. Their table is known only by what the notes say of them."""
    notes = " ".join(record.notes)
    for path in sorted(workspace.datasets.glob("tables/*.parquet")):
        with suppress(OSError, ValueError):  # another data set's damage is not this one's concern
            file = pq.read_metadata(path)
            is_named = all(f"Column {name!r} is left out" in notes for name in file.schema.names)
            if is_named and file.num_rows == record.rows:
                return load_stored(path)
    return pd.DataFrame()
