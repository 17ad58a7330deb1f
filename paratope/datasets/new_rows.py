"""Reads new rows, from a file or a frame, exactly as the training rows were read."""

import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from paratope.datasets.formats import read_parts
from paratope.datasets.formats.typed import from_frame
from paratope.datasets.leaks import hardly_repeats, names_rows
from paratope.datasets.matching import match_columns, target_of
from paratope.datasets.raw import Expected, RawTable, numbered
from paratope.datasets.schema import Feature, Schema, names_of
from paratope.datasets.surprises import Surprises
from paratope.read_options import DEFAULT_OPTIONS, ReadOptions
from paratope.spreadsheet import unescape_cell
from paratope.values import TEXT, Column, ColumnType, Notation, convert
from paratope.values.cells import Cells
from paratope.values.times import possible_orders

_LOST_BY_PANDAS = {"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A", "<NA>"}


@dataclass(frozen=True)
class NewRows:
    """Some of a file's rows."""

    features: pd.DataFrame
    """In the model's order."""
    labels: pd.Categorical | None
    """As text in the training spelling, if the file has them."""
    identifiers: pd.DataFrame
    """As they are written, with the columns that `keep` names."""
    notes: list[str]
    """What to tell the user of all rows so far."""


def read_for_model(path: Path | str, schema: Schema, options: ReadOptions = DEFAULT_OPTIONS) -> Iterator[NewRows]:
    """Every row of a file, in parts of a size that does not depend on the file's."""
    reader, carried = None, []
    for raw in read_parts(Path(path), options, expected_by(schema, options)):
        if reader is None:
            reader = Reader(raw, schema, options)
            carried = reader.identifiers(raw)
        identifiers = pd.DataFrame({name: _as_written(raw, name) for name in carried}, index=range(raw.rows))
        yield NewRows(pd.DataFrame(reader.features(raw)), reader.labels(raw), identifiers, reader.notes(raw))


def conform(frame: Any, schema: Schema) -> pd.DataFrame:
    """A frame's or an array's rows as the model's features. What the model has not seen is told by a warning."""
    frame = pd.DataFrame(frame)
    raw = from_frame(frame, "The input")
    if list(frame.columns) == list(range(frame.shape[1])) and not set(names_of(schema)) <= set(raw.columns):
        raw.columns = {numbered(number): column for number, column in enumerate(raw.columns.values(), 1)}
        raw.has_header = False
    reader = Reader(raw, schema, ReadOptions(header=raw.has_header))
    features = reader.features(raw)
    for feature in schema["columns"]:
        features[feature["name"]] = _with_lost_category(features[feature["name"]], feature)
    if notes := reader.notes(raw):
        warnings.warn(" ".join(notes[:10]), stacklevel=3)
    return pd.DataFrame(features, index=frame.index)


def expected_by(schema: Schema, options: ReadOptions) -> Expected:
    numbers = {feature["name"] for feature in schema["columns"] if feature["type"] == "numbers"}
    return Expected(names_of(schema), set() if options.keep else numbers)


class Reader:
    """Converts the parts of one table. The first part settles which column is which."""

    def __init__(self, first: RawTable, schema: Schema, options: ReadOptions, optional: Collection[str] = ()) -> None:
        self._found = match_columns(first, schema, options, optional)
        self._schema = schema.copy()
        self._schema["columns"] = [feature for feature in schema["columns"] if feature["name"] in self._found]
        self._options = options
        self._date_order: str | None = options.date_order
        self._surprises = Surprises(self._schema)

    def features(self, raw: RawTable) -> dict[str, Column]:
        self._date_order = self._date_order or self._likeliest_date_order(raw)
        features = {
            feature["name"]: self._convert(raw, feature["name"], feature) for feature in self._schema["columns"]
        }
        self._surprises.count(features, raw.rows)
        return features

    def labels(self, raw: RawTable) -> pd.Categorical | None:
        target = target_of(self._schema)
        if target not in self._found:
            return None
        learned = ColumnType(type="text", categories=self._schema.get("classes", []))
        return pd.Categorical(self._convert(raw, target, learned))

    def identifiers(self, raw: RawTable) -> list[str]:
        """The columns that tell the rows apart, by what training showed or by their looks, and those to `keep`."""
        known = [self._found[name] for name in self._schema.get("identifiers", []) if name in self._found]
        chosen = {*known, *raw.find_all(self._options.keep)}
        spoken_for = {*self._found.values(), *raw.find_all(self._options.drop)}
        return [name for name in raw.columns if name in chosen or (name not in spoken_for and _identifies(raw, name))]

    def notes(self, raw: RawTable) -> list[str]:
        return [*raw.notes, *self._surprises.notes()]

    def _convert(self, raw: RawTable, name: str, learned: ColumnType) -> Column:
        column = self._found[name]
        notation = Notation(
            missing=(*self._options.missing, *self._schema.get("missing", [])),
            decimal=raw.column_decimals.get(column, self._options.decimal),
            usual_decimal=raw.decimal or self._schema.get("decimal") or raw.assumed_decimal,
            date_order=self._date_order,
            escaped=raw.escaped,
        )
        with raw.locating(column):
            return convert(raw.columns[column], learned, notation)

    def _likeliest_date_order(self, raw: RawTable) -> str | None:
        """That which a column shows, else the declared one, else the training table's. It holds for all later parts."""
        shown = []
        dated = [feature["name"] for feature in self._schema["columns"] if feature["type"] == "dates"]
        for column in (self._found[name] for name in dated):
            with raw.locating(column):
                shown.append(possible_orders(Cells.of(raw.columns[column])))
        if evident := [orders[0] for orders in shown if len(orders) == 1]:
            return evident[0]
        return (raw.date_order or self._schema.get("date_order")) if any(shown) else None


def _identifies(raw: RawTable, name: str) -> bool:
    return names_rows(name) or hardly_repeats(raw.columns[name])


def _as_written(raw: RawTable, name: str) -> pd.Series:
    column = raw.columns[name]
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    cells = column.to_pandas(types_mapper=pd.ArrowDtype)
    if not raw.escaped:
        return cells
    text = cells.astype(TEXT).str.strip()
    return text.map(unescape_cell, na_action="ignore") if text.str.startswith("'").any() else text


def _with_lost_category(column: Column, feature: Feature) -> Column:
    """`pandas.read_csv` turns a category such as None into a gap, which a column that had none can only mean."""
    lost = _LOST_BY_PANDAS.intersection(feature.get("categories", ()))
    if len(lost) != 1 or not feature["complete"]:
        return column
    return pd.Categorical(pd.Series(column, dtype=TEXT).fillna(*lost))
