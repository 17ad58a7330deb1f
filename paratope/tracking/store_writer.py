"""Writing a study's store, which only the holder of its lock may do."""

import dataclasses
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import Timeout

from paratope.errors import InputError, StudyError
from paratope.records import Evidence, Finalist, SearchRecord, StudyRecord, Trial
from paratope.tracking.store import FORMAT_VERSION, StudyStore, damage, driver_lock

KEPT_PROBABILITIES = 30
"""For how many trials of a search, its best."""

_SCHEMA = f"""
BEGIN;
CREATE TABLE study (id INTEGER PRIMARY KEY CHECK (id = 0), record TEXT NOT NULL);
CREATE TABLE splits (dataset TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE searches (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE trials (
    search INTEGER, number INTEGER, state TEXT NOT NULL, loss REAL, record TEXT NOT NULL, proper REAL, seconds REAL,
    PRIMARY KEY (search, number));
CREATE INDEX ranking ON trials (search, state, loss, number, proper, seconds);
CREATE TABLE evidence (
    search INTEGER, number INTEGER, record TEXT NOT NULL, predictions BLOB, detectors BLOB, rules BLOB,
    PRIMARY KEY (search, number));
CREATE TABLE probabilities (search INTEGER, number INTEGER, loss REAL, content BLOB, PRIMARY KEY (search, number));
CREATE TABLE winners (search INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE winner_evidence (
    search INTEGER, part TEXT, record TEXT NOT NULL, predictions BLOB, detectors BLOB, rules BLOB, probabilities BLOB,
    PRIMARY KEY (search, part));
CREATE TABLE model_files (search INTEGER, name TEXT, content BLOB NOT NULL, PRIMARY KEY (search, name));
CREATE TABLE looks (dataset TEXT, subject TEXT, PRIMARY KEY (dataset, subject));
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_BLOBS = ("predictions", "detectors", "rules", "probabilities")


class StudyWriter(StudyStore):
    """Get it from `write_study`. A data set's winners go with whatever changes the trials that they came from."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._undecided: set[int] = set()
        """The searches whose data sets are known to have no winners."""
        with self._transaction():
            self._db.execute("PRAGMA journal_mode = WAL")
            # A power cut can then cost the last few trials, but never the file, and they are computed again.
            self._db.execute("PRAGMA synchronous = NORMAL")
            if self._version == 0:
                self._db.executescript(_SCHEMA)
                self._version = FORMAT_VERSION

    def describe(
        self, study: StudyRecord, searches: Iterable[SearchRecord], splits: Mapping[str, bytes] | None = None
    ) -> None:
        before = {search.id: (search.retired, search.outside) for search in self.searches()}
        with self._transaction():
            self._db.execute("REPLACE INTO study VALUES (0, ?)", (_json(study),))
            self._db.executemany("REPLACE INTO splits VALUES (?, ?)", (splits or {}).items())
            for search in searches:
                self._db.execute("REPLACE INTO searches VALUES (?, ?)", (search.id, _json(search)))
                if before.get(search.id) != (search.retired, search.outside):
                    self._drop_winners(search.id)

    def add_trial(self, trial: Trial, evidence: Evidence | None) -> None:
        loss = trial.losses[0] if trial.losses else None
        row = (trial.search, trial.number, trial.state, loss, _json(trial), trial.proper, trial.seconds)
        with self._transaction():
            self._db.execute("INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            if trial.search not in self._undecided:
                self._drop_winners(trial.search)
            if evidence:
                *columns, probabilities = _columns(evidence)
                self._db.execute("INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?)", (*row[:2], *columns))
                if probabilities and loss is not None:
                    self._keep_probabilities(trial, probabilities)
        self._undecided.add(trial.search)

    def set_winners(self, finalists: list[Finalist]) -> None:
        """All those of one data set."""
        self._undecided.clear()
        with self._transaction():
            self._drop_winners(finalists[0].winner.search)
            for finalist in finalists:
                self._add_winner(finalist)

    def count_look(self, dataset: str, subject: str) -> None:
        """Note that the test was scored. Scoring the same `subject` again tells nothing new."""
        with self._transaction():
            self._db.execute("REPLACE INTO looks VALUES (?, ?)", (dataset, subject))

    def _keep_probabilities(self, trial: Trial, content: bytes) -> None:
        loss = trial.losses[0] if trial.proper is None else trial.proper
        self._db.execute("INSERT INTO probabilities VALUES (?, ?, ?, ?)", (trial.search, trial.number, loss, content))
        beyond_the_best = """
            DELETE FROM probabilities WHERE rowid IN (
                SELECT rowid FROM probabilities WHERE search = ? ORDER BY loss, number LIMIT -1 OFFSET ?)"""
        self._db.execute(beyond_the_best, (trial.search, KEPT_PROBABILITIES))

    def _add_winner(self, finalist: Finalist) -> None:
        search = finalist.winner.search
        self._db.execute("INSERT INTO winners VALUES (?, ?)", (search, _json(finalist.winner)))
        for part, evidence in (("test", finalist.tested), ("search", finalist.searched)):
            if evidence:
                row = (search, part, *_columns(evidence))
                self._db.execute("INSERT INTO winner_evidence VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        files = [(search, name, content) for name, content in finalist.model_files.items()]
        self._db.executemany("INSERT INTO model_files VALUES (?, ?, ?)", files)

    def _drop_winners(self, search: int) -> None:
        """Of the search's whole data set: the ensemble and the recommendation depend on all its searches."""
        of_its_dataset = """
            SELECT id FROM searches WHERE json_extract(record, '$.dataset') = (
                SELECT json_extract(record, '$.dataset') FROM searches WHERE id = ?)"""
        if self._row("SELECT 1 FROM winners"):
            for table in ("winners", "winner_evidence", "model_files"):
                self._db.execute(f"DELETE FROM {table} WHERE search IN ({of_its_dataset})", (search,))

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            raise StudyError(
                f"Cannot write to {self.folder}: {error}. Stored trials are safe; free some space and run it again."
            ) from error
        except sqlite3.DatabaseError as error:
            raise damage(self.folder, error) from error


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the study's only writer. The lock ends with the process, however that ends."""
    try:
        lock = driver_lock(folder).acquire(timeout=0.5)  # `is_running` may be holding it for a moment
    except Timeout:
        raise InputError(f"The study {folder.name!r} is already running in another process.") from None
    with lock:
        yield


@contextmanager
def write_study(folder: Path) -> Iterator[StudyWriter]:
    """Open or create a study as its only writer."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder), StudyWriter(folder) as writer:
        yield writer


def _columns(evidence: Evidence) -> tuple[Any, ...]:
    record = _fields(evidence)
    blobs = [record.pop(name) for name in _BLOBS]
    return _json(record), *blobs


def _fields(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


_json = json.JSONEncoder(default=_fields, separators=(",", ":")).encode
