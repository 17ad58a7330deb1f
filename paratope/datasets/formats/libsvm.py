"""The sparse format of libsvm and SVMlight: a label, then INDEX:VALUE for each feature that is not zero."""

import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa

from paratope.datasets import limits
from paratope.datasets.formats.rows import in_parts
from paratope.datasets.formats.text import TextFile
from paratope.datasets.raw import Expected, RawTable
from paratope.errors import InputError

_LINE = re.compile(r"[-+]?[\d.]++(\s++(qid|\d++):[-+.\deE]++)*+")
_TIME_OF_DAY = re.compile(r"\S+(\s+\d\d:[0-5]\d)*")


def is_libsvm(file: TextFile) -> bool:
    lines = list(islice(_records(file), 50))
    return all(map(_LINE.fullmatch, lines)) and not all(map(_TIME_OF_DAY.fullmatch, lines))


def read_libsvm(file: TextFile, expected: Expected | None) -> Iterator[RawTable]:
    from sklearn.datasets import load_svmlight_file

    source = file.path.name
    for records in in_parts(_records(file), len(expected.names) if expected else None):
        try:
            features, labels = load_svmlight_file(io.BytesIO("\n".join(records).encode()), zero_based=True)
        except (ValueError, OverflowError) as error:
            raise InputError(f"Cannot read {source} as libsvm: {error}.") from None
        first = int(features.indices.min(initial=1) > 0)  # most files count from 1
        limits.check_shape(source, len(labels), features.shape[1] - first + 1)
        dense = features.toarray(order="F")
        columns = {f"feature_{index}": dense[:, index] for index in range(first, dense.shape[1])}
        omitted = [name for name in expected.names if re.fullmatch(r"feature_\d+", name)] if expected else []
        columns = dict.fromkeys(omitted, np.zeros(len(labels))) | columns | {"label": labels}
        cells = {name: pa.chunked_array([column]) for name, column in columns.items()}
        yield RawTable(source, cells, declared_target="label")


def _records(file: TextFile) -> Iterator[str]:
    """The lines that hold more than a comment."""
    return filter(None, (line.partition("#")[0].strip() for line in file.lines()))
