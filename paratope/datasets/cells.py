"""A column as its distinct spellings and a code for each row, so that each spelling is interpreted only once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Cells:
    spellings: pa.Array
    """Trimmed text, empty for a null. Each is used by some row."""
    codes: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Self:
        encoded = (column if pa.types.is_dictionary(column.type) else column.dictionary_encode()).combine_chunks()
        spellings = pa.concat_arrays([_as_text(encoded.dictionary), pa.array([""])])
        codes = encoded.indices.cast(pa.int32()).fill_null(len(spellings) - 1).to_numpy()
        counts = np.bincount(codes, minlength=len(spellings))
        used = counts > 0
        return cls(spellings.filter(used), codes if used[:-1].all() else (used.cumsum() - 1)[codes], counts[used])

    def among(self, words: Iterable[str]) -> np.ndarray:
        """Which spellings are one of the words, in any letter case."""
        wanted = pa.array([word.lower() for word in words], pa.string())
        return pc.is_in(pc.utf8_lower(self.spellings), wanted).to_numpy(zero_copy_only=False)

    def first(self, chosen: np.ndarray) -> tuple[int, str]:
        """The first row that has one of the chosen spellings, and its text."""
        row = int(chosen[self.codes].argmax())
        return row, self.spellings[self.codes[row]].as_py()

    def categorical(self, values: Sequence[object]) -> pd.Categorical:
        """The column with a value, or None, in place of each spelling."""
        distinct = pd.Categorical(values)
        return pd.Categorical.from_codes(distinct.codes[self.codes], dtype=distinct.dtype, validate=False)


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_boolean(values.type):
        values = pc.if_else(values, "True", "False")
    elif pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
    return pc.utf8_trim_whitespace(values.cast(pa.string())).fill_null("")
