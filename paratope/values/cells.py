"""A column as its distinct spellings and a code for each row, so that each spelling is interpreted only once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from paratope.errors import InputError
from paratope.spreadsheet import unescape_cell

Column: TypeAlias = np.ndarray | pd.Categorical
"""Numbers, dates or durations; or categories of text."""
TEXT = pd.StringDtype(na_value=np.nan)
"""What pandas 3 calls "str". By that name, pandas 2 would turn a missing cell into the text "nan"."""


class CellError(InputError):
    """A cell cannot be read. The caller knows the column, and where the user finds the row."""

    def __init__(self, problem: str, row: int = 0) -> None:
        super().__init__(problem)
        self.row = row


@dataclass(frozen=True)
class Cells:
    spellings: pa.Array
    """Trimmed text, empty for a null. Each is used by some row."""
    codes: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Self:
        try:
            encoded = (column if pa.types.is_dictionary(column.type) else column.dictionary_encode()).combine_chunks()
            spellings = pa.concat_arrays([_as_text(encoded.dictionary), pa.array([""])])
        except pa.ArrowException:
            raise CellError(f"it holds {column.type}, not numbers or text. Leave the column out with --drop.") from None
        codes = encoded.indices.cast(pa.int32()).fill_null(len(spellings) - 1).to_numpy()
        counts = np.bincount(codes, minlength=len(spellings))
        used = counts > 0
        return cls(spellings.filter(used), codes if used[:-1].all() else (used.cumsum() - 1)[codes], counts[used])

    def among(self, words: Iterable[str]) -> np.ndarray:
        """Which spellings are one of the words, in any letter case."""
        wanted = pa.array([word.lower() for word in words], pa.string())
        return pc.is_in(pc.utf8_lower(self.spellings), wanted).to_numpy(zero_copy_only=False)

    def matching(self, pattern: str) -> np.ndarray:
        """Which spellings hold the regular expression."""
        return pc.match_substring_regex(self.spellings, pattern).to_numpy(zero_copy_only=False)

    def rows(self, chosen: np.ndarray) -> int:
        """How many rows have one of the chosen spellings."""
        return int(self.counts[chosen].sum())

    def texts(self, escaped: bool) -> list[str]:
        """The spellings with composed accents and, if `escaped`, without the apostrophe that disarms a formula."""
        composed = [normalize("NFC", text) for text in self.spellings.to_pylist()]
        return list(map(unescape_cell, composed)) if escaped else composed

    def refuse(self, chosen: np.ndarray, problem: str) -> None:
        """Stop at the first row that has one of the chosen spellings, if any has."""
        if chosen.any():
            row, text = self.first(chosen)
            raise CellError(f"{text[:60]!r} {problem}", row)

    def first(self, chosen: np.ndarray) -> tuple[int, str]:
        """The first row that has one of the chosen spellings, and its text."""
        row = int(chosen[self.codes].argmax())
        return row, self.spellings[self.codes[row]].as_py()

    def categorical(self, values: Sequence[object]) -> pd.Categorical:
        """The column with a value, or None, in place of each spelling."""
        distinct = pd.Categorical(values)
        return pd.Categorical.from_codes(distinct.codes[self.codes], dtype=distinct.dtype, validate=False)


def arrow_column(column: pd.Series) -> pa.ChunkedArray:
    """A frame's column as a file would give it. A period becomes its start, and an interval its name."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    elif isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    elif isinstance(column.dtype, pd.IntervalDtype):
        column = column.astype("category")
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype.kind == "O":
        column = column.astype(TEXT).astype("category")
    try:
        return pa.table([pa.array(column)], ["cells"])["cells"]
    except (pa.ArrowException, OverflowError):  # numbers and words in one column, or Python objects
        return pa.chunked_array([column.astype(TEXT).to_numpy(object, na_value=None)], pa.string())


def is_numeric(column: pa.ChunkedArray) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_boolean(values.type):
        values = pc.if_else(values, "True", "False")
    elif pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
    elif pa.types.is_duration(values.type):
        values = pa.array(values.to_pandas().map(str, na_action="ignore"), pa.string(), from_pandas=True)
    return pc.utf8_trim_whitespace(values.cast(pa.string())).fill_null("")
