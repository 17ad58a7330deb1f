"""Finds the columns that would inflate a score: those that identify rows or give the label away.

A strong feature is no leak. Each rule asks for something that measurements do not do.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from paratope.datasets.raw import numbered
from paratope.values import Column, type_of
from paratope.values.cells import Cells

_ID_WORD = re.compile(r"(^|[\W_])(?i:id|uuid|identifier)($|[\W_])|[a-z](Id|ID)$")
_ROW_NAME = re.compile(
    r"(?i)(row|record|sample|case|patient|subject|specimen|participant|instance|serial|obs|unnamed)?[\W_]*"
    r"(code)?[\W_]*(id|no|nr|num|number|index|idx|0)?\.?"
)
_PERSON = re.compile(r"(?i)(full|first|last|patient)?[\W_]*name|key|mrn|barcode|accession")
_MANY = 20  # values or rows; with fewer, the patterns below also arise by chance
_HEAD = 2_000  # rows that are enough to clear most columns


IDENTIFIES_ROWS = "it identifies rows"


def names_rows(name: str) -> bool:
    """Whether a column's name says that it tells rows or subjects apart."""
    return bool(_ID_WORD.search(name) or _ROW_NAME.fullmatch(name) or _PERSON.fullmatch(name))


def hardly_repeats(column: pa.ChunkedArray) -> bool:
    """Whether a column that has not been read holds codes or whole numbers that tell its rows apart."""
    if pa.types.is_nested(column.type) or pa.types.is_floating(column.type) or pa.types.is_temporal(column.type):
        return False
    cells = Cells.of(column[:_HEAD])
    is_code = cells.matching(r"^[^\s.,:]{1,40}$|^\S+\.[a-zA-Z]\w+$")
    return len(is_code) > max(4, 0.95 * len(cells.codes)) and bool(is_code.all())


def why_left_out(name: str, column: Column, labels: pd.Categorical | None) -> str | None:
    """The reason not to train on a column, or None."""
    is_text = isinstance(column, pd.Categorical)
    values, classes = _present(column, labels)
    if not len(values):
        return "it is empty"
    if type_of(column) in ("numbers", "text") and _identifies_rows(name, values, classes, is_text):
        return IDENTIFIES_ROWS
    # The label under other names, or the names of groups (patients, recordings) that each have one label.
    groups = deciding_groups(column, labels)
    if groups and classes is not None and (groups == _distinct(classes) or groups >= _MANY or _ID_WORD.search(name)):
        return "it gives the label away"
    return None


def deciding_groups(column: Column, labels: pd.Categorical | None) -> int:
    """The number of a column's values if they repeat and each goes with one label only, else 0."""
    head, head_classes = _present(column[:_HEAD], None if labels is None else labels[:_HEAD])
    if head_classes is None or (_distinct(head) > len(head) / 2) or not _determines(head, head_classes):
        return 0
    values, classes = _present(column, labels)
    if classes is None or len(values) < max(1.5 * _MANY, len(column) / 2) or not _determines(values, classes):
        return 0
    groups, class_count = _distinct(values), _distinct(classes)
    is_measurement = not isinstance(column, pd.Categorical) and groups >= _MANY and groups > class_count
    return groups if class_count > 1 and not is_measurement else 0


def _present(column: Column, labels: pd.Categorical | None) -> tuple[np.ndarray, np.ndarray | None]:
    """The values and class codes of the rows that have a value."""
    absent = pd.isna(column)
    rows = ~absent if absent.any() else slice(None)
    values = column.codes if isinstance(column, pd.Categorical) else column
    return values[rows], None if labels is None else labels.codes[rows]


def _identifies_rows(name: str, values: np.ndarray, classes: np.ndarray | None, is_text: bool) -> bool:
    rows = len(values)
    if rows < 5 or (values[:_HEAD] % 1).any():
        return False
    if _ID_WORD.search(name):
        return _distinct(values) > min(_MANY, rows / 2)
    if is_text:
        return _distinct(values) > min(max(_MANY, rows / 2), max(7, 0.9 * rows))
    if _distinct(values[:_HEAD]) < 0.9 * min(rows, _HEAD):
        return False
    if _ROW_NAME.fullmatch(name) or (name == numbered(1) and rows >= _MANY and values.min() >= 10_000):
        return True
    steps = np.diff(values)
    if rows < _MANY:
        return values[0] in (0, 1) and bool((steps == 1).all())
    if float(values.max()) - float(values.min()) < 1.25 * rows and _distinct(values) >= 0.95 * rows:
        return True  # a counter, perhaps shuffled
    # Serial numbers with gaps, in a file that is sorted by class.
    return classes is not None and bool((steps > 0).all()) and 0 < int(np.count_nonzero(np.diff(classes))) <= rows / 10


def _determines(values: np.ndarray, classes: np.ndarray) -> bool:
    groups, distinct = pd.factorize(values)
    class_of_group = np.empty(len(distinct), classes.dtype)
    class_of_group[groups] = classes
    return bool((class_of_group[groups] == classes).all())


def _distinct(values: np.ndarray) -> int:
    return len(pd.unique(values))
