"""The data sets of a workspace.

tables/FINGERPRINT.parquet   a table, never changed once written, unless to repair it
names/NAME.json              what the user calls a table, and what was understood when it was added
downloads/                   scikit-learn's copies of OpenML files
"""

import re
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from paratope.datasets.content import count_duplicates, fingerprint
from paratope.datasets.curation import Curated
from paratope.datasets.dataset import DamagedError, Dataset, load_stored
from paratope.datasets.formats.typed import write_stored
from paratope.datasets.like import curate_like
from paratope.datasets.names import read_record, write_record
from paratope.datasets.public import PUBLIC_NAMES, is_public, read_public
from paratope.datasets.sources import Found, curate_source, other_than, read_source, with_history
from paratope.datasets.writing import atomically
from paratope.errors import InputError, suggestion
from paratope.read_options import DEFAULT_OPTIONS, ReadOptions
from paratope.values import Column, type_of
from paratope.values.times import DTYPES
from paratope.workspace import checked_name

Source: TypeAlias = str | Path | pd.DataFrame

_SUFFIXES = r"(?i)(\.(csv|tsv|tab|txt|data?|arff|libsvm|svm|xls[xmb]?|ods|parquet|pq|gz))+$"


class DatasetStore:
    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).absolute()

    def add(
        self,
        source: Source,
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
        found = self._find(source, base)
        dataset = self._store(chosen, curate_source(found, options, need_target))
        if isinstance(found, Dataset):
            dataset = with_history(dataset, found)
        if name is not None and not is_public(name):
            with self._lock():
                if name not in self.names():
                    write_record(dataset, self._record(name))
        return dataset

    def peek(
        self, source: Source, options: ReadOptions = DEFAULT_OPTIONS, *, base: Path = Path(), need_target: bool = True
    ) -> pd.DataFrame:
        """The table that `add` would store. What a stored data set has lost is absent, even if it is to be kept."""
        found = self._find(source, base)
        if isinstance(found, Dataset):
            lost = found.left_out.keys() - set(found.load_set_aside())
            options = replace(options, keep=other_than(lost, options.keep))
        return pd.DataFrame(curate_source(found, options, need_target).columns)

    def add_like(
        self,
        source: Source,
        dataset: Dataset,
        options: ReadOptions = DEFAULT_OPTIONS,
        *,
        base: Path = Path(),
        optional: Collection[str] = (),
    ) -> Dataset:
        """Store test rows, read as `dataset` was with `options`. They may lack the `optional` features.

        Every row is kept. The labels are text, and are missing where a row has none or is not of the chosen classes.
        """
        found = self._find(source, base)
        rows = found.load() if isinstance(found, Dataset) else found
        raw = rows if isinstance(rows, Path) else read_source(rows, DEFAULT_OPTIONS)
        return self._store(default_name(source), curate_like(raw, dataset, options, optional))

    def assign(self, dataset: Dataset) -> Dataset | None:
        """Make the data set's name refer to it. Returns the other data set that had the name, if there was one."""
        with self._lock():
            before = self._intact_records().get(dataset.name)
            write_record(dataset, self._record(dataset.name))
        return before if before and before.fingerprint != dataset.fingerprint else None

    def get(self, name: str) -> Dataset:
        dataset = read_record(self._existing_record(name), self.root / "tables")
        dataset.check()
        return dataset

    def names(self) -> list[str]:
        return sorted(record.stem for record in self.root.glob("names/*.json"))

    def files_of(self, name: str) -> list[str]:
        """The data set's tables, as paths below the root. Of a damaged record none are known."""
        self._existing_record(name)
        dataset = self._intact_records().get(name)
        return [path.relative_to(self.root).as_posix() for path in dataset.files] if dataset else []

    def delete(self, name: str, spared: Collection[str] = ()) -> None:
        """Forget the name, and remove those of its `files_of` that are not `spared` and have no other name."""
        with self._lock():
            files = [self.root / file for file in self.files_of(name) if file not in spared]
            self._record(name).unlink()
            named = {path for dataset in self._intact_records().values() for path in dataset.files}
            for path in set(files) - named:
                path.unlink(missing_ok=True)

    def _find(self, source: Source, base: Path) -> Found:
        if isinstance(source, pd.DataFrame):
            return source
        path = base / Path(source).expanduser()
        if isinstance(source, str) and not path.is_file():
            if source in self.names():
                return self.get(source)
            if is_public(source):
                return read_public(source, self.root / "downloads")
            if not path.exists() and path.stem == source:
                known = [*self.names(), *PUBLIC_NAMES]
                raise InputError(f"There is no file or data set {source!r}. {suggestion(source, known)}")
        return path

    def _store(self, name: str, table: Curated) -> Dataset:
        features = {name: column for name, column in table.columns.items() if name != table.target}
        types = {name: type_of(column) for name, column in features.items()}
        gaps = {name: int(np.count_nonzero(pd.isna(column))) for name, column in features.items()}
        rows = len(next(iter(features.values())))
        counts = pd.Series([] if table.target is None else table.columns[table.target]).value_counts().sort_index()
        duplicates = count_duplicates(features.values(), rows)
        duplicate_note = f"Duplicate rows, whose features repeat an earlier row's, are kept: {duplicates:,}."
        path = self._put(table.columns, table.target)
        return Dataset(
            name=name,
            path=path,
            fingerprint=path.stem,
            rows=rows,
            target=table.target,
            features=list(features),
            text_features=[name for name in features if types[name] == "text"],
            time_features={name: types[name] for name in features if types[name] in DTYPES},
            classes=counts.index.tolist(),
            class_counts=counts.tolist(),
            missing_cells={name: count for name, count in gaps.items() if count},
            missing_values=table.reading.get("missing", []),
            reading=table.reading,
            duplicates=duplicates,
            left_out=table.left_out,
            set_aside=self._put(table.set_aside, None).stem if table.set_aside else None,
            notes=[*table.notes, duplicate_note] if duplicates else table.notes,
        )

    def _put(self, columns: dict[str, Column], target: str | None) -> Path:
        """Write the table, unless it is there and intact."""
        path = self.root / "tables" / f"{fingerprint(columns, target)}.parquet"
        try:
            load_stored(path)
        except DamagedError:
            with atomically(path) as draft:
                write_stored(columns, target, draft)
        return path

    def _intact_records(self) -> dict[str, Dataset]:
        records = {}
        for name in self.names():
            with suppress(DamagedError):
                records[name] = read_record(self._record(name), self.root / "tables")
        return records

    def _existing_record(self, name: str) -> Path:
        if name not in (names := self.names()):
            raise InputError(f"There is no stored data set {name!r}. {suggestion(name, names)}")
        return self._record(name)

    def _record(self, name: str) -> Path:
        return self.root / "names" / f"{checked_name(name)}.json"

    def _lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock  # which `predict` does not need

        return FileLock(self.root / "names.lock")


def default_name(source: Source) -> str:
    """A valid name that recalls the source."""
    if isinstance(source, pd.DataFrame):
        return "data"
    stem = re.sub(_SUFFIXES, "", Path(source).name)
    return re.sub(r"[^\w .+-]+", "-", stem)[:100].lstrip(" .+-").rstrip(" .-") or "data"
