"""Writes files so that a reader sees all of one or none of it."""

import gzip
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from paratope.errors import InputError
from paratope.spreadsheet import escape_cell

Append = Callable[[pd.DataFrame], None]


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    with table_writer(path) as append:
        append(frame)


@contextmanager
def table_writer(path: Path | str) -> Iterator[Append]:
    """Write Parquet or tab-separated text if the suffix says so, else CSV. No text can run as a formula."""
    path = Path(path)
    suffixes = [suffix.lower() for suffix in path.suffixes]
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".arff"):
        raise InputError(f"Cannot write {path.suffix} files. End the name in .csv, .tsv or .parquet.")
    is_parquet = path.suffix.lower() in (".parquet", ".pq")
    with atomically(path) as draft, _parquet(draft) if is_parquet else _delimited(draft, suffixes) as append:
        yield append


@contextmanager
def _parquet(path: Path) -> Iterator[Append]:
    writer = None

    def append(frame: pd.DataFrame) -> None:
        nonlocal writer
        table = pa.Table.from_pandas(frame, writer and writer.schema, preserve_index=False)
        writer = writer or closing.enter_context(pq.ParquetWriter(path, table.schema))
        writer.write_table(table)

    with ExitStack() as closing:
        yield append


@contextmanager
def _delimited(path: Path, suffixes: list[str]) -> Iterator[Append]:
    is_first = True

    def append(frame: pd.DataFrame) -> None:
        nonlocal is_first
        safe = frame.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else _escaped(column))
        safe.columns = _escaped(frame.columns.to_series())
        safe.to_csv(file, index=False, header=is_first, sep="\t" if ".tsv" in suffixes else ",")
        is_first = False

    with (gzip.open if ".gz" in suffixes else open)(path, "wt", encoding="utf-8", newline="") as file:
        yield append


def _escaped(column: pd.Series) -> pd.Series:
    return column.astype(object).map(lambda cell: escape_cell(cell) if isinstance(cell, str) else cell)


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once it is written."""
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
