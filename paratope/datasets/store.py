"""The data sets of a workspace.

tables/FINGERPRINT.parquet   a table, never changed once written
names/NAME.json              what the user calls a table, and what was understood when it was added
downloads/                   scikit-learn's copies of OpenML files
"""

import builtins
import json
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from filelock import FileLock

from paratope.datasets.columns import Column
from paratope.datasets.content import count_duplicates, fingerprint
from paratope.datasets.curation import Curated, curate
from paratope.datasets.formats import read_file
from paratope.datasets.formats.typed import FORMAT, check_format, from_frame, write_stored
from paratope.datasets.labels import Label
from paratope.datasets.public import PUBLIC_NAMES, is_public, read_public
from paratope.datasets.raw import RawTable, match_name, split_commas
from paratope.datasets.writing import atomically
from paratope.errors import InputError, suggestion
from paratope.read_options import DEFAULT_OPTIONS, ReadOptions
from paratope.workspace import checked_name


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A stored table, and what was understood of it."""

    name: str
    path: Path
    fingerprint: str
    rows: int
    target: str | None
    features: list[str]
    text_features: list[str]
    classes: list[Label]
    class_counts: list[int]
    missing_cells: dict[str, int]
    """The count for each feature that has any."""
    missing_values: list[str]
    """What the user declared to mean a missing cell. A model needs it to read new files alike."""
    duplicates: int
    """Rows whose features repeat an earlier row's."""
    left_out: dict[str, str]
    """The reason for each column of the source that is not in the table."""
    set_aside: str | None
    """The fingerprint of a table of the columns that were left out unasked."""
    notes: list[str]

    def load(self) -> pd.DataFrame:
        """The features and the target. Text features are categories."""
        frame = pq.ParquetFile(self.path, read_dictionary=self.text_features).read().to_pandas()
        for name in self.text_features:
            frame[name] = frame[name].cat.reorder_categories(sorted(frame[name].cat.categories))
        return frame


