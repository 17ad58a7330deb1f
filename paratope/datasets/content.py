"""Hashes of a table's values, which depend on no file format and no library's version."""

import hashlib
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from paratope.values import Column


def fingerprint(columns: dict[str, Column], target: str | None) -> str:
    with ThreadPoolExecutor(4) as pool:
        digests = list(pool.map(_digest, columns.values()))
    return hashlib.sha256(json.dumps([target, list(columns), digests]).encode()).hexdigest()[:32]


def count_duplicates(columns: Iterable[Column], rows: int) -> int:
    """How many rows repeat an earlier one, by a 64-bit hash of each row."""
    hashes = np.zeros(rows, np.uint64)
    for column in columns:
        hashes ^= _words(column)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    hashes.sort()
    return int(np.count_nonzero(hashes[1:] == hashes[:-1]))


def _digest(column: Column) -> list[object]:
    kind = list(column.categories) if isinstance(column, pd.Categorical) else column.dtype.kind
    return [kind, hashlib.sha256(_words(column).astype("<u8", copy=False).data).hexdigest()]


def _words(column: Column) -> np.ndarray:
    """64 bits for each cell, equal for equal cells."""
    values = column.codes if isinstance(column, pd.Categorical) else column
    if values.dtype.kind != "f":  # whole numbers, codes, or microseconds
        return np.ascontiguousarray(values, np.int64).view(np.uint64)
    values = values + 0.0  # makes -0.0 into 0.0
    values[np.isnan(values)] = np.inf  # NaN has many bit patterns, and no cell is infinite
    return values.view(np.uint64)
