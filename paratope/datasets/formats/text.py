"""Turns the bytes of a text file, gzipped or not, into lines."""

import codecs
import gzip
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import charset_normalizer

from paratope.datasets import limits
from paratope.errors import InputError

_HEAD_BYTES = 1 << 22
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_FOREIGN_WORD = re.compile(rb"[\xc0-\xff]{4}")  # Greek or Cyrillic: Western words have no such run of accents
_ASK_FOR_ENCODING = "If it is a table, name its encoding with --encoding, such as cp1251, cp1252 or cp1253."


@dataclass(frozen=True)
class TextFile:
    path: Path
    compressed: bool
    encoding: str
    size: int
    """In bytes, after decompression."""

    @classmethod
    def detect(cls, path: Path, encoding: str | None, compressed: bool) -> Self:
        with gzip.open(path) if compressed else path.open("rb") as file:
            head = bytearray(file.read(_HEAD_BYTES))
            while not head[-1:].isascii() and len(head) < 2 * _HEAD_BYTES and (more := file.read(2)):
                head += more  # so as not to end inside a character
            size = file.seek(limits.MAX_TEXT_BYTES + 1) if compressed else path.stat().st_size
        limits.check_bytes(path.name, size, limits.MAX_TEXT_BYTES)
        encoding = encoding or _encoding_of(head, path.name)
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}. Try one such as cp1251 or latin-1.") from None
        return cls(path, compressed, codecs.lookup(encoding).name, size)

    def lines(self) -> Iterator[str]:
        """Each line, with its ending as \\n."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with io.TextIOWrapper(gzip.open(self.path) if self.compressed else self.path.open("rb"), encoding) as file:
            try:
                while line := file.readline(limits.MAX_LINE_LENGTH + 1):
                    if len(line) > limits.MAX_LINE_LENGTH:
                        raise InputError(f"{self.path.name} has a line of over {limits.MAX_LINE_LENGTH:,} characters.")
                    if "\0" in line:
                        raise InputError(f"{self.path.name} holds zero bytes, which text does not. {_ASK_FOR_ENCODING}")
                    yield line
            except UnicodeError:
                raise InputError(f"{self.path.name} is not all {self.encoding} text. {_ASK_FOR_ENCODING}") from None


def _encoding_of(head: bytearray, source: str) -> str:
    # The library's ranking suits prose and garbles tables of numbers, so the first of ours that decodes counts.
    matches = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=math.inf)
    encoding = min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)
    if encoding is None or (encoding == "cp1252" and _FOREIGN_WORD.search(head)):
        raise InputError(f"{source} is not UTF-8, UTF-16 or Windows-1252 text. {_ASK_FOR_ENCODING}")
    return encoding
