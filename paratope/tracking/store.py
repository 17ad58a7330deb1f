"""A study's one SQLite file. Its driver writes it; anything may read it at any time.

A trial is written once, whole, when it ends. One that was cut short leaves no trace, and is proposed again on resume.
"""

import dataclasses
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from paratope.errors import InputError, StudyError
from paratope.records import Confusion, DataRecord, Evidence, SearchRecord, Standing, StudyRecord, Trial, Winner
from paratope.workspace import STORE_FILE

FORMAT_VERSION = 1
_WINNER = -1  # stands for the trial number where evidence belongs to a search's winner

_SCHEMA = f"""
BEGIN;
CREATE TABLE study (id INTEGER PRIMARY KEY CHECK (id = 0), record TEXT NOT NULL);
CREATE TABLE searches (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE trials (
    search INTEGER, number INTEGER, state TEXT NOT NULL, loss REAL, record TEXT NOT NULL, PRIMARY KEY (search, number));
CREATE INDEX ranking ON trials (search, state, loss, number);
CREATE TABLE evidence (
    search INTEGER, number INTEGER, record TEXT NOT NULL, predictions BLOB, detectors BLOB,
    PRIMARY KEY (search, number));
CREATE TABLE winners (search INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE model_files (search INTEGER, name TEXT, content BLOB NOT NULL, PRIMARY KEY (search, name));
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class StudyStore:
    """Read access to the study in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._db = sqlite3.connect(folder / STORE_FILE, timeout=60, check_same_thread=False)
        self._version = self._db.execute("PRAGMA user_version").fetchone()[0]
        if self._version > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer Paratope (format {self._version}). Upgrade to open it.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Within this, reads agree with each other even though the driver goes on writing."""
        with self._db:
            self._db.execute("BEGIN")
            yield

    @property
    def is_running(self) -> bool:
        try:
            with _driver_lock(self.folder).acquire(blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # a read-only copy
            return False

    @property
    def is_empty(self) -> bool:
        return self._version == 0 or self._record("SELECT record FROM study") is None

    def study(self) -> StudyRecord:
        if self.is_empty:
            raise InputError(f"The study in {self.folder} has not started yet.")
        record = self._record("SELECT record FROM study")
        return StudyRecord(**record | {"datasets": {name: DataRecord(**d) for name, d in record["datasets"].items()}})

    def searches(self) -> list[SearchRecord]:
        return [SearchRecord(**record) for record in self._records("SELECT record FROM searches ORDER BY id")]

    def trials(self, search: int, start: int = 0, limit: int = -1) -> Iterator[Trial]:
        """Finished trials in order, from number `start`. While a study runs, the latest numbers can have gaps."""
        query = "SELECT record FROM trials WHERE search = ? AND number >= ? ORDER BY number LIMIT ?"
        return (Trial(**record) for record in self._records(query, search, start, limit))

    def trial(self, search: int, number: int) -> Trial | None:
        record = self._record("SELECT record FROM trials WHERE search = ? AND number = ?", search, number)
        return record and Trial(**record)

    def next_number(self, search: int) -> int:
        """One past the highest trial number."""
        return int(
            self._db.execute("SELECT ifnull(max(number) + 1, 0) FROM trials WHERE search = ?", (search,)).fetchone()[0]
        )

    def best(self, search: int) -> Trial | None:
        """The complete trial with the best score. Ties go to the further objectives, then to the earliest."""
        query = """
            SELECT record FROM trials WHERE search = ?1 AND state = 'complete'
            AND loss = (SELECT min(loss) FROM trials WHERE search = ?1 AND state = 'complete') ORDER BY number"""
        tied = (Trial(**record) for record in self._records(query, search))
        first = next(tied, None)
        return min(first, *tied, first, key=lambda trial: trial.losses) if first and first.losses[1:] else first

    def evidence(self, trial: Trial) -> Evidence | None:
        """None for a failed or pruned trial. A repeated configuration has the evidence of its first trial."""
        return self._evidence(trial.search, trial.number if trial.duplicate_of is None else trial.duplicate_of)

    def winner_evidence(self, winner: Winner) -> Evidence:
        """The test's confusion matrix and predictions, and the detectors of the model refitted on all rows."""
        evidence = self._evidence(winner.search, _WINNER)
        assert evidence is not None
        return evidence

    def model_files(self, winner: Winner) -> dict[str, bytes]:
        """The refitted model. Empty for an outer fold's search and for a selection of tests."""
        return dict(self._db.execute("SELECT name, content FROM model_files WHERE search = ?", (winner.search,)))

    def standing(self, search: SearchRecord) -> Standing:
        counts = dict(self._db.execute("SELECT state, count(*) FROM trials WHERE search = ? GROUP BY 1", (search.id,)))
        record = self._record("SELECT record FROM winners WHERE search = ?", search.id)
        winner = Winner(**record) if record and record["trials_seen"] == sum(counts.values()) else None
        return Standing(search=search, counts=counts, best=self.best(search.id), winner=winner)

    def standings(self) -> list[Standing]:
        return [self.standing(search) for search in self.searches()]

    def _evidence(self, search: int, number: int) -> Evidence | None:
        query = "SELECT record, predictions, detectors FROM evidence WHERE search = ? AND number = ?"
        if (row := self._db.execute(query, (search, number)).fetchone()) is None:
            return None
        record = json.loads(row[0])
        confusion = record["confusion"] and Confusion(**record["confusion"])
        return Evidence(**record | {"confusion": confusion}, predictions=row[1], detectors=row[2])

    def _records(self, query: str, *args: Any) -> Iterator[Any]:
        with closing(self._db.execute(query, args)) as rows:
            for (record,) in rows:
                yield json.loads(record)

    def _record(self, query: str, *args: Any) -> Any:
        return next(self._records(query, *args), None)


