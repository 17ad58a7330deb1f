"""Weka's ARFF, dense and sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from paratope.datasets import limits
from paratope.datasets.formats.rows import Row, gather, in_parts
from paratope.datasets.formats.text import TextFile
from paratope.datasets.raw import Expected, RawTable, column_names, match_name
from paratope.errors import InputError
from paratope.values.categories import meaning
from paratope.values.cells import Cells

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+(?P<name>{_QUOTED}|[^\s{{]+)\s*"
    r"(?:\{(?P<values>.*)\}|(?P<numeric>numeric|real|integer)|(?P<string>string)|date(?P<format>.*))",
    re.I,
)
_VALUE = re.compile(rf"\s*+((?:\d++\s++)?(?:{_QUOTED})|[^,%]*+)\s*+(,|%.*|$|.)")
_WORD = re.compile(rf"{_QUOTED}|%.*|[^\s,]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    is_numeric: bool
    is_string: bool
    values: list[str]
    """Those of a nominal attribute."""
    date_format: str

    @property
    def zero(self) -> str:
        """What a sparse row leaves out."""
        return "0" if self.is_numeric else next(iter(self.values), "")


@dataclass(frozen=True)
class _Header:
    attributes: list[_Attribute]
    inputs: list[str]
    outputs: list[str]
    last_line: int


def is_arff(file: TextFile) -> bool:
    _, first = next(_statements(file), (0, ""))
    return bool(re.match(r"@(relation|attribute)\s", first, re.I))


def read_arff(file: TextFile, expected: Expected | None) -> Iterator[RawTable]:
    source, header = file.path.name, _read_header(file)
    zeros = [attribute.zero for attribute in header.attributes]

    def data() -> Iterator[tuple[int, str]]:
        return ((line, text) for line, text in _statements(file) if line > header.last_line)

    if expected is None:
        limits.check_shape(source, sum(1 for _ in data()), len(zeros))
    rows = (Row(line, _cells(text, zeros, source, line)) for line, text in data())
    first_row = 0
    for part in in_parts(rows, len(zeros) if expected else None):
        raw = _declared_table(source, header, gather(source, part, len(zeros)))
        raw.place = lambda row: f"line {next(islice(data(), row, None))[0]}"
        raw.first_row, first_row = first_row, first_row + raw.rows
        for name, attribute in zip(raw.columns, header.attributes, strict=True):
            if attribute.values:
                _spell_as_declared(raw, name, attribute.values)
        yield raw


def _read_header(file: TextFile) -> _Header:
    source = file.path.name
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {"@input": [], "@output": []}
    line = 0
    for line, text in _statements(file):
        keyword = text.split()[0].lower()
        if keyword == "@data":
            break
        if (role := keyword.removesuffix("s")) in roles:
            roles[role] = list(map(_unquoted, _values(text[len(keyword) :], source, line)))
        elif parts := _ATTRIBUTE.match(text):
            attributes.append(_attribute(parts, source, line))
        elif keyword != "@relation":
            raise InputError(
                f"{source}, line {line}: expected @data, or a numeric, nominal, string or date @attribute."
            )
    if not attributes:
        raise InputError(f"{source} declares no attributes.")
    return _Header(attributes, roles["@input"], roles["@output"], line)


def _attribute(parts: re.Match[str], source: str, line: int) -> _Attribute:
    listed = parts["values"] or ""
    values = _values(listed, source, line) if "," in listed else _words(listed)
    return _Attribute(
        name=_unquoted(parts["name"]),
        is_numeric=bool(parts["numeric"]),
        is_string=bool(parts["string"]),
        values=[_unquoted(value) or value for value in values],
        date_format=parts["format"] or "",
    )


def _declared_table(source: str, header: _Header, columns: list[pa.ChunkedArray]) -> RawTable:
    names, repeats = column_names([attribute.name for attribute in header.attributes])
    attributes = dict(zip(names, header.attributes, strict=True))
    inputs, outputs = ([match_name(name, names) for name in listed] for listed in (header.inputs, header.outputs))
    text = {name for name, attribute in attributes.items() if attribute.values or attribute.is_string}
    formats = " ".join(attribute.date_format for attribute in header.attributes)
    order = re.search(r"(d+\WM+|M+\Wd+)\Wy", formats)
    return RawTable(
        source,
        dict(zip(names, columns, strict=True)),
        repeats=repeats,
        decimal=".",
        date_order=order and ("dmy" if order[0].startswith("d") else "mdy"),
        declared_target=outputs[0] if len(outputs) == 1 else None,
        declared_text=text,
        declared_numbers={name for name, attribute in attributes.items() if attribute.is_numeric},
        declared_unused=set(names).difference(inputs, outputs) if inputs and all(inputs) and outputs else set(),
        literal=text,
    )


def _spell_as_declared(raw: RawTable, name: str, declared: list[str]) -> None:
    """Refuse a value that is not declared. KEEL may write a declared 1 as 1.0."""
    cells = Cells.of(raw.columns[name])
    known = {"", *map(str.strip, declared)}
    numbers = {meaning(value): value for value in declared if not isinstance(meaning(value), str)}
    values = [text if text in known else numbers.get(meaning(text)) for text in cells.spellings.to_pylist()]
    listed = ", ".join(declared[:10]) + (", …" if declared[10:] else "")
    with raw.locating(name):
        cells.refuse(pa.array(values, pa.string()).is_null().to_numpy(False), f"is not a declared value ({listed}).")
    raw.columns[name] = pa.chunked_array([pa.array(values).take(cells.codes)])


def _statements(file: TextFile) -> Iterator[tuple[int, str]]:
    """The lines that are neither empty nor comments, with their numbers."""
    stripped = enumerate(map(str.strip, file.lines()), 1)
    return ((line, text) for line, text in stripped if text and not text.startswith("%"))


def _cells(text: str, zeros: list[str], source: str, line: int) -> list[str]:
    if re.search(r"[,\s]\s*\{[\d.]+\}$", text):
        raise InputError(f"{source}, line {line}: the row has a weight, and weights are not supported. Remove them.")
    if not text.startswith("{"):
        is_spaced = text.count(",") != len(zeros) - 1 and len(_words(text)) == len(zeros)
        values = _words(text) if is_spaced else _values(text, source, line)
        return list(map(_unquoted, values)) if re.search("['\"<?]", text) else values
    cells = list(zeros)
    inside, closed, _ = text[1:].rpartition("}")
    for entry in filter(None, _values(inside, source, line) if closed else [text]):
        index, *value = entry.split(None, 1)
        if not (value and index.isdecimal() and int(index) < len(cells)):
            raise InputError(f"{source}, line {line}: {entry[:60]!r} is not an attribute's index and a value.")
        cells[int(index)] = _unquoted(value[0])
    return cells


def _words(text: str) -> list[str]:
    """Split as Weka does, at spaces as well as commas."""
    return [word for word in _WORD.findall(text) if not word.startswith("%")]


def _values(text: str, source: str, line: int) -> list[str]:
    """Split at the commas outside quotes, up to any comment. KEEL leaves values with spaces unquoted."""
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
    return "" if value in ("?", "<null>") else value
