"""Sources whose columns have types: data frames and Parquet, the store's own files included."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from paratope.datasets import limits, raw
from paratope.datasets.raw import Expected, RawTable, column_names
from paratope.errors import InputError
from paratope.values import Column, arrow_column

FORMAT = 2
_METADATA_KEY = b"paratope"


def from_frame(frame: pd.DataFrame, source: str) -> RawTable:
    limits.check_shape(source, *frame.shape)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return _raw_table(source, list(frame.columns), [arrow_column(column) for _, column in frame.items()])


def read_parquet(path: Path, expected: Expected | None) -> Iterator[RawTable]:
    """Read a file, or a folder of them with any partition columns."""
    try:
        tables = _folder_tables(path, expected) if path.is_dir() else _file_tables(path, expected)
        for table, notes in tables:
            if table.num_rows:
                yield _from_arrow(table, path, notes)
    except pa.ArrowException as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from error


def _file_tables(path: Path, expected: Expected | None) -> Iterator[tuple[pa.Table, list[str]]]:
    if expected:
        yield from ((table, []) for table in _in_parts(path))
        return
    file = pq.ParquetFile(path)
    limits.check_shape(path.name, file.metadata.num_rows, file.metadata.num_columns)
    yield file.read(), []


def _folder_tables(path: Path, expected: Expected | None) -> Iterator[tuple[pa.Table, list[str]]]:
    """Every column of any file, in a type that holds the values of all."""
    import pyarrow.dataset

    folder = pq.ParquetDataset(path)
    schemas = [file.physical_schema for file in folder.fragments]
    schema = pa.unify_schemas([folder.schema, *schemas], promote_options="permissive")
    partial = [name for name in schema.names if 0 < sum(name in own.names for own in schemas) < len(schemas)]
    notes = [f"Some files lack column {name!r}, so their rows have gaps in it." for name in partial]
    if expected is None:
        limits.check_shape(path.name, sum(file.count_rows() for file in folder.fragments), len(schema))
        yield pa.concat_tables([file.to_table(schema) for file in folder.fragments] or [schema.empty_table()]), notes
        return
    for file in folder.fragments:
        partition = pyarrow.dataset.get_partition_keys(file.partition_expression)
        for table in _in_parts(file.path):
            for name, value in partition.items():
                if name not in table.column_names:
                    table = table.append_column(name, pa.repeat(value, table.num_rows).dictionary_encode())
            yield pa.concat_tables([schema.empty_table(), table], promote_options="permissive"), notes


def _in_parts(path: Path | str) -> Iterator[pa.Table]:
    # Without a buffer, a whole row group is held.
    file = pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False)
    return map(pa.table, file.iter_batches(max(1, raw.PART_CELLS // max(1, file.metadata.num_columns))))


def _from_arrow(table: pa.Table, path: Path, notes: list[str]) -> RawTable:
    kept = [index for index, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    table = table.select(kept)
    columns = [_plain(table, index) for index in range(table.num_columns)]
    whole = _raw_table(path.name, table.column_names, columns)
    whole.notes = list(notes)
    if _METADATA_KEY in (table.schema.metadata or {}):
        whole.settle(stored_target(table.schema, path))
    return whole


def _plain(table: pa.Table, index: int) -> pa.ChunkedArray:
    """Only pandas knows what its periods and intervals mean."""
    field = table.field(index)
    is_extension = isinstance(field.type, pa.BaseExtensionType) or b"ARROW:extension:name" in (field.metadata or {})
    if not is_extension:
        return table.column(index)
    return arrow_column(table.select([index]).to_pandas().iloc[:, 0])


def _raw_table(source: str, header: list[Any], columns: list[pa.ChunkedArray]) -> RawTable:
    if not columns or not len(columns[0]):
        raise InputError(f"{source} has no rows of data.")
    names, repeats = column_names(header)
    named = dict(zip(names, columns, strict=True))
    categorical = {name for name, column in named.items() if pa.types.is_dictionary(column.type)}
    return RawTable(source, named, repeats=repeats, declared_text=categorical)


def write_stored(columns: dict[str, Column], target: str | None, path: Path) -> None:
    arrays = {name: pa.array(column, from_pandas=True) for name, column in columns.items()}
    text = [name for name, column in columns.items() if isinstance(column, pd.Categorical)]
    arrays |= {name: arrays[name].cast(pa.string()) for name in text}
    table = pa.table(arrays, metadata={_METADATA_KEY: json.dumps({"format": FORMAT, "target": target})})
    # Measurements rarely repeat, so that a dictionary of them is wasted work.
    repetitive = [name for name, column in columns.items() if column.dtype != float]
    pq.write_table(table, path, use_dictionary=repetitive, write_statistics=False)


def stored_target(schema: pa.Schema, path: Path) -> str | None:
    description = json.loads(schema.metadata[_METADATA_KEY])
    check_format(description["format"], str(path))
    return description["target"]


def check_format(version: int, source: str) -> None:
    if version > FORMAT:
        raise InputError(
            f"{source} has data set format {version}, and this Paratope reads format {FORMAT}. Upgrade it."
        )
