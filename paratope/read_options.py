"""How a user corrects what is guessed about a table. Light enough for the command line to import at start."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Every field is a flag and a key of the study file. A column is given by name, or by its number from 1."""

    target: str | int | None = None
    """The column of labels: its name, its number from 1, first or last."""
    drop: tuple[str | int, ...] = ()
    """Columns to leave out."""
    keep: tuple[str | int, ...] = ()
    """Columns to keep although they seem to identify rows or give the label away. `predict` copies them."""
    classes: tuple[str | int | float | bool, ...] = ()
    """Use only the rows of these classes."""
    text: tuple[str | int, ...] = ()
    """Columns to read as categories, even if they hold numbers."""
    numbers: tuple[str | int, ...] = ()
    """Columns to read as numbers."""
    missing: tuple[str | int | float, ...] = ()
    """Further values that mean a missing cell, such as -999."""
    similar_labels: Literal["merge", "keep"] | None = None
    """What to do with labels that differ only in spelling, such as Yes and yes."""
    encoding: str | None = None
    """The text encoding, if not UTF-8, UTF-16 or Windows-1252."""
    separator: str | None = None
    """What separates the columns: one character, tab or space."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    date_order: Literal["dmy", "mdy"] | None = None
    """Whether the day or the month comes first in a date such as 01/02/2024."""
    header: bool | None = None
    """Whether the table starts with a row of column names."""
    skip_rows: int | None = None
    """The number of lines above the table."""
    skip_footer: int | None = None
    """The number of lines of notes under the table, not counting empty ones."""
    sheet: str | int | None = None
    """The sheet of a workbook: its name, or its number from 1."""


DEFAULT_OPTIONS = ReadOptions()
