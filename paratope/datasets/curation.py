"""Turns a raw table into the one that a study uses, and says what was done to it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from paratope.datasets.columns import Column, narrowed, read_columns
from paratope.datasets.labels import choose_target, read_labels, rows_of_classes, typed_labels
from paratope.datasets.leaks import deciding_groups, why_left_out
from paratope.datasets.raw import RawTable
from paratope.errors import InputError
from paratope.read_options import ReadOptions


@dataclass(frozen=True)
class Curated:
    columns: dict[str, Column]
    """Features and target, in the user's order."""
    target: str | None
    set_aside: dict[str, Column]
    """The columns that were left out unasked, which `keep` brings back."""
    left_out: dict[str, str]
    """The reason for each column that is not in `columns`."""


def curate(raw: RawTable, options: ReadOptions, need_target: bool) -> Curated:
    """Choose the target, the rows and the features. Remarks for the user are added to `raw.notes`."""
    left_out = dict.fromkeys(raw.find_all(options.drop), "it was dropped")
    kept = set(raw.find_all(options.keep))
    names = [name for name in raw.columns if name not in left_out]
    if not names:
        raise InputError(f"Every column of {raw.source} is dropped.")
    target = choose_target(raw, names, options, need_target)
    labels = None if target is None else _drop_unlabelled(raw, read_labels(raw, target, options), target)
    columns = read_columns(raw, (name for name in names if name != target), options)

    # Leaks are judged on all classes: an honest feature may well separate two of them perfectly.
    set_aside = {}
    if not (raw.settled and target == raw.declared_target):
        for name in list(columns):
            if name in kept:
                continue
            if reason := why_left_out(name, columns[name], labels):
                set_aside[name], left_out[name] = columns.pop(name), reason
                raw.notes.append(f"Column {name!r} is left out because {reason}; --keep brings it back.")
            elif deciding_groups(columns[name], labels):
                raw.notes.append(
                    f"Column {name!r} alone decides the label. If it is derived from the label, --drop it."
                )
    if not columns:
        raise InputError(" ".join([f"{raw.source} has no feature columns.", *raw.notes[-3:]]))

    if options.classes:
        if labels is None:
            raise InputError(f"{raw.source} has no target to pick classes from. Name it with --target.")
        rows = rows_of_classes(labels, options, raw.source)
        labels, columns, set_aside = (
            labels[rows].remove_unused_categories(),
            _take(columns, rows),
            _take(set_aside, rows),
        )
    if target is not None and labels is not None:
        columns[target] = typed_labels(labels)
    return Curated({name: columns[name] for name in names if name in columns}, target, set_aside, left_out)


def _drop_unlabelled(raw: RawTable, labels: pd.Categorical, target: str) -> pd.Categorical:
    """Take the rows without a label out of `raw`, and return the labels of the rest."""
    labelled = labels.codes >= 0
    if labelled.all():
        return labels
    if not labelled.any():
        raise InputError(f"{raw.source}: the target {target!r} is empty. Name another column with --target.")
    place, count = raw.place, np.count_nonzero(~labelled)
    raw.notes.append(f"Rows without a label are not used: {count:,} (first: {place(int(labelled.argmin()))}).")
    raw.place = lambda row: place(int(np.flatnonzero(labelled)[row]))
    for name, column in raw.columns.items():
        raw.columns[name] = column.filter(labelled)
    return labels[labelled]


def _take(columns: dict[str, Column], rows: np.ndarray) -> dict[str, Column]:
    return {
        name: column[rows].remove_unused_categories() if isinstance(column, pd.Categorical) else narrowed(column[rows])
        for name, column in columns.items()
    }
