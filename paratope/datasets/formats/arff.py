"""Weka's ARFF, dense and sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator

from paratope.datasets import limits
from paratope.datasets.formats.grid import Row, gather
from paratope.datasets.formats.text import TextFile
from paratope.datasets.raw import RawTable, column_names, match_name
from paratope.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(numeric|real|integer)|string|date)", re.I)
_VALUE = re.compile(rf"\s*+((?:\d++\s++)?(?:{_QUOTED})|[^,%]*+)\s*+(,|%.*|$|.)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def is_arff(file: TextFile) -> bool:
    _, first = next(_statements(file), (0, ""))
    return bool(re.match(r"@(relation|attribute)\s", first, re.I))


def read_arff(file: TextFile) -> RawTable:
    source = file.path.name
    statements = _statements(file)
    names, omitted, numbers, nominal, outputs = [], [], [], [], []
    for line, text in statements:
        keyword = text.split()[0].lower()
        if keyword == "@data":
            break
        if keyword in ("@output", "@outputs"):
            outputs = _values(text[len(keyword) :], source, line)
        elif attribute := _ATTRIBUTE.match(text):
            name, categories, numeric = attribute.groups()
            names.append(_unquoted(name))
            numbers.append(numeric is not None)
            nominal.append(categories is not None)
            # A sparse row leaves out zeros, and the first value of a nominal attribute is its zero.
            omitted.append("0" if numeric else _unquoted(_values(categories or "", source, line)[0]))
        elif keyword not in ("@relation", "@input", "@inputs"):
            raise InputError(
                f"{source}, line {line}: expected @data, or a numeric, nominal, string or date @attribute."
            )
    if not names:
        raise InputError(f"{source} declares no attributes.")
    names = column_names(names, source)
    lines = [line for line, _ in statements]
    limits.check_shape(source, len(lines), len(names))
    data = (statement for statement in _statements(file) if statement[0] > line)
    columns = gather(source, (Row(line, _cells(text, omitted, source, line)) for line, text in data), len(names))
    return RawTable(
        source,
        dict(zip(names, columns, strict=True)),
        place=lambda row: f"line {lines[row]}",
        declared_target=match_name(_unquoted(outputs[0]), names) if len(outputs) == 1 else None,
        declared_text={name for name, declared in zip(names, nominal, strict=True) if declared},
        declared_numbers={name for name, declared in zip(names, numbers, strict=True) if declared},
    )


def _statements(file: TextFile) -> Iterator[tuple[int, str]]:
    """The lines that are neither empty nor comments, with their numbers."""
    stripped = enumerate(map(str.strip, file.lines()), 1)
    return ((line, text) for line, text in stripped if text and not text.startswith("%"))


def _cells(text: str, omitted: list[str], source: str, line: int) -> list[str]:
    if re.search(r",\s*\{[\d.]+\}$", text):
        raise InputError(f"{source}, line {line}: the row has a weight, and weights are not supported. Remove them.")
    if not text.startswith("{"):
        values = _values(text, source, line)
        return list(map(_unquoted, values)) if re.search("['\"<]", text) else values
    cells = list(omitted)
    inside, closed, _ = text[1:].rpartition("}")
    for entry in filter(None, _values(inside, source, line) if closed else [text]):
        index, *value = entry.split(None, 1)
        if not (value and index.isdecimal() and int(index) < len(cells)):
            raise InputError(f"{source}, line {line}: {entry[:60]!r} is not an attribute's index and a value.")
        cells[int(index)] = _unquoted(value[0])
    return cells


def _values(text: str, source: str, line: int) -> list[str]:
    """Split at the commas outside quotes, up to any comment."""
    if not re.search("['\"%]", text):
        return [value.strip() for value in text.split("," if "," in text else "\t")]
    values = []
    for match in _VALUE.finditer(text):
        value, end = match.groups()
        if end[:1] not in ",%":
            raise InputError(f"{source}, line {line}: expected a comma after {value[:60]}.")
        values.append(value.strip())
        if end != ",":
            break
    return values


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
    return "" if value == "<null>" else value
