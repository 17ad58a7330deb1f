"""What every format is read into, before any column has been interpreted."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

import pyarrow as pa

from paratope.errors import InputError, suggestion

TARGET_NAMES = ("class", "label", "target")


@dataclass
class RawTable:
    source: str
    """What messages call the table."""
    columns: dict[str, pa.ChunkedArray]
    """The cells as they were written, or as numbers where the format has types."""
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Where the user finds a row."""
    has_header: bool = True
    decimal: str | None = "."
    """The decimal mark of a column that could be read either way, or None if nothing tells."""
    declared_target: str | None = None
    declared_text: set[str] = field(default_factory=set)
    declared_numbers: set[str] = field(default_factory=set)
    escaped: bool = False
    """Text may have an apostrophe before it, to keep it from running as a formula."""
    settled: bool = False
    """The table comes from the store, so that nothing is left to guess."""
    notes: list[str] = field(default_factory=list)

    def locate(self, row: int, column: str) -> str:
        return f"{self.source}, {self.place(row)}, column {column!r}"

    def find(self, wanted: str | int) -> str:
        """The name of the column that the user means."""
        names, text = list(self.columns), str(wanted)
        if (name := match_name(text, names) or match_name(numbered(text), names)) is not None:
            return name
        number = int(text) if text.isdecimal() else {"first": 1, "last": len(names), "-1": len(names)}.get(text)
        if number is None:
            raise InputError(f"{self.source} has no column {text!r}. {suggestion(text, names)}")
        if not 1 <= number <= len(names):
            raise InputError(f"{self.source} has no column {number}: they are numbered from 1 to {len(names)}.")
        return names[number - 1]

    def find_all(self, wanted: Iterable[str | int]) -> list[str]:
        return [self.find(one) for one in split_commas(wanted, self.columns)]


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


def column_names(header: Sequence[object], where: str) -> list[str]:
    """Trim the names, number the columns that have none, and refuse a name that is used twice."""
    positions: dict[str, int] = {}
    for position, cell in enumerate(header, 1):
        name = " ".join(normalize("NFC", str(cell)).split()) or numbered(position)
        if name in positions:
            raise InputError(f"{where}: columns {positions[name]} and {position} are both called {name!r}. Rename one.")
        positions[name] = position
    return list(positions)
