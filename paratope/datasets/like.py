"""Turns a file of test rows into a table like the training table."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from paratope.datasets import limits
from paratope.datasets.curation import Curated
from paratope.datasets.dataset import Dataset
from paratope.datasets.formats import read_parts
from paratope.datasets.new_rows import Reader, expected_by
from paratope.datasets.raw import RawTable
from paratope.datasets.schema import schema_of
from paratope.errors import InputError
from paratope.read_options import ReadOptions
from paratope.values import TEXT, Column


def curate_like(source: Path | RawTable, dataset: Dataset, options: ReadOptions, optional: Collection[str]) -> Curated:
    """`options` are the training table's. Its notation comes with the data set, and its header is found by name."""
    schema = schema_of(dataset.load()[dataset.features], dataset.reading, most_categories=None)
    own = ReadOptions(
        encoding=options.encoding,
        separator=options.separator,
        header=options.header,
        skip_footer=options.skip_footer,
        sheet=options.sheet,
    )
    parts = [source] if isinstance(source, RawTable) else read_parts(source, own, expected_by(schema, own))
    reader, read, notes = None, [], []
    for raw in parts:
        reader = reader or Reader(raw, schema, own, optional)
        limits.check_shape(raw.source, raw.first_row + raw.rows, len(dataset.features))
        read.append(reader.features(raw) | _labels(reader, raw, dataset, bool(options.classes)))
        notes = reader.notes(raw)
    columns = {name: _joined([part[name] for part in read]) for name in read[0]}
    return Curated(columns, dataset.target, {}, {}, dataset.reading, notes)


def _labels(reader: Reader, raw: RawTable, dataset: Dataset, known_only: bool) -> dict[str, Column]:
    if dataset.target is None:
        return {}
    if (labels := reader.labels(raw)) is None:
        raise InputError(f"{raw.source} lacks the target, {dataset.target!r}, so it cannot test a model.")
    others = labels.categories.difference(dataset.reading["classes"]) if known_only else []
    return {dataset.target: labels.remove_categories(others)}


def _joined(parts: list[Column]) -> Column:
    if isinstance(parts[0], pd.Categorical):
        return pd.Categorical(pd.concat([pd.Series(part, dtype=TEXT) for part in parts]))
    return pd.concat(map(pd.Series, parts)).to_numpy()
