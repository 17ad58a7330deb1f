"""How a delimited file writes its cells, and its rows as Python's csv module reads them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Self

from paratope.datasets import limits
from paratope.datasets.formats.header import names_found
from paratope.datasets.formats.rows import Row
from paratope.datasets.formats.text import TextFile
from paratope.datasets.raw import Expected
from paratope.errors import InputError
from paratope.read_options import ReadOptions
from paratope.values.numbers import is_number

_SEPARATORS = "\t;,| "
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_UNSPLIT = re.compile(r"[\t;,|]|\d +[-\d]")
_QUOTED = r'"[^"]*"'
_BARE_WORD = re.compile(r"\b(?!(NA|TRUE|FALSE|NaN|Inf)\b)[^\W\d]")


@dataclass(frozen=True)
class Dialect:
    file: TextFile
    separator: str
    quotes_text: bool
    """As R does, which leaves only a missing value bare: NA is then a gap, and "NA" a word."""

    @classmethod
    def of(cls, file: TextFile, options: ReadOptions, expected: Expected | None) -> Self:
        # The csv module has no limit for one reader alone. Ours is on lines, which `TextFile` checks.
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_LENGTH))
        lines = list(islice(filter(str.strip, islice(file.lines(), options.skip_rows, None)), 50))
        separator = _likeliest_separator(lines, expected) if options.separator is None else _named(options.separator)
        return cls(file, separator, _quotes_text("".join(lines)))

    def rows(self, first_line: int) -> Iterator[Row]:
        bare_gap = re.compile(rf"({_QUOTED})|(?<![^{re.escape(self.separator)}])NA(?![^{re.escape(self.separator)}\n])")
        written: list[str] = []

        def lines() -> Iterator[str]:
            for line in islice(self.file.lines(), first_line - 1, None):
                written.append(line)
                has_gaps = self.quotes_text and "NA" in line and len(written) == 1
                yield bare_gap.sub(lambda match: match[1] or '""', line) if has_gaps else line

        number = first_line
        try:
            for cells in _split(lines(), self.separator):
                if len(written) > 1:  # a stray quote would swallow the rows below it
                    list(_split(written, self.separator, strict=True))
                yield Row(number, cells)
                number += len(written)
                written.clear()
        except csv.Error:
            source = self.file.path.name
            raise InputError(f"{source}, line {number}: a quotation mark is opened and not closed.") from None


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _quotes_text(sample: str) -> bool:
    is_quoted_needlessly = any(re.fullmatch(r'"[\w.]+"', quoted) for quoted in re.findall(_QUOTED, sample))
    return is_quoted_needlessly and not _BARE_WORD.search(re.sub(_QUOTED, "", sample))


def _named(option: str) -> str:
    separator = _SEPARATOR_NAMES.get(option, option)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"The separator must be one character, tab or space, not {option!r}.")
    return separator


def _likeliest_separator(lines: list[str], expected: Expected | None) -> str:
    samples = {separator: _readable_rows(lines, separator) for separator in _SEPARATORS}
    if expected:  # the header tells best, and a lone column has nothing else to tell by
        for separator, rows in samples.items():
            if any(len(names_found(row, expected)) == len(expected.names) for row in rows[:10]):
                return separator
    scores = {separator: _fit(rows, separator) for separator, rows in samples.items()}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _readable_rows(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(_split(lines, separator))
    return rows


def _fit(rows: list[list[str]], separator: str) -> float:
    """How well a separator explains the lines: rows of one length, and no other separator left inside cells."""
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    if not lengths or (len(rows[-1]) == 1 and 2 * lengths.total() < len(rows)):
        return 0
    cells = [cell.strip() for row in rows if len(row) > 1 for cell in row[:50]]
    whole = sum(is_number(cell) or not _UNSPLIT.search(cell) for cell in cells)
    # Spaces also occur inside names and labels, so they must do clearly better than the others.
    return (1 + max(lengths.values()) / len(rows)) * (whole / len(cells)) * (0.9 if separator == " " else 1)
