"""Tells titles from the header, and the header from data."""

from itertools import pairwise
from statistics import median_high

from paratope.datasets.formats.rows import extent, filled_count
from paratope.datasets.raw import TARGET_NAMES, Expected, numbered, tidy_name
from paratope.read_options import ReadOptions
from paratope.spreadsheet import unescape_cell
from paratope.values.categories import meaning
from paratope.values.numbers import is_number, is_word

_JUDGED_COLUMNS = 100


def find_start(rows: list[list[str]], options: ReadOptions, expected: Expected | None) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    return (expected and _start_by_names(rows, options, expected)) or _start_by_looks(rows, options)


def names_found(row: list[str], expected: Expected) -> set[str]:
    """Which of the expected names a row holds, in lower case."""
    return {name.casefold() for name in expected.names} & {tidy_name(unescape_cell(cell)).casefold() for cell in row}


def _start_by_names(rows: list[list[str]], options: ReadOptions, expected: Expected) -> tuple[int, bool] | None:
    """The start, if the model's names settle it. A few new rows are too little to judge by."""
    if options.header is not False:
        for index, row in enumerate(rows):
            found = names_found(row, expected)
            if len(found) == len(expected.names) or 2 * sum(map(is_word, found)) > len(expected.names):
                return index, True
    is_numbered = all(name.startswith(numbered("")) for name in expected.names)
    if options.header is False or (is_numbered and not options.header and not _has_foreign_names(rows)):
        return next(index for index, row in enumerate(rows) if len(row) > 1 or len(rows[-1]) == 1), False
    return None


def _has_foreign_names(rows: list[list[str]]) -> bool:
    """Whether words stand above numbers."""
    return any(map(is_number, rows[-1])) and filled_count(rows[0]) > 1 and all(map(is_word, filter(None, rows[0])))


def _start_by_looks(rows: list[list[str]], options: ReadOptions) -> tuple[int, bool]:
    def is_header(index: int) -> bool:
        return _is_header(rows[index], rows[index + 1 :])

    if options.skip_rows is not None:
        return 0, is_header(0) if options.header is None else options.header
    filled = [filled_count(row) for row in rows]
    usual, widest = median_high(filled), max(map(len, rows[len(rows) // 2 :]))
    start = next((i for i, row in enumerate(rows) if filled[i] > usual / 2 and extent(row) <= widest), 0)
    if options.header is not False:
        # A wordy title, or a row of group names, sits above a fuller header.
        while start + 2 < len(rows) and filled[start + 1] > filled[start] and is_header(start + 1):
            start += 1
        if is_header(start):
            return start, True
    # With no header to go by, a short row may be damaged data, so only a lone piece of text is a title.
    start = next((i for i in range(start) if filled[i] > 1 or not is_word("".join(rows[i]))), start)
    return start, is_header(start) if options.header is None else options.header


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """Whether the row's cells are out of place in the columns under them."""
    if not below:
        return not any(map(is_number, row))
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
