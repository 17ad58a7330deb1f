"""Pickling an object so that its arrays are not copied when it is unpickled."""

import pickle
import secrets
from typing import Any

import cloudpickle
import numpy as np

_ALIGNMENT = 64
_MOST_RESIDENTS = 16
_residents: dict[str, Any] = {}


def read_only_view(content: Any) -> Any:
    """Another object like `content`, with read-only views of its arrays and caches of its own."""
    head, *arrays = _pickled(content)
    return pickle.loads(head, buffers=arrays)


class Packed:
    """An object as one array of bytes, which Ray maps from the node's shared memory into each worker.

    A worker unpickles a `resident` one once, and keeps it with whatever it caches.
    """

    def __init__(self, content: Any, resident: bool) -> None:
        self._key = secrets.token_hex(16) if resident else None
        parts = _pickled(content)
        sizes = np.array([len(part) for part in parts])
        padded = sizes + -sizes % _ALIGNMENT
        starts = padded.cumsum() - padded
        self._spans = np.column_stack([starts, starts + sizes])
        self._bytes = np.zeros(padded.sum(), np.uint8)
        for part, (start, stop) in zip(parts, self._spans, strict=True):
            self._bytes[start:stop] = np.frombuffer(part, np.uint8)

    def unpack(self) -> Any:
        if self._key in _residents:
            return _residents[self._key]
        head, *arrays = (self._bytes[start:stop].data for start, stop in self._spans)
        content = pickle.loads(head, buffers=arrays)
        if self._key:
            if len(_residents) == _MOST_RESIDENTS:
                del _residents[next(iter(_residents))]
            _residents[self._key] = content
        return content


def _pickled(content: Any) -> list[memoryview]:
    """The pickle, then the memory of each array in it."""
    arrays: list[pickle.PickleBuffer] = []
    head = cloudpickle.dumps(content, protocol=5, buffer_callback=arrays.append)
    return [memoryview(head), *(array.raw().toreadonly() for array in arrays)]
