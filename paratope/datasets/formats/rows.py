"""From rows of text cells to columns."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple, TypeVar

import pyarrow as pa

from paratope.datasets import limits, raw
from paratope.errors import InputError

_BATCH_CELLS = 500_000

T = TypeVar("T")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_empty(self) -> bool:
        return not "".join(self.cells).strip()


def extent(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


def filled_count(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def in_parts(rows: Iterable[T], width: int | None) -> Iterator[Iterator[T]]:
    """The rows in parts that suit their width, or all in one. Each part must be used up before the next."""
    rows = iter(rows)
    size = width and max(1, raw.PART_CELLS // width)
    for first in rows:
        yield islice(chain([first], rows), size)


def without_last(rows: Iterable[Row], count: int) -> Iterator[Row]:
    """The rows above the last `count` that are not empty."""
    held: deque[Row] = deque()
    filled = 0
    for row in rows:
        held.append(row)
        filled += not row.is_empty
        while filled > count:
            filled -= not held[0].is_empty
            yield held.popleft()


def gather(source: str, rows: Iterable[Row], width: int) -> list[pa.ChunkedArray]:
    """The rows as columns of text. A row with too few or too many cells is refused, unless it is empty."""
    checked = _rectangular(source, rows, width)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    count = 0
    while batch := list(islice(checked, max(100, _BATCH_CELLS // width))):
        count += len(batch)
        limits.check_shape(source, count, width)
        for column, cells in zip(chunks, zip(*batch, strict=False), strict=False):
            column.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(column) for column in chunks]


def _rectangular(source: str, rows: Iterable[Row], width: int) -> Iterator[list[str]]:
    for row in rows:
        if len(row.cells) == width or (len(row.cells) > width >= extent(row.cells)):
            yield row.cells
        elif row.is_empty:
            yield [""] * width
        else:
            raise InputError(
                f"{source}, line {row.line}: the row has {len(row.cells)} cells, but the table has {width} columns. "
                "Correct the row, or check --separator, --skip-rows and --skip-footer."
            )
