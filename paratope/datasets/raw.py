"""What every format is read into, before any column has been interpreted."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from unicodedata import normalize

import pyarrow as pa

from paratope.errors import InputError, suggestion
from paratope.values import CellError

TARGET_NAMES = ("class", "label", "target")
PART_CELLS = 1_000_000


@dataclass(frozen=True)
class Expected:
    """What a model looks for in a file. Such a file is read in parts of about `PART_CELLS`, empty rows included."""

    names: Collection[str]
    numbers: Collection[str]
    """Those whose spelling does not matter."""


@dataclass
class RawTable:
    source: str
    """What messages call the table."""
    columns: dict[str, pa.ChunkedArray]
    """The cells as they were written, or as numbers where the format has types."""
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Where the user finds a row of the source."""
    first_row: int = 0
    """The source's row with which this part begins."""
    has_header: bool = True
    repeats: dict[str, str] = field(default_factory=dict)
    """For each column that shares its name with another, that name."""
    decimal: str | None = None
    """The decimal mark that the source shows, if it shows one."""
    assumed_decimal: str | None = "."
    """The mark of a column that could be read either way, or None if even that is unsafe."""
    column_decimals: dict[str, str] = field(default_factory=dict)
    """The marks that are certain."""
    date_order: str | None = None
    """The order of day and month that the source declares or shows."""
    declared_target: str | None = None
    declared_text: set[str] = field(default_factory=set)
    declared_numbers: set[str] = field(default_factory=set)
    declared_unused: set[str] = field(default_factory=set)
    literal: set[str] = field(default_factory=set)
    """The columns whose text is exact: only an empty cell is missing, and no value is a slip for another."""
    escaped: bool = False
    """Text may have an apostrophe before it, to keep it from running as a formula."""
    settled: bool = False
    """The table comes from the store, so that nothing is left to guess."""
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))

    def settle(self, target: str | None) -> None:
        """Take the table as the store has it."""
        text = (pa.types.is_string, pa.types.is_large_string, pa.types.is_dictionary)
        self.settled, self.declared_target, self.literal = True, target, set(self.columns)
        self.declared_text = {name for name, cells in self.columns.items() if any(test(cells.type) for test in text)}

    def locate(self, row: int, column: str) -> str:
        return f"{self.source}, {self.place(self.first_row + row)}, column {column!r}"

    @contextmanager
    def locating(self, column: str) -> Iterator[None]:
        """Add the place to what is wrong with a cell."""
        try:
            yield
        except CellError as error:
            raise InputError(f"{self.locate(error.row, column)}: {error}") from None

    def find(self, wanted: str | int) -> str:
        """The name of the column that the user means."""
        names, text = list(self.columns), str(wanted)
        if (name := match_name(text, names) or match_name(numbered(text), names)) is not None:
            return name
        self.refuse_repeats(self.namesakes(text))
        number = int(text) if text.isdecimal() else {"first": 1, "last": len(names), "-1": len(names)}.get(text)
        if number is None:
            raise InputError(f"{self.source} has no column {text!r}. {suggestion(text, names)}")
        if not 1 <= number <= len(names):
            raise InputError(f"{self.source} has no column {number}: they are numbered from 1 to {len(names)}.")
        return names[number - 1]

    def find_all(self, wanted: Iterable[str | int]) -> list[str]:
        return [name for one in split_commas(wanted, self.columns) for name in self.namesakes(one) or [self.find(one)]]

    def namesakes(self, name: str) -> list[str]:
        """The columns that share this name."""
        return [column for column, shared in self.repeats.items() if shared.casefold() == name.casefold()]

    def release_names(self, drop: Iterable[str | int]) -> None:
        """Give a shared name to the one column that has it and is not dropped."""
        if not self.repeats:
            return
        dropped = self.find_all(drop)
        remaining = {column: name for column, name in self.repeats.items() if column not in dropped}
        counts = Counter(remaining.values())
        released = {column: name for column, name in remaining.items() if counts[name] == 1}
        self.columns = {released.get(column, column): cells for column, cells in self.columns.items()}
        self.repeats = {column: name for column, name in self.repeats.items() if name not in released.values()}

    def refuse_repeats(self, used: Collection[str]) -> None:
        if name := next((name for column, name in self.repeats.items() if column in used), None):
            first, second, *_ = (list(self.columns).index(column) + 1 for column in self.namesakes(name))
            raise InputError(
                f"{self.source}: columns {first} and {second} are both called {name!r}. "
                "Rename one, or --drop it by its number."
            )


def numbered(position: int | str) -> str:
    """The name of a column that has none."""
    return f"column_{position}"


def match_name(wanted: str, names: Collection[str]) -> str | None:
    """The name itself, or the only one that differs from it in letter case."""
    if wanted in names:
        return wanted
    alike = [name for name in names if name.casefold() == " ".join(wanted.split()).casefold()]
    return alike[0] if len(alike) == 1 else None


def split_commas(wanted: Iterable[object], known: Collection[str]) -> list[str]:
    """Read `a,b` as two items, unless something is called just that."""
    return [part for item in map(str, wanted) for part in ([item] if item in known else item.split(","))]


def tidy_name(cell: object) -> str:
    return " ".join(normalize("NFC", str(cell)).split())


def column_names(header: Sequence[object]) -> tuple[list[str], dict[str, str]]:
    """A name of its own for each column, and `RawTable.repeats`."""
    written = [tidy_name(cell) or numbered(position) for position, cell in enumerate(header, 1)]
    counts = Counter(written)
    names = [name if counts[name] == 1 else f"{name} (column {position})" for position, name in enumerate(written, 1)]
    return names, {own: shared for own, shared in zip(names, written, strict=True) if own != shared}
