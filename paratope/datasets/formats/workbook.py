"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Collection
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from paratope.datasets import limits
from paratope.datasets.formats.grid import Row, find_layout, gather, named_table, take_sample
from paratope.datasets.raw import RawTable, match_name
from paratope.errors import InputError, suggestion
from paratope.read_options import ReadOptions


def read_workbook(path: Path, options: ReadOptions, expected: Collection[str]) -> RawTable:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                limits.check_bytes(
                    path.name, sum(part.file_size for part in archive.filelist), limits.MAX_WORKBOOK_BYTES
                )
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in _candidate_sheets(book, path, options.sheet)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path.name} as a workbook: {error}") from error
    name = max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
    sheet = sheets[name]
    limits.check_shape(path.name, sheet.height, sheet.width)
    top = sheet.start[0] if sheet.start else 0
    grid = (Row(line, [_text(cell) for cell in cells]) for line, cells in enumerate(sheet.to_python(), top + 1))
    rows = [row for row in grid if row.line > (options.skip_rows or 0) and "".join(row.cells).strip()]
    sample = take_sample(rows)
    layout = find_layout(path.name, sample, options, expected)
    data = [row for row in rows if row.line >= layout.first_line]
    raw = named_table(path.name, layout, gather(path.name, data, layout.width))
    raw.place = lambda row: f"row {data[row].line}"
    if sum(sheet.height > 0 for sheet in sheets.values()) > 1:
        raw.notes.append(f"The largest sheet, {name!r}, is read; --sheet picks from: {', '.join(sheets)}.")
    return raw


def _candidate_sheets(book: CalamineWorkbook, path: Path, wanted: str | int | None) -> list[str]:
    names = book.sheet_names
    if wanted is None:
        return [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible] or names
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if name := match_name(str(wanted), names) or by_number.get(str(wanted)):
        return [name]
    raise InputError(f"{path.name} has no sheet {wanted!r}. {suggestion(str(wanted), names)}")


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
