"""Turns a raw table into the one that a study uses, and says what was done to it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from paratope.datasets.columns import WAYS_OUT, first_damaged_number, read_columns
from paratope.datasets.labels import choose_target, read_labels, rows_of_classes, typed_labels
from paratope.datasets.leaks import IDENTIFIES_ROWS, deciding_groups, names_rows, why_left_out
from paratope.datasets.raw import RawTable
from paratope.datasets.schema import Reading
from paratope.errors import InputError
from paratope.read_options import ReadOptions
from paratope.values import Column, type_of
from paratope.values.numbers import narrowed


@dataclass(frozen=True)
class Curated:
    columns: dict[str, Column]
    """Features and target, in the user's order."""
    target: str | None
    set_aside: dict[str, Column]
    """The columns that were left out unasked, which `keep` brings back."""
    left_out: dict[str, str]
    """The reason for each column that is not in `columns`."""
    reading: Reading
    notes: list[str]


def curate(raw: RawTable, options: ReadOptions, need_target: bool) -> Curated:
    """Choose the target, the rows and the features."""
    kept = set(raw.find_all(options.keep))
    left_out = {name: reason for name, reason in _unwanted(raw, options).items() if name not in kept}
    names = [name for name in raw.columns if name not in left_out]
    if not names:
        raise InputError(f"Every column of {raw.source} is dropped.")
    target = choose_target(raw, names, options, need_target)
    labels = None if target is None else _drop_unlabelled(raw, read_labels(raw, target, options), target)
    columns = read_columns(raw, (name for name in names if name != target), options)

    # Leaks are judged on all classes: an honest feature may well separate two of them perfectly.
    is_judged = not (raw.settled and target == raw.declared_target)
    leaks = _find_leaks(raw, columns.keys() - kept, columns, labels, options) if is_judged else {}
    set_aside = {name: columns.pop(name) for name in leaks}
    raw.refuse_repeats([*columns, *([target] if target else [])])
    if not columns:
        raise InputError(" ".join([f"{raw.source} has no feature columns.", *raw.notes[-3:]]))

    if options.classes:
        if labels is None:
            raise InputError(f"{raw.source} has no target to pick classes from. Name it with --target.")
        rows = rows_of_classes(labels, options, raw.source)
        labels = labels[rows].remove_unused_categories()
        columns, set_aside = _take(columns, rows), _take(set_aside, rows)
    if target is not None and labels is not None:
        columns[target] = typed_labels(labels)
    reading = _reading(raw, options, target, labels, leaks)
    in_order = {name: columns[name] for name in names if name in columns}
    return Curated(in_order, target, set_aside, left_out | leaks, reading, raw.notes)


def _unwanted(raw: RawTable, options: ReadOptions) -> dict[str, str]:
    """The reason for each column that the file or the user leaves out."""
    target = None if options.target is None else raw.find(options.target)
    unused = [name for name in raw.columns if name in raw.declared_unused and name != target]
    dropped = dict.fromkeys(raw.find_all(options.drop), "it was dropped")
    return dict.fromkeys(unused, "the file does not declare it an input") | dropped


def _reading(
    raw: RawTable, options: ReadOptions, target: str | None, labels: pd.Categorical | None, leaks: dict[str, str]
) -> Reading:
    reading = Reading(
        missing=[str(value) for value in options.missing],
        identifiers=[name for name in raw.columns if leaks.get(name) == IDENTIFIES_ROWS],
        layout=list(raw.columns),
    )
    if decimal := options.decimal or raw.decimal:
        reading["decimal"] = decimal
    if date_order := options.date_order or raw.date_order:
        reading["date_order"] = date_order
    if target is not None and labels is not None:
        reading["target"], reading["classes"] = target, list(labels.categories)
    return reading


def _find_leaks(
    raw: RawTable, judged: set[str], columns: dict[str, Column], labels: pd.Categorical | None, options: ReadOptions
) -> dict[str, str]:
    """The reason for each of the judged columns that must not be a feature."""
    leaks, text = {}, {*raw.declared_text, *raw.find_all(options.text)}
    for name, column in columns.items():
        if name not in judged:
            continue
        reason = why_left_out(name, column, labels)
        if reason == IDENTIFIES_ROWS and name not in text:
            _refuse_damaged_numbers(raw, name, column)
        if reason:
            leaks[name] = reason
            raw.notes.append(f"Column {name!r} is left out because {reason}; --keep brings it back.")
        elif deciding_groups(column, labels):
            raw.notes.append(f"Column {name!r} alone decides the label. If it is derived from the label, --drop it.")
    return leaks


def _refuse_damaged_numbers(raw: RawTable, name: str, column: Column) -> None:
    """Measurements that were read as text hardly repeat either, but they are no identifiers."""
    if not isinstance(column, pd.Categorical) or names_rows(name):
        return
    if (row := first_damaged_number(column)) is not None:
        raise InputError(f"{raw.locate(row, name)}: {column[row][:60]!r} is not a number. {WAYS_OUT}")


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
    return {name: _simplest(column[rows]) for name, column in columns.items()}


def _simplest(column: Column) -> Column:
    if isinstance(column, pd.Categorical):
        return column.remove_unused_categories()
    return narrowed(column) if type_of(column) == "numbers" else column
