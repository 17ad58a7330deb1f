"""Finds the formulas of an .xlsx sheet that were saved without their value. Calamine gives them as empty cells."""

import zipfile
from pathlib import Path
from xml.etree import ElementTree


def uncalculated_cells(path: Path, sheet: str) -> list[str]:
    """Their addresses, such as C7."""
    with zipfile.ZipFile(path) as archive:
        part = _part_of(archive, sheet)
        if part is None or b"</f>" not in archive.read(part):
            return []
        found = []
        for _, element in ElementTree.iterparse(archive.open(part)):
            if element.tag.endswith("}row"):
                found += [cell.get("r", "?") for cell in element if _is_uncalculated(cell)]
                element.clear()
        return found


def _is_uncalculated(cell: ElementTree.Element) -> bool:
    gives_text = cell.get("t") == "str"  # which may well be empty
    return cell.find("{*}f") is not None and not cell.findtext("{*}v") and not gives_text


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The sheet's file in the archive, or None in a workbook of another kind."""
    if "xl/workbook.xml" not in archive.namelist():
        return None
    sheets = ElementTree.parse(archive.open("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = ElementTree.parse(archive.open("xl/_rels/workbook.xml.rels")).getroot()
    ids = {
        value for entry in sheets if entry.get("name") == sheet for key, value in entry.items() if key.endswith("}id")
    }
    targets = (link.get("Target", "") for link in links if link.get("Id") in ids)
    return next((target[1:] if target.startswith("/") else f"xl/{target}" for target in targets), None)
