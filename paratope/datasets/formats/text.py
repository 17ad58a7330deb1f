"""Turns the bytes of a text file, gzipped or not, into lines."""

import codecs
import gzip
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import charset_normalizer

from paratope.datasets import limits
from paratope.errors import InputError

_BLOCK_BYTES = 1 << 22
_ASK_FOR_ENCODING = "If it is a table, name its encoding with --encoding, such as cp1251, cp1252 or cp1253."


@dataclass(frozen=True)
class TextFile:
    path: Path
    compressed: bool
    encoding: str

    @classmethod
    def detect(cls, path: Path, encoding: str | None, compressed: bool) -> Self:
        with _open(path, compressed) as file:
            head = bytearray(file.read(_BLOCK_BYTES))
            while not head[-1:].isascii() and len(head) < 2 * _BLOCK_BYTES and (more := file.read(2)):
                head += more  # so as not to end inside a character
        encoding = encoding or _encoding_of(head, path.name)
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}. Try one such as cp1251 or latin-1.") from None
        return cls(path, compressed, codecs.lookup(encoding).name)

    @cached_property
    def size(self) -> int:
        """In bytes, after decompression, which stops once it is past the limit."""
        if not self.compressed:
            return self.path.stat().st_size
        with gzip.open(self.path) as file:
            return file.seek(limits.MAX_TEXT_BYTES + 1)

    def check_size(self) -> None:
        limits.check_bytes(self.path.name, self.size, limits.MAX_TEXT_BYTES)

    def blocks(self) -> Iterator[str]:
        """The text in large pieces, for counting."""
        with io.TextIOWrapper(_open(self.path, self.compressed), self.encoding, errors="replace") as file:
            while block := file.read(_BLOCK_BYTES):
                yield block

    def lines(self) -> Iterator[str]:
        """Each line, with its ending as \\n."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with io.TextIOWrapper(_open(self.path, self.compressed), encoding) as file:
            try:
                while line := file.readline(limits.MAX_LINE_LENGTH + 1):
                    if len(line) > limits.MAX_LINE_LENGTH:
                        raise InputError(f"{self.path.name} has a line of over {limits.MAX_LINE_LENGTH:,} characters.")
                    if "\0" in line:
                        raise InputError(f"{self.path.name} holds zero bytes, which text does not. {_ASK_FOR_ENCODING}")
                    yield line
            except UnicodeError:
                raise InputError(f"{self.path.name} is not all {self.encoding} text. {_ASK_FOR_ENCODING}") from None


def _open(path: Path, compressed: bool) -> Any:
    return gzip.open(path) if compressed else path.open("rb")


def _encoding_of(head: bytearray, source: str) -> str:
    # The library judges text by how much it looks like prose, which tables do not. With one character to judge,
    # it goes by the byte-order mark, then by what decodes, UTF-8 first.
    match = charset_normalizer.from_bytes(
        bytes(head), cp_isolation=["utf_8", "utf_16", "cp1252"], steps=1, chunk_size=1, threshold=math.inf
    ).best()
    if match is None:
        raise InputError(f"{source} is not UTF-8, UTF-16 or Windows-1252 text. {_ASK_FOR_ENCODING}")
    return match.encoding
