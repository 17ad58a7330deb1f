"""A stored table, and what was understood of it."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from paratope.datasets.content import fingerprint
from paratope.datasets.formats.typed import stored_target
from paratope.datasets.labels import Label
from paratope.datasets.schema import Reading
from paratope.errors import InputError
from paratope.values import TEXT, type_of

_UNREADABLE = (OSError, pa.ArrowException, ValueError, KeyError, TypeError)


class DamagedError(InputError):
    """A stored file is missing, or is not as it was written."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        subject = f"Data set {name!r}" if name else "A data set"
        problem = "damaged" if path.exists() else "missing"
        super().__init__(f"{subject} cannot be used: {path} is {problem}. `paratope data add` of its file repairs it.")


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str
    path: Path
    fingerprint: str
    rows: int
    target: str | None
    features: list[str]
    text_features: list[str]
    time_features: dict[str, str]
    """`dates` or `durations`, for each feature that holds them."""
    classes: list[Label]
    class_counts: list[int]
    missing_cells: dict[str, int]
    """The count for each feature that has any."""
    missing_values: list[str]
    """What the user declared to mean a missing cell."""
    reading: Reading
    """What a model needs to read new files alike."""
    duplicates: int
    """Rows whose features repeat an earlier row's."""
    left_out: dict[str, str]
    """The reason for each column of the source that is not in the table."""
    set_aside: str | None
    """The fingerprint of a table of the columns that were left out unasked."""
    notes: list[str]

    @property
    def files(self) -> list[Path]:
        """Its table, then that of the columns that were set aside."""
        return [self.path.with_stem(key) for key in (self.fingerprint, self.set_aside) if key]

    def load(self) -> pd.DataFrame:
        """The features and the target. Text features are categories."""
        return load_stored(self.path, self.name)

    def load_set_aside(self) -> pd.DataFrame:
        """The columns that were left out unasked, row for row with `load`."""
        return load_stored(self.files[1], self.name) if self.set_aside else pd.DataFrame(index=range(self.rows))

    def check(self) -> None:
        """A quick look for a missing or broken file. Loading also finds a changed value."""
        for path in self.files:
            try:
                pq.read_metadata(path)
            except _UNREADABLE:
                raise DamagedError(path, self.name) from None


def load_stored(path: Path, name: str | None = None) -> pd.DataFrame:
    """A table of the store, checked against the fingerprint that it is named by. `name` is for the message."""
    try:
        schema = pq.read_schema(path)
        target = stored_target(schema, path)
        text = [field.name for field in schema if pa.types.is_string(field.type)]
        frame = pq.ParquetFile(path, read_dictionary=text).read().to_pandas()
    except InputError:
        raise
    except _UNREADABLE:
        raise DamagedError(path, name) from None
    for column in text:
        frame[column] = frame[column].cat.reorder_categories(sorted(frame[column].cat.categories))
    columns = {name: cells.array if type_of(cells) == "text" else cells.to_numpy() for name, cells in frame.items()}
    if fingerprint(columns, target) != path.stem:
        raise DamagedError(path, name)
    return frame.astype({target: TEXT}) if target in text else frame
