"""The sizes past which a table is refused, before it is loaded."""

from paratope.errors import InputError

MAX_CELLS = 250_000_000
MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000
MAX_TEXT_BYTES = 4_000_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_LINE_LENGTH = 10_000_000


def check_shape(source: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} has at least {rows:,} rows of {columns:,} columns, and the limit is {MAX_CELLS:,} cells. "
            "Use a sample of it."
        )


def check_bytes(source: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{source} holds more than the limit of {limit / 1e9:g} GB. Use a sample of it.")
