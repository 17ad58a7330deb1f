"""Reading a study's one SQLite file. Its driver writes it; anything may read it at any time.

A trial is written once, whole, when it ends. One that was cut short leaves no trace, and is proposed again on resume.
"""

import itertools
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from paratope.errors import InputError, StudyError
from paratope.records import (
    Confusion,
    DataRecord,
    Evidence,
    Finalist,
    GivenPoint,
    Revision,
    SearchRecord,
    Standing,
    StudyRecord,
    Trial,
    Winner,
)
from paratope.workspace import STORE_FILE

FORMAT_VERSION = 2

_CAN_WIN = """search = :search AND state = 'complete' AND number NOT IN (
    SELECT value FROM searches, json_each(searches.record, '$.outside') WHERE searches.id = :search)"""


class OldFormatError(StudyError):
    """The store needs `paratope.pipelines.spec.migration` first."""


class StudyStore:
    """Read access to the study in `folder`, or to `copy` of its file."""

    def __init__(self, folder: Path, copy: sqlite3.Connection | None = None) -> None:
        self.folder, self.is_copy = folder, copy is not None
        with self._explained():
            self._db = copy or sqlite3.connect(folder / STORE_FILE, timeout=60, check_same_thread=False)
        (self._version,) = self._row("PRAGMA user_version")
        if self._version not in (0, FORMAT_VERSION):
            self._db.close()
        if self._version > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer Paratope (format {self._version}). Upgrade to open it.")
        if 0 < self._version < FORMAT_VERSION:
            raise OldFormatError(f"{folder} has an earlier format, and could not be upgraded.")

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
            with driver_lock(self.folder).acquire(blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # a read-only copy
            return False

    @property
    def is_empty(self) -> bool:
        return self._version == 0 or self._row("SELECT 1 FROM study") is None

    def study(self) -> StudyRecord:
        if self.is_empty:
            raise InputError(f"The study in {self.folder} has not started yet.")
        record = self._record("SELECT record FROM study")
        datasets = {name: DataRecord(**data) for name, data in record["datasets"].items()}
        return StudyRecord(**record | {"datasets": datasets})

    def splits(self, dataset: str) -> bytes:
        return bytes(self._row("SELECT content FROM splits WHERE dataset = ?", dataset)[0])

    def looks(self, dataset: str) -> int:
        """How often the data set's test has been scored."""
        return int(self._row("SELECT count(*) FROM looks WHERE dataset = ?", dataset)[0])

    def searches(self) -> list[SearchRecord]:
        """The retired ones too."""
        return [_search(record) for record in self._records("SELECT record FROM searches ORDER BY id")]

    def trials(self, search: int, start: int = 0, limit: int = -1) -> Iterator[Trial]:
        """Finished trials in order, from number `start`. While a study runs, the latest numbers can have gaps."""
        query = "SELECT record FROM trials WHERE search = ? AND number >= ? ORDER BY number LIMIT ?"
        return (Trial(**record) for record in self._records(query, search, start, limit))

    def trial(self, search: int, number: int) -> Trial | None:
        record = self._record("SELECT record FROM trials WHERE search = ? AND number = ?", search, number)
        return record and Trial(**record)

    def next_number(self, search: int) -> int:
        """One past the highest trial number."""
        return int(self._row("SELECT ifnull(max(number) + 1, 0) FROM trials WHERE search = ?", search)[0])

    def best(self, search: int) -> Trial | None:
        """The trial that wins: of those within the noise of the best score, the one with the best proper score."""
        top = self._record(f"SELECT record FROM trials WHERE {_CAN_WIN} ORDER BY loss, number", search=search)
        if top is None:
            return None
        leader = Trial(**top)
        query = f"SELECT record FROM trials WHERE {_CAN_WIN} AND loss <= :limit ORDER BY proper, loss, number"
        tied = self._records(query, search=search, limit=leader.losses[0] + leader.noise)
        if len(leader.losses) > 1:
            return Trial(**min(tied, key=lambda record: record["losses"]))
        return Trial(**next(tied))

    def leaders(self, search: int, count: int) -> list[Trial]:
        """The best distinct trials, by their proper score if they have one."""
        query = f"SELECT number FROM trials WHERE {_CAN_WIN} ORDER BY ifnull(proper, loss), number"
        ranked = (self.trial(search, number) for (number,) in self._rows(query, search=search))
        return list(itertools.islice((trial for trial in ranked if trial and trial.duplicate_of is None), count))

    def evidence(self, trial: Trial, with_probabilities: bool = False) -> Evidence | None:
        """None for a failed trial. A repeated configuration has the evidence of its first trial."""
        query = """
            SELECT record, predictions, detectors, rules,
                (SELECT content FROM probabilities WHERE :wanted AND search = :search AND number = :number)
            FROM evidence WHERE search = :search AND number = :number"""
        number = trial.number if trial.duplicate_of is None else trial.duplicate_of
        return _evidence(self._row(query, search=trial.search, number=number, wanted=with_probabilities))

    def winner_evidence(self, winner: Winner) -> Evidence:
        """The test's confusion matrix and predictions, and the detectors of the model refitted on all rows."""
        evidence = self._winner_evidence(winner, "test")
        assert evidence is not None
        return evidence

    def model_files(self, winner: Winner) -> dict[str, bytes]:
        """The refitted model. Empty for a selection of tests, and for a winner with a problem."""
        return dict(self._rows("SELECT name, content FROM model_files WHERE search = ?", winner.search))

    def finalist(self, winner: Winner) -> Finalist:
        searched = self._winner_evidence(winner, "search")
        return Finalist(winner, self.winner_evidence(winner), searched, self.model_files(winner))

    def standing(self, search: SearchRecord) -> Standing:
        query = "SELECT state, count(*), total(seconds) FROM trials WHERE search = ? GROUP BY state"
        by_state = list(self._rows(query, search.id))
        winner = self._record("SELECT record FROM winners WHERE search = ?", search.id)
        return Standing(
            search=search,
            counts={state: count for state, count, _ in by_state},
            best=self.best(search.id),
            winner=winner and Winner(**winner),
            seconds=sum(seconds for _, _, seconds in by_state),
        )

    def standings(self) -> list[Standing]:
        return [self.standing(search) for search in self.searches()]

    def _winner_evidence(self, winner: Winner, part: str) -> Evidence | None:
        query = """
            SELECT record, predictions, detectors, rules, probabilities FROM winner_evidence
            WHERE search = ? AND part = ?"""
        return _evidence(self._row(query, winner.search, part))

    def _rows(self, query: str, *values: Any, **named: Any) -> Iterator[Any]:
        with self._explained(), closing(self._db.execute(query, named or values)) as rows:
            yield from rows

    def _row(self, query: str, *values: Any, **named: Any) -> Any:
        return next(self._rows(query, *values, **named), None)

    def _records(self, query: str, *values: Any, **named: Any) -> Iterator[Any]:
        with self._explained():
            for (record,) in self._rows(query, *values, **named):
                yield json.loads(record)

    def _record(self, query: str, *values: Any, **named: Any) -> Any:
        return next(self._records(query, *values, **named), None)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            raise damage(self.folder, error) from None


def damage(folder: Path, error: Exception) -> StudyError:
    return StudyError(
        f"{folder / STORE_FILE} is damaged or cannot be read ({error}). Bring it back with `paratope restore` if it "
        f"has a backup; or `paratope delete` the study {folder.name!r} and run it again, which gives the same trials."
    )


def driver_lock(folder: Path) -> FileLock:
    return FileLock(folder / "driver.lock")


def _search(record: dict[str, Any]) -> SearchRecord:
    revisions = [Revision(**revision) for revision in record.pop("revisions", [])]
    given = [GivenPoint(**point) for point in record.pop("given", [])]
    return SearchRecord(**record, revisions=revisions, given=given)


def _evidence(row: tuple[Any, ...] | None) -> Evidence | None:
    if row is None:
        return None
    record = json.loads(row[0])
    record["confusion"] = record["confusion"] and Confusion(**record["confusion"])
    return Evidence(**record, predictions=row[1], detectors=row[2], rules=row[3], probabilities=row[4])
