"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from paratope.datasets import limits
from paratope.datasets.formats.formulas import uncalculated_cells
from paratope.datasets.formats.grid import data_rows, find_layout, named_table
from paratope.datasets.formats.rows import Row, gather
from paratope.datasets.raw import Expected, RawTable, column_names, match_name
from paratope.errors import InputError, suggestion
from paratope.read_options import ReadOptions
from paratope.values.numbers import ASK_FOR_DECIMAL, evident_decimal, is_number


def read_workbook(path: Path, options: ReadOptions, expected: Expected | None) -> Iterator[RawTable]:
    """A sheet is read whole, for a model too."""
    sheet, notes = _open_sheet(path, options.sheet)
    limits.check_shape(path.name, sheet.height, sheet.width)
    top = sheet.start[0] if sheet.start else 0
    typed: dict[int, list[Any]] = dict(enumerate(sheet.to_python(preserve_errors=True), top + 1))
    rows = [Row(line, list(map(_text, cells))) for line, cells in typed.items() if line > (options.skip_rows or 0)]
    layout = find_layout(path.name, rows, options, expected)
    below = (row for row in rows if row.line >= layout.first_line)
    data = list(data_rows(below, layout, options, keep_empty=expected is not None))
    if not data:
        return
    raw = named_table(path.name, layout, gather(path.name, data, layout.width))
    raw.place = lambda row: f"row {data[row].line}"
    raw.notes += notes
    text = (cell.strip() for row in data for cell in typed[row.line] if isinstance(cell, str))
    raw.decimal = options.decimal or evident_decimal(text)
    raw.assumed_decimal = raw.decimal or "."
    columns = zip(*(typed[row.line] for row in data), strict=True)
    for name, cells in zip(column_names(layout.header)[0], columns, strict=False):
        if name in raw.columns:
            _note_errors(raw, name, cells)
            _keep_typed_numbers(raw, name, cells, options.decimal)
    yield raw


def _open_sheet(path: Path, wanted: str | int | None) -> tuple[CalamineSheet, list[str]]:
    """The sheet that is wanted, or else the largest; and what to tell the user of it."""
    is_archive = zipfile.is_zipfile(path)
    try:
        if is_archive:
            with zipfile.ZipFile(path) as archive:
                size = sum(part.file_size for part in archive.filelist)
            limits.check_bytes(path.name, size, limits.MAX_WORKBOOK_BYTES)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = _candidate_sheets(book, path, wanted)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path.name} as a workbook: {error}") from error
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    notes = []
    if sum(other.height > 0 for other in sheets) > 1:
        notes.append(f"The largest sheet, {sheet.name!r}, is read; --sheet picks from: {', '.join(names)}.")
    if is_archive and (cells := uncalculated_cells(path, sheet.name)):
        notes.append(
            f"Formulas without a stored value are read as gaps: {len(cells):,} (first: cell {cells[0]}). "
            "Open and save the workbook in a spreadsheet program to calculate them."
        )
    return sheet, notes


def _candidate_sheets(book: CalamineWorkbook, path: Path, wanted: str | int | None) -> list[str]:
    names = book.sheet_names
    if wanted is None:
        return [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible] or names
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if name := match_name(str(wanted), names) or by_number.get(str(wanted)):
        return [name]
    raise InputError(f"{path.name} has no sheet {wanted!r}. {suggestion(str(wanted), names)}")


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _note_errors(raw: RawTable, name: str, cells: tuple[Any, ...]) -> None:
    if rows := [row for row, cell in enumerate(cells) if isinstance(cell, CellError)]:
        first = f"{cells[rows[0]].value}, {raw.place(rows[0])}"
        raw.notes.append(f"In column {name!r}, error cells are read as gaps: {len(rows):,} (first: {first}).")


def _keep_typed_numbers(raw: RawTable, name: str, cells: tuple[Any, ...], decimal: str | None) -> None:
    """Write a column's typed numbers with the decimal mark of its text cells, and fix that mark."""
    if not any(type(cell) in (int, float) for cell in cells):
        return
    written = {row: cell.strip() for row, cell in enumerate(cells) if isinstance(cell, str) and is_number(cell.strip())}
    mark = (decimal or evident_decimal(written.values()) or raw.decimal) if written else "."
    for row, text in written.items():
        if mark is None and "," in text:
            raise InputError(f"{raw.locate(row, name)}: {text!r} {ASK_FOR_DECIMAL}")
    raw.column_decimals[name] = mark or "."
    if mark == ",":
        spellings = [_text(cell).replace(".", ",") if isinstance(cell, float) else _text(cell) for cell in cells]
        raw.columns[name] = pa.chunked_array([spellings])
