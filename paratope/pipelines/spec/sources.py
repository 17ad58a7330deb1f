"""Finding a study's tables: those that it has stored, those that a fingerprint names, and new ones."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from paratope.errors import InputError
from paratope.pipelines.spec.changes import changed_cells, differences, refusal
from paratope.pipelines.spec.data import load_table, prepare_data
from paratope.pipelines.spec.study_file import DataSection, StudyFile
from paratope.pipelines.tasks.table import SplitId, Table
from paratope.read_options import ReadOptions
from paratope.records import DataRecord
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace, checked_name

_SHORT_SECONDS = 600  # with less time, a nested test's five further searches cost too much
_TUNED_ON_TEST = (
    "There is no test score: these parameters were tuned on the rows that would be tested. "
    "The export's study.yaml gives the original score again."
)


@dataclass(frozen=True)
class Sources:
    study: StudyFile
    task: str
    folder: Path
    """What the study's paths are relative to."""
    workspace: Workspace
    store: StudyStore | None
    """The study's earlier runs."""

    def tables(self) -> dict[str, tuple[DataRecord, Table]]:
        stored = self.store.study().datasets if self.store else {}
        found = {}
        for section in self.study.datasets:
            name, table = section.name, None
            if name in stored and self._names(section, stored[name]):
                record = stored[name]
            else:
                name, record, table = self._find(section)
            if checked_name(name) in found:
                raise InputError(f"Two data sets are called {name!r}. Give one of them a `name`.")
            if self.store and name in stored:
                if record.fingerprint != stored[name].fingerprint and table is not None:
                    record = self._with_stored_categories(section, stored[name], table) or record
                self._check_unchanged(name, stored[name], record)
                record = stored[name]
                table = load_table(self.workspace, record, self.store.splits(name), self.study, self.task)
            assert table is not None
            found[name] = record, table
        return found

    def _names(self, section: DataSection, record: DataRecord) -> bool:
        """Whether the section asks for this stored table, so that nothing need be read."""
        return section.fingerprint == record.fingerprint and self._path(section.test) in (None, record.test_source)

    def _find(self, section: DataSection) -> tuple[str, DataRecord, Table]:
        if section.fingerprint is None:
            return self._read(section)
        if not re.fullmatch(r"[0-9a-f]{32}", section.fingerprint):
            raise InputError(f"A fingerprint has 32 hexadecimal digits; got {section.fingerprint!r:.60}.")
        kept = self.workspace.datasets / "tables" / f"{section.fingerprint}.parquet"
        try:
            name, record, table = self._read(section)
            if record.fingerprint != section.fingerprint:
                raise InputError(
                    f"{section.source} has changed: it no longer has the fingerprint that the study names."
                )
        except InputError as error:
            if not kept.exists():
                advice = "Point `source` at the original table, or use an export that was made --with-data."
                raise InputError(f"{error} {advice}") from None
            return self._read(section.model_copy(update={"source": kept, "options": ReadOptions()}))
        return name, record, table

    def _read(self, section: DataSection) -> tuple[str, DataRecord, Table]:
        timeout = self.study.search.timeout
        is_hurried = timeout is not None and timeout < _SHORT_SECONDS
        name, record, table = prepare_data(
            section, self.study, self.task, self.folder, self.workspace, is_hurried=is_hurried
        )
        record = replace(record, source=self._path(section.source), options=_given(section.options))
        record = replace(record, test_source=self._path(section.test), held_out=section.held_out)
        if record.test in ("holdout", "nested") and self._is_tuned_on_its_test(section, record, table):
            record = replace(record, test="none", caveat=_TUNED_ON_TEST)
        return name, record, table

    def _path(self, source: Any) -> str | None:
        """The user's file, if the source is one."""
        if not isinstance(source, str | Path):
            return None
        path = self.folder / Path(source).expanduser()
        is_file = path.is_file() or (path.is_dir() and any(path.glob("**/*.parquet")))
        return str(path.resolve()) if is_file else None

    def _is_tuned_on_its_test(self, section: DataSection, record: DataRecord, table: Table) -> bool:
        if section.held_out is None:  # the first release's best.yaml does not say, and its splits were others
            return bool(re.search(r"-trial-\d+$", self.study.name)) and str(section.source).endswith("/data.parquet")
        return record.test == "nested" or section.held_out != held_out(record, table)

    def _with_stored_categories(self, section: DataSection, stored: DataRecord, table: Table) -> DataRecord | None:
        """The first release took dates for categories. Read like that, the file may still be the study's table."""
        times = table.features.select_dtypes(["datetime", "timedelta"]).columns
        if times.empty:
            return None
        options = replace(section.options, text=(*section.options.text, *times))
        _, record, _ = self._read(section.model_copy(update={"options": options}))
        return record if record.fingerprint == stored.fingerprint else None

    def _check_unchanged(self, name: str, was: DataRecord, now: DataRecord) -> None:
        changes = []
        if was.target != now.target:
            changes.append(f"the target of the data set {name} changed from {was.target} to {now.target}")
        elif was.fingerprint != now.fingerprint:
            changes.append(f"the data set {name} changed: {self._changed_cells(was.file, now.file, now.target)}")
        elif was.test_file != now.test_file:
            changes.append(f"the test file of the data set {name} changed")
        for key in ("normal", "weight", *(["positive"] if was.positive is not None else [])):
            changes += differences(f"datasets.{name}.{key}", getattr(was, key), getattr(now, key))
        if changes:
            raise refusal(self.study.name, changes)

    def _changed_cells(self, was: str, now: str, target: str | None) -> str:
        if not (self.workspace.datasets / was).exists():
            return "its contents are others"
        return changed_cells(*(pd.read_parquet(self.workspace.datasets / file) for file in (was, now)), target)  # type: ignore[call-arg]


def held_out(record: DataRecord, table: Table) -> str:
    """Names the rows of the table that its search never saw."""
    if record.test != "holdout":
        return "none"
    rows = table.splits[SplitId("test")].scored.astype("<i4")
    return hashlib.sha256(record.fingerprint.encode() + rows.tobytes()).hexdigest()[:16]


def _given(options: ReadOptions) -> dict[str, Any]:
    given = {key: value for key, value in vars(options).items() if value != getattr(ReadOptions, key)}
    return {key: list(value) if isinstance(value, tuple) else value for key, value in given.items()}
