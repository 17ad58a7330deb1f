"""From an array or a DataFrame to one matrix of numbers and category codes, and from labels to class codes."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d

from paratope.algorithms.shared.fixed_frame import converted_once
from paratope.errors import InputError
from paratope.values import CellError, Notation, arrow_column, as_numbers, convert
from paratope.values.categories import commonest, respell
from paratope.values.conversion import Kind, time_kind
from paratope.values.times import from_numbers

UNSEEN = -1.0
"""The code of a category that the training rows did not have."""

_NUMBER_KINDS = "biuf"
_NUMBER_OBJECTS = {"boolean", "integer", "floating", "mixed-integer-float", "decimal"}


@dataclass
class Columns:
    """The columns of a training table.

    Its values are a float64 matrix with a column for each: a number as it is, a date or a duration in seconds, text as
    its index in the column's categories (or `UNSEEN`), and NaN for what is missing. The matrix may be the caller's own
    array: never write to it.
    """

    names: list[str]
    """x0, x1, … when the table had none."""
    named: bool
    categories: list[list[str] | None]
    """For each text column, those of the training rows, most frequent first; None for any other column."""
    times: dict[str, Kind] = field(default_factory=dict)
    """`dates` or `durations`, for each column that holds them."""

    @classmethod
    def learn(cls, X: Any, most_categories: int | None = None) -> tuple[Self, NDArray[np.float64]]:
        """The columns of `X` and its values. Past `most_categories`, a column's rarest count as unseen."""
        return converted_once(X, most_categories, lambda: cls._learn(X, most_categories))

    @classmethod
    def _learn(cls, X: Any, most_categories: int | None) -> tuple[Self, NDArray[np.float64]]:
        table = _as_table(X)
        given = _names(table)
        names = given or [f"x{i}" for i in range(table.shape[1])]
        _refuse_repeats(names)
        if _is_numeric(table):
            columns = cls(names, bool(given), [None] * len(names))
            return columns, columns._finite(_numbers(table))

        columns = cls(names, bool(given), [])
        values = np.empty(table.shape, order="F")
        for i, cells in enumerate(_cells_by_column(table)):
            kind = _kind_of(cells, names[i])
            if kind == "text":
                codes, labels = _factorize(cells)
                kept = commonest(labels, _counts(codes, labels).tolist(), most_categories)
                columns.categories.append(kept)
                values[:, i] = _recode(codes, labels, kept)
                continue
            if kind != "numbers":
                columns.times[names[i]] = kind
            columns.categories.append(None)
            values[:, i] = columns._quantities(cells, names[i])
        return columns, columns._finite(values)

    def read(self, X: Any) -> NDArray[np.float64]:
        """The values of another table. Columns are matched by name when both have names, else by position."""
        return converted_once(X, self, lambda: self._read(X))

    def _read(self, X: Any) -> NDArray[np.float64]:
        table = self._aligned(_as_table(X))
        if all(kept is None for kept in self.categories) and not self.times and _is_numeric(table):
            return self._finite(_numbers(table))
        values = np.empty(table.shape, order="F")
        for i, (cells, kept) in enumerate(zip(_cells_by_column(table), self.categories, strict=True)):
            values[:, i] = self._quantities(cells, self.names[i]) if kept is None else _recode(*_factorize(cells), kept)
        return self._finite(values)

    def in_own_units(self, name: str, values: NDArray[np.floating]) -> NDArray[Any]:
        """Values of a column that is not text, as the user knows them: numbers, dates or durations."""
        return from_numbers(values, self.times.get(name, "numbers"))

    def describe_on(self, estimator: Any) -> None:
        """Set the attributes by which scikit-learn knows an estimator's input."""
        estimator.n_features_in_ = len(self.names)
        vars(estimator).pop("feature_names_in_", None)
        if self.named:
            estimator.feature_names_in_ = np.array(self.names, dtype=object)

    def _aligned(self, table: Any) -> Any:
        if self.named and (given := _names(table)) and given != self.names:
            if absent := sorted(set(self.names).difference(given)):
                raise InputError(f"The data lacks columns that the model needs: {', '.join(map(repr, absent[:10]))}.")
            table = table[self.names]
            _refuse_repeats(table.columns.tolist())
        if table.shape[1] != len(self.names):
            raise InputError(
                f"X has {table.shape[1]} features, but it is expecting {len(self.names)} features as input."
            )
        return table

    def _quantities(self, cells: Any, name: str) -> NDArray[np.float64]:
        kind = self.times.get(name, "numbers")
        if kind == "numbers" and cells.dtype.kind in _NUMBER_KINDS:
            return cells.to_numpy(np.float64, na_value=np.nan)
        try:
            return as_numbers(convert(arrow_column(pd.Series(cells)), {"type": kind}, Notation()))
        except CellError as error:
            raise InputError(f"Column {name!r} should hold {kind}: {error}") from None

    def _finite(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if (infinite := np.isinf(values)).any():
            name = self.names[infinite.any(axis=0).argmax()]
            raise InputError(f"Column {name!r} holds infinity. Replace it with a number or leave it empty.")
        return values


def learn_classes(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The sorted classes, and each row's index among them."""
    if y is None:
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    labels = np.asarray(y)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if len(labels) != n_rows:
        raise InputError(f"There are {n_rows} rows but {len(labels)} labels.")
    codes, found = pd.factorize(labels)
    if codes.min() < 0:
        raise InputError("Some labels are missing (y contains NaN). Leave those rows out.")
    if found.dtype == object and not all(isinstance(label, str) for label in found):
        if any(isinstance(label, str) for label in found):
            raise InputError("The labels mix text and numbers. Use one or the other.")
        found = np.array(found.tolist())
    if found.dtype.kind == "f" and (np.isinf(found).any() or (found != found.round()).any()):
        raise InputError("Unknown label type: the target is continuous, and a classifier needs classes.")
    order = found.argsort()
    return found[order], order.argsort()[codes]


def _as_table(X: Any) -> Any:
    # scikit-learn's check takes longer than a small fit, so the usual inputs go around it.
    plain = isinstance(X, pd.DataFrame) or (type(X) is np.ndarray and X.dtype.kind in _NUMBER_KINDS)
    if plain and X.ndim == 2 and 0 not in X.shape:
        return X
    try:
        return check_array(X, dtype=object if isinstance(X, list | tuple) else None, ensure_all_finite=False)
    except ValueError as error:
        raise InputError(str(error)) from None


def _names(table: Any) -> list[str] | None:
    names = table.columns.tolist() if isinstance(table, pd.DataFrame) else []
    return [str(name) for name in names] if names and all(isinstance(name, str) for name in names) else None


def _refuse_repeats(names: list[str]) -> None:
    if len(set(names)) < len(names):
        raise InputError(f"Several columns are named {Counter(names).most_common(1)[0][0]!r}.")


def _is_numeric(table: Any) -> bool:
    dtypes = table.dtypes.tolist() if isinstance(table, pd.DataFrame) else [table.dtype]
    return all(dtype.kind in _NUMBER_KINDS for dtype in dtypes)


def _numbers(table: Any) -> NDArray[np.float64]:
    return table.to_numpy(np.float64) if isinstance(table, pd.DataFrame) else np.asarray(table, np.float64)


def _cells_by_column(table: Any) -> list[Any]:
    return [column.array for _, column in (table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)).items()]


def _kind_of(cells: Any, name: str) -> Kind:
    if cells.dtype.kind == "c":
        raise InputError(f"Column {name!r} is of type {cells.dtype}. Turn it into real numbers or text, or drop it.")
    if isinstance(cells, pd.Categorical):
        return "text"
    if cells.dtype.kind in _NUMBER_KINDS or pd.api.types.infer_dtype(pd.Series(cells)) in _NUMBER_OBJECTS:
        return "numbers"
    return time_kind(arrow_column(pd.Series(cells))) or "text"


def _factorize(cells: Any) -> tuple[NDArray[np.integer], list[str]]:
    """Each cell's index (-1 when missing) in a list of labels, which may have repeats and unused entries."""
    if isinstance(cells, pd.Categorical):
        codes, found = cells.codes, cells.categories
    elif cells.dtype == pd.StringDtype(na_value=np.nan) or cells.dtype.kind in _NUMBER_KINDS:
        codes, found = cells.factorize()
    else:  # Objects need not be hashable.
        codes, found = pd.factorize(pd.Series(cells, dtype=object).map(_label, na_action="ignore"))
    return codes, [_label(value) for value in found.tolist()]


def _label(value: Any) -> str:
    # Whole numbers turn into floats whenever their column has a gap, and must stay the same category.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _counts(codes: NDArray[np.integer], labels: list[str]) -> NDArray[np.intp]:
    return np.bincount(codes.astype(np.intp) + 1, minlength=len(labels) + 1)[1:]


def _recode(codes: NDArray[np.integer], labels: list[str], categories: list[str]) -> NDArray[np.float64]:
    index = {label: i for i, label in enumerate(categories)}
    used = np.flatnonzero(_counts(codes, labels))
    values = np.full(len(labels) + 1, np.nan)
    values[used] = [index.get(label, UNSEEN) for label in respell([labels[i] for i in used], categories)]
    return values.take(codes)
