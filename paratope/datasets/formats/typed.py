"""Sources whose columns have types: data frames and Parquet, the store's own files included."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from paratope.datasets import limits
from paratope.datasets.columns import Column
from paratope.datasets.raw import RawTable, column_names
from paratope.errors import InputError

FORMAT = 1
_METADATA_KEY = b"paratope"


def from_frame(frame: pd.DataFrame, source: str) -> RawTable:
    limits.check_shape(source, *frame.shape)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return _raw_table(source, list(frame.columns), [_arrow(column) for _, column in frame.items()])


def _arrow(column: pd.Series) -> pa.ChunkedArray:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    try:
        return pa.chunked_array(pa.table([pa.array(column)], ["cells"])["cells"])
    except (pa.ArrowException, OverflowError):  # numbers and words in one column, or Python objects
        return pa.chunked_array([column.astype("str").to_numpy(object, na_value=None)], pa.string())


def read_parquet(path: Path) -> RawTable:
    """Read a file, or a folder of them with any partition columns."""
    try:
        if path.is_dir():
            folder = pq.ParquetDataset(path)
            limits.check_shape(path.name, sum(part.count_rows() for part in folder.fragments), len(folder.schema))
            table = folder.read()
        else:
            file = pq.ParquetFile(path)
            limits.check_shape(path.name, file.metadata.num_rows, file.metadata.num_columns)
            table = file.read()
    except pa.ArrowException as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from error
    table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    raw = _raw_table(path.name, table.column_names, table.columns)
    if stored := (table.schema.metadata or {}).get(_METADATA_KEY):
        description = json.loads(stored)
        check_format(description["format"], str(path))
        raw.settled, raw.declared_target = True, description["target"]
        raw.declared_text = {name for name, column in raw.columns.items() if pa.types.is_string(column.type)}
    return raw


def _raw_table(source: str, header: list[str], columns: list[pa.ChunkedArray]) -> RawTable:
    if not columns or not len(columns[0]):
        raise InputError(f"{source} has no rows of data.")
    named = dict(zip(column_names(header, source), columns, strict=True))
    categorical = {name for name, column in named.items() if pa.types.is_dictionary(column.type)}
    return RawTable(source, named, declared_text=categorical)


def write_stored(columns: dict[str, Column], target: str | None, path: Path) -> None:
    arrays = {name: pa.array(column, from_pandas=True) for name, column in columns.items()}
    text = [name for name, column in columns.items() if isinstance(column, pd.Categorical)]
    arrays |= {name: arrays[name].cast(pa.string()) for name in text}
    table = pa.table(arrays, metadata={_METADATA_KEY: json.dumps({"format": FORMAT, "target": target})})
    # Measurements rarely repeat, so that a dictionary of them is wasted work.
    repetitive = [name for name, column in columns.items() if column.dtype != float]
    pq.write_table(table, path, use_dictionary=repetitive, write_statistics=False)


def check_format(version: int, source: str) -> None:
    if version != FORMAT:
        raise InputError(
            f"{source} has data set format {version}, and this Paratope reads format {FORMAT}. Upgrade it."
        )
