"""One reader for each file format. Each gives a `RawTable`."""

import zlib
from collections.abc import Collection
from pathlib import Path

from paratope.datasets.formats.arff import is_arff, read_arff
from paratope.datasets.formats.delimited import read_delimited
from paratope.datasets.formats.text import TextFile
from paratope.datasets.formats.typed import read_parquet
from paratope.datasets.formats.workbook import read_workbook
from paratope.datasets.raw import RawTable
from paratope.errors import InputError
from paratope.read_options import ReadOptions


def read_file(path: Path, options: ReadOptions, expected: Collection[str] = ()) -> RawTable:
    """Read a file by what it holds, whatever its suffix. A row with `expected` column names is known as the header."""
    try:
        if path.is_dir():
            return read_parquet(path)
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save the table to a file first.")
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"PAR1" or path.suffix == ".parquet":
            return read_parquet(path)
        if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            return read_workbook(path, options, expected)
        text = TextFile.detect(path, options.encoding, compressed=magic.startswith(b"\x1f\x8b"))
        return read_arff(text) if is_arff(text) else read_delimited(text, options, expected)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
