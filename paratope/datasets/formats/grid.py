"""Finds the table in rows of text cells: what is a title, what is the header, and where the data starts."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import median_high
from typing import NamedTuple

import pyarrow as pa

from paratope.datasets import limits
from paratope.datasets.notation import is_number, is_word, meaning
from paratope.datasets.raw import TARGET_NAMES, RawTable, column_names
from paratope.errors import InputError
from paratope.read_options import ReadOptions
from paratope.spreadsheet import unescape_cell

_SAMPLE_ROWS = 300
_SAMPLE_CELLS = 100_000
_BATCH_CELLS = 500_000
_JUDGED_COLUMNS = 100


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    header: list[str]
    """A name for each position, empty where there is none."""
    has_header: bool
    first_line: int
    """Where the data starts."""
    width: int
    """The number of cells that a row must have."""
    notes: list[str]


def take_sample(rows: Iterable[Row]) -> list[Row]:
    """The first rows, trimmed."""
    sample: list[Row] = []
    size = 0
    for line, cells in islice(rows, _SAMPLE_ROWS):
        sample.append(Row(line, [cell.strip() for cell in cells]))
        size += len(cells)
        if size > _SAMPLE_CELLS and len(sample) >= 10:
            break
    return sample


def find_layout(source: str, sample: list[Row], options: ReadOptions, expected: Collection[str]) -> Layout:
    if not sample:
        raise InputError(f"{source} has no rows of data.")
    limits.check_shape(source, 0, len(sample[-1].cells))
    rows = [row.cells for row in sample]
    start, has_header = _find_start(rows, options, {name.casefold() for name in expected})
    data = sample[start + has_header :]
    if not data:
        raise InputError(f"{source} has no rows of data.")
    notes = []
    if start:
        notes.append(f"The table starts at line {sample[start].line}; what is above is skipped (see --skip-rows).")
    usual = Counter(len(row.cells) for row in data).most_common(1)[0][0]
    width = max(_extent(row.cells) for row in data if len(row.cells) == usual)
    if not has_header:
        notes.append("There is no header row, so the columns are called column_1, column_2, … (see --header).")
        return Layout([""] * width, False, data[0].line, width, notes)
    header = [unescape_cell(cell) for cell in rows[start]]
    if len(header) == width - 1 and _extent(header) == len(header) and _has_row_names(data, width):
        notes.append("The header is one name short, so the first column is taken for row names, as R writes them.")
        header = ["", *header]
    width = max(_extent(header), min(width, len(header)))
    return Layout(header[:width], True, data[0].line, width, notes)


def _find_start(rows: list[list[str]], options: ReadOptions, expected: set[str]) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""

    def is_header(index: int) -> bool:
        return _is_header(rows[index], rows[index + 1 :], expected)

    if options.skip_rows is not None:
        return 0, is_header(0) if options.header is None else options.header
    filled = [_filled(row) for row in rows]
    usual, widest = median_high(filled), max(map(len, rows[len(rows) // 2 :]))
    start = next((i for i, row in enumerate(rows) if filled[i] > usual / 2 and _extent(row) <= widest), 0)
    if options.header is not False:
        # A wordy title, or a row of group names, sits above a fuller header.
        while start + 2 < len(rows) and filled[start + 1] > filled[start] and is_header(start + 1):
            start += 1
        if is_header(start):
            return start, True
    # With no header to go by, a short row may be damaged data, so only a lone piece of text is a title.
    start = next((i for i in range(start) if filled[i] > 1 or not is_word("".join(rows[i]))), start)
    return start, is_header(start) if options.header is None else options.header


def _is_header(row: list[str], below: list[list[str]], expected: set[str]) -> bool:
    """Whether the row's cells are out of place in the columns under them."""
    named = expected.intersection(cell.casefold() for cell in row)
    if expected and (named == expected or 2 * sum(map(is_word, named)) > len(expected)):
        return True
    if not below:
        return not any(map(is_number, row)) and not any(name.startswith("column_") for name in expected)
    over_numbers, foreign, familiar = [], 0, 0
    for index, cell in enumerate(row):
        if not cell or _JUDGED_COLUMNS <= index < len(row) - _JUDGED_COLUMNS:
            continue
        column = [cells[index] for cells in below if index < len(cells) and cells[index]]
        if cell.casefold() in TARGET_NAMES and cell not in column:
            return True
        if sum(map(is_number, column)) > sum(map(is_word, column)):
            over_numbers.append(cell)
        elif cell in column:
            familiar += 1
        elif 2 * len(set(column)) <= len(column) + 1:
            foreign += 1
    words = sum(map(is_word, over_numbers))
    numbers = [value for value in map(meaning, over_numbers) if isinstance(value, int | float)]
    if words and 2 * words >= len(over_numbers):
        return True
    if not any(map(is_number, over_numbers)):
        return not over_numbers and foreign >= familiar
    # Columns may be named by numbers: wavelengths, years, or a data frame's 0, 1, 2, …
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(numbers) < 3 or familiar or not (min(steps) > 0 or max(steps) < 0):
        return False
    return (steps == {1} and numbers[0] == 0) or (bool(words or foreign) and (len(steps) == 1 or len(numbers) > 7))


def _has_row_names(data: list[Row], width: int) -> bool:
    return all(len(row.cells) == width for row in data) and len({row.cells[0] for row in data}) == len(data) > 1


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _extent(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


def gather(source: str, rows: Iterable[Row], width: int) -> list[pa.ChunkedArray]:
    """The rows as columns of text. A row with too few or too many cells is refused."""
    checked = _rectangular(source, rows, width)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    count = 0
    while batch := list(islice(checked, max(100, _BATCH_CELLS // width))):
        count += len(batch)
        limits.check_shape(source, count, width)
        for column, cells in zip(chunks, zip(*batch, strict=False), strict=False):
            column.append(pa.array(cells, pa.string()))
    if not count:
        raise InputError(f"{source} has no rows of data.")
    return [pa.chunked_array(column) for column in chunks]


def _rectangular(source: str, rows: Iterable[Row], width: int) -> Iterator[list[str]]:
    for line, cells in rows:
        if len(cells) < width or (len(cells) > width and _extent(cells) > width):
            raise InputError(
                f"{source}, line {line}: the row has {len(cells)} cells, but the table has {width} columns. "
                "Correct the row, or check --separator and --skip-rows."
            )
        yield cells


def named_table(source: str, layout: Layout, columns: Sequence[pa.ChunkedArray]) -> RawTable:
    """Name the columns. A margin, with neither a name nor a value, is no column."""
    names = column_names(layout.header, f"{source}, header")
    kept = {
        name: column
        for name, written, column in zip(names, layout.header, columns, strict=True)
        if written or not layout.has_header or any(column.unique().to_pylist())
    }
    return RawTable(source, kept, has_header=layout.has_header, notes=list(layout.notes))