class StudyWriter(StudyStore):
    """The driver's access. Get it from `write_study`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        with self._transaction():
            self._db.execute("PRAGMA journal_mode = WAL")
            # A power cut can then cost the last few trials, but never the file, and they are computed again.
            self._db.execute("PRAGMA synchronous = NORMAL")
            if self._version == 0:
                self._db.executescript(_SCHEMA)
                self._version = FORMAT_VERSION

    def describe(self, study: StudyRecord, searches: Iterable[SearchRecord]) -> None:
        with self._transaction():
            self._db.execute("REPLACE INTO study VALUES (0, ?)", (_json(study),))
            self._db.executemany("REPLACE INTO searches VALUES (?, ?)", [(s.id, _json(s)) for s in searches])

    def add_trial(self, trial: Trial, evidence: Evidence | None) -> None:
        row = (trial.search, trial.number, trial.state, trial.losses[0] if trial.losses else None, _json(trial))
        with self._transaction():
            self._db.execute("INSERT INTO trials VALUES (?, ?, ?, ?, ?)", row)
            if evidence:
                self._put_evidence(trial.search, trial.number, evidence)

    def set_winner(self, winner: Winner, evidence: Evidence, model_files: dict[str, bytes]) -> None:
        with self._transaction():
            self._db.execute("REPLACE INTO winners VALUES (?, ?)", (winner.search, _json(winner)))
            self._put_evidence(winner.search, _WINNER, evidence)
            self._db.execute("DELETE FROM model_files WHERE search = ?", (winner.search,))
            files = [(winner.search, name, content) for name, content in model_files.items()]
            self._db.executemany("INSERT INTO model_files VALUES (?, ?, ?)", files)

    def _put_evidence(self, search: int, number: int, evidence: Evidence) -> None:
        record = _fields(evidence)
        blobs = record.pop("predictions"), record.pop("detectors")
        self._db.execute("REPLACE INTO evidence VALUES (?, ?, ?, ?, ?)", (search, number, _json(record), *blobs))

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            raise StudyError(
                f"Cannot write to {self.folder}: {error}. Stored trials are safe; free some space and run it again."
            ) from error


@contextmanager
def write_study(folder: Path) -> Iterator[StudyWriter]:
    """Open or create a study as its only writer. The lock ends with the process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = _driver_lock(folder).acquire(timeout=0.5)  # `is_running` may be holding it for a moment
    except Timeout:
        raise InputError(f"The study {folder.name!r} is already running in another process.") from None
    with lock, StudyWriter(folder) as writer:
        yield writer


def _driver_lock(folder: Path) -> FileLock:
    return FileLock(folder / "driver.lock")


def _fields(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


_json = json.JSONEncoder(default=_fields, separators=(",", ":")).encode
