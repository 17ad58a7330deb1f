"""Reads tables that are not stored: plain ones, and those that must match the features of a model."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paratope.datasets.columns import Column, read_column, read_columns
from paratope.datasets.formats import read_file
from paratope.datasets.formats.typed import from_frame
from paratope.datasets.notation import meaning
from paratope.datasets.raw import RawTable, match_name, numbered
from paratope.errors import InputError
from paratope.read_options import DEFAULT_OPTIONS, ReadOptions

Schema = dict[str, Any]

_LOST_BY_PANDAS = {"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A", "<NA>"}


def read_table(path: Path | str, options: ReadOptions = DEFAULT_OPTIONS) -> pd.DataFrame:
    """Every row of a file, and every column that is not dropped. Text columns are categories."""
    raw = read_file(Path(path), options)
    dropped = raw.find_all(options.drop)
    return pd.DataFrame(read_columns(raw, (name for name in raw.columns if name not in dropped), options))


def schema_of(features: pd.DataFrame, missing: Iterable[str] = ()) -> Schema:
    """What a model must remember of its features, as JSON values. `missing` is `Dataset.missing_values`."""
    columns: list[dict[str, Any]] = []
    for name, column in features.items():
        if pd.api.types.is_numeric_dtype(column):
            columns.append({"name": name, "type": "numbers"})
        else:
            categories = sorted(map(str, column.dropna().unique()))
            columns.append({"name": name, "type": "text", "categories": categories, "complete": not column.hasnans})
    return {"columns": columns, "missing": list(missing)}


def read_for_model(path: Path | str, schema: Schema, options: ReadOptions = DEFAULT_OPTIONS) -> pd.DataFrame:
    """A file's rows as the model's features, in the model's order."""
    raw = read_file(Path(path), options, _names(schema))
    return pd.DataFrame(_features(raw, schema, options))


def conform(frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Like `read_for_model`, for a frame. It undoes what `pandas.read_csv` does to text such as true, 01 and None."""
    frame = pd.DataFrame(frame)
    raw = from_frame(frame, "The input")
    if list(frame.columns) == list(range(frame.shape[1])) and not set(_names(schema)) <= set(raw.columns):
        raw.columns = {numbered(number): column for number, column in enumerate(raw.columns.values(), 1)}
        raw.has_header = False
    features = _features(raw, schema, ReadOptions(header=raw.has_header))
    for entry in schema["columns"]:
        lost = _LOST_BY_PANDAS.intersection(entry.get("categories", ()))
        if len(lost) == 1 and entry["complete"]:
            features[entry["name"]] = pd.Categorical(pd.Series(features[entry["name"]], dtype="str").fillna(*lost))
    return pd.DataFrame(features, index=frame.index)


def _names(schema: Schema) -> list[str]:
    return [entry["name"] for entry in schema["columns"]]


def _features(raw: RawTable, schema: Schema, options: ReadOptions) -> dict[str, Column]:
    options = replace(options, missing=(*options.missing, *schema["missing"]))
    features = {}
    for entry, name in zip(schema["columns"], _matching_columns(raw, _names(schema), options), strict=True):
        column = read_column(raw, name, raw.columns[name], entry["type"], options)
        features[entry["name"]] = (
            _respelled(column, entry["categories"]) if isinstance(column, pd.Categorical) else column
        )
    return features


def _matching_columns(raw: RawTable, wanted: list[str], options: ReadOptions) -> list[str]:
    """The table's column for each feature."""
    dropped = raw.find_all(options.drop)
    available = dict.fromkeys(name for name in raw.columns if name not in dropped)
    by_position = options.header is False or all(name.startswith(numbered("")) for name in wanted)
    if not raw.has_header and by_position and len(available) == len(wanted):
        return list(available)
    found = {name: match_name(name, available) for name in wanted}
    if absent := [name for name in wanted if found[name] is None]:
        listed = ", ".join(map(repr, absent[:10])) + (f" and {len(absent) - 10} more" if len(absent) > 10 else "")
        hint = "" if raw.has_header else f" It has {len(available)} columns and no row of names."
        raise InputError(
            f"{raw.source} lacks {'columns' if absent[1:] else 'a column'} that the model needs: {listed}.{hint}"
        )
    return [name for name in found.values() if name is not None]


def _respelled(column: pd.Categorical, categories: list[str]) -> pd.Categorical:
    """Spell values as the training data did, where that differs only in case or in how a number is written."""
    known = {meaning(category): category for category in categories}
    exact = set(categories)
    spellings = {value: value if value in exact else known.get(meaning(value), value) for value in column.categories}
    return pd.Categorical(pd.Series(column).map(spellings).astype("str"))