class DatasetStore:
    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).absolute()

    def add(
        self,
        source: str | Path | pd.DataFrame,
        options: ReadOptions = DEFAULT_OPTIONS,
        *,
        name: str | None = None,
        base: Path = Path(),
        need_target: bool = True,
    ) -> Dataset:
        """Store a file, a stored or public data set, or a frame.

        A `name` that is still free then refers to the result. One that is taken keeps its meaning; see `assign`.
        """
        chosen = default_name(source) if name is None else checked_name(name)
        raw, earlier, options = self._read(source, options, base)
        dataset = self._describe(chosen, curate(raw, options, need_target), raw.notes, options)
        if earlier:
            dataset = _with_history(dataset, earlier)
        if name is not None and not is_public(name):
            with FileLock(self.root / "names.lock"):
                if name not in self.names():
                    self._write_record(dataset)
        return dataset

    def assign(self, dataset: Dataset) -> Dataset | None:
        """Make the data set's name refer to it. Returns the other data set that had the name, if there was one."""
        with FileLock(self.root / "names.lock"):
            before = self.get(dataset.name) if dataset.name in self.names() else None
            self._write_record(dataset)
        return before if before and before.fingerprint != dataset.fingerprint else None

    def get(self, name: str) -> Dataset:
        if name not in (names := self.names()):
            raise InputError(f"There is no stored data set {name!r}. {suggestion(name, names)}")
        path = self._record(name)
        try:
            record = json.loads(path.read_bytes())
        except ValueError:
            raise InputError(f"{path} is damaged. Delete it and add the data set again.") from None
        check_format(record.pop("format"), str(path))
        return Dataset(**record, name=name, path=self._table(record["fingerprint"]))

    def names(self) -> builtins.list[str]:
        return sorted(record.stem for record in self.root.glob("names/*.json"))

    def list(self) -> builtins.list[Dataset]:
        return [self.get(name) for name in self.names()]

    def _read(
        self, source: str | Path | pd.DataFrame, options: ReadOptions, base: Path
    ) -> tuple[RawTable, Dataset | None, ReadOptions]:
        """The source's table, the stored data set that it is if any, and the options that remain to be applied."""
        if isinstance(source, pd.DataFrame):
            return from_frame(source, "The data frame"), None, options
        path = base / Path(source).expanduser()
        if isinstance(source, str) and not path.is_file():
            if source in self.names():
                earlier = self.get(source)
                drop = [name for name in options.drop if not match_name(str(name), earlier.left_out)]
                return self._reopen(earlier, options), earlier, replace(options, drop=tuple(drop))
            if is_public(source):
                return read_public(source, self.root / "downloads"), None, options
            if not path.exists() and path.stem == source:
                known = [*self.names(), *PUBLIC_NAMES]
                raise InputError(f"There is no file or data set {source!r}. {suggestion(source, known)}")
        return read_file(path, options), None, options

    def _reopen(self, dataset: Dataset, options: ReadOptions) -> RawTable:
        """A stored table, with the columns that had been set aside and are now asked for."""
        raw = read_file(dataset.path, options)
        raw.source = dataset.name
        if dataset.set_aside:
            aside = read_file(self._table(dataset.set_aside), options)
            wanted = options.keep if options.target is None else (*options.keep, options.target)
            for one in split_commas(wanted, aside.columns):
                if name := match_name(one, aside.columns):
                    raw.columns[name] = aside.columns[name]
            raw.declared_text |= aside.declared_text
        return raw

    def _describe(self, name: str, table: Curated, notes: builtins.list[str], options: ReadOptions) -> Dataset:
        features = {name: column for name, column in table.columns.items() if name != table.target}
        rows = len(next(iter(features.values())))
        counts = pd.Series([] if table.target is None else table.columns[table.target]).value_counts().sort_index()
        duplicates = count_duplicates(features.values(), rows)
        if duplicates:
            notes = [*notes, f"Duplicate rows, whose features repeat an earlier row's, are kept: {duplicates:,}."]
        stored = self._put(table.columns, table.target)
        return Dataset(
            name=name,
            path=self._table(stored),
            fingerprint=stored,
            rows=rows,
            target=table.target,
            features=list(features),
            text_features=[name for name, column in features.items() if isinstance(column, pd.Categorical)],
            classes=counts.index.tolist(),
            class_counts=counts.tolist(),
            missing_cells={
                name: n for name, column in features.items() if (n := int(np.count_nonzero(pd.isna(column))))
            },
            missing_values=[str(value) for value in options.missing],
            duplicates=duplicates,
            left_out=table.left_out,
            set_aside=self._put(table.set_aside, None) if table.set_aside else None,
            notes=notes,
        )

    def _put(self, columns: dict[str, Column], target: str | None) -> str:
        key = fingerprint(columns, target)
        if not self._table(key).exists():
            with atomically(self._table(key)) as draft:
                write_stored(columns, target, draft)
        return key

    def _write_record(self, dataset: Dataset) -> None:
        # Without paths, so that a workspace can be moved.
        record = {key: value for key, value in asdict(dataset).items() if key not in ("name", "path")}
        with atomically(self._record(dataset.name)) as draft:
            draft.write_text(json.dumps({"format": FORMAT, **record}))

    def _table(self, key: str) -> Path:
        return self.root / "tables" / f"{key}.parquet"

    def _record(self, name: str) -> Path:
        return self.root / "names" / f"{checked_name(name)}.json"


def default_name(source: str | Path | pd.DataFrame) -> str:
    """A valid name that recalls the source."""
    if isinstance(source, pd.DataFrame):
        return "data"
    stem = re.sub(r"(?i)(\.(csv|tsv|tab|txt|data?|arff|xls[xmb]?|ods|parquet|pq|gz))+$", "", Path(source).name)
    return re.sub(r"[^\w .+-]+", "-", stem)[:100].lstrip(" .+-").rstrip(" .-") or "data"


def _with_history(dataset: Dataset, earlier: Dataset) -> Dataset:
    """Carry over what was learnt from the original file."""
    if dataset.fingerprint == earlier.fingerprint:
        return replace(earlier, name=dataset.name)
    gone = {name: why for name, why in earlier.left_out.items() if name not in (*dataset.features, dataset.target)}
    return replace(
        dataset, left_out=gone | dataset.left_out, missing_values=[*earlier.missing_values, *dataset.missing_values]
    )
