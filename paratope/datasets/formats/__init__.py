"""One reader for each file format. Each gives `RawTable`s: one for a data set, and one for each part for a model."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from paratope.datasets.columns import read_columns
from paratope.datasets.formats.arff import is_arff, read_arff
from paratope.datasets.formats.delimited import read_delimited
from paratope.datasets.formats.libsvm import is_libsvm, read_libsvm
from paratope.datasets.formats.text import TextFile
from paratope.datasets.formats.typed import read_parquet
from paratope.datasets.formats.workbook import read_workbook
from paratope.datasets.raw import Expected, RawTable
from paratope.errors import InputError
from paratope.read_options import DEFAULT_OPTIONS, ReadOptions


def read_table(path: Path | str, options: ReadOptions = DEFAULT_OPTIONS) -> pd.DataFrame:
    """Every row of a file, and every column that is not dropped. Text columns are categories."""
    raw = read_file(Path(path), options)
    dropped = raw.find_all(options.drop)
    names = [name for name in raw.columns if name not in dropped]
    raw.refuse_repeats(names)
    return pd.DataFrame(read_columns(raw, names, options))


def read_file(path: Path, options: ReadOptions) -> RawTable:
    (whole,) = read_parts(path, options, None)
    return whole


def read_parts(path: Path, options: ReadOptions, expected: Expected | None) -> Iterator[RawTable]:
    """Read a file by what it holds, whatever its suffix."""
    if min(options.skip_rows or 0, options.skip_footer or 0) < 0:
        raise InputError("--skip-rows and --skip-footer cannot be negative.")
    first_row = 0
    try:
        for part in _parts(path, options, expected):
            part.release_names(options.drop)
            part.first_row, first_row = first_row, first_row + part.rows
            yield part
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    if not first_row:
        raise InputError(f"{path.name} has no rows of data.")


def _parts(path: Path, options: ReadOptions, expected: Expected | None) -> Iterator[RawTable]:
    if path.is_dir():
        return read_parquet(path, expected)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device. Save the table to a file first.")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1" or path.suffix == ".parquet":
        return read_parquet(path, expected)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return read_workbook(path, options, expected)
    text = TextFile.detect(path, options.encoding, compressed=magic.startswith(b"\x1f\x8b"))
    if expected is None:
        text.check_size()
    if is_arff(text):
        return read_arff(text, expected)
    if options.separator is None and is_libsvm(text):
        return read_libsvm(text, expected)
    return read_delimited(text, options, expected)
