"""Writes files so that a reader sees all of one or none of it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from paratope.errors import InputError
from paratope.spreadsheet import escape_cell


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    """Write Parquet or tab-separated text if the suffix says so, else CSV. No text can run as a formula."""
    path = Path(path)
    suffixes = [suffix.lower() for suffix in path.suffixes]
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".arff"):
        raise InputError(f"Cannot write {path.suffix} files. End the name in .csv, .tsv or .parquet.")
    with atomically(path) as draft:
        if path.suffix.lower() in (".parquet", ".pq"):
            frame.to_parquet(draft, index=False)
            return
        safe = frame.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(_escaped))
        safe.rename(columns=_escaped).to_csv(
            draft,
            index=False,
            sep="\t" if ".tsv" in suffixes else ",",
            compression="gzip" if ".gz" in suffixes else None,
        )


def _escaped(cell: object) -> object:
    return escape_cell(cell) if isinstance(cell, str) else cell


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
