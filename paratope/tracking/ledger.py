"""What each MLflow is known to have of a study. The rest of the store is the mirror's backlog.

It only saves asking: MLflow's runs carry all that it holds, and without the file the mirror looks them up again.
"""

import json
import sqlite3
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, Self

from paratope.records import Standing
from paratope.tracking.destination import Destination
from paratope.workspace import STORE_FILE

REPORT_FILE = "report.html"

TrialKey = tuple[int, int]
"""A search's id and a trial's number."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS visits (token TEXT, experiment TEXT, doubt_since INTEGER);
INSERT INTO visits SELECT NULL, NULL, 0 WHERE NOT EXISTS (SELECT 1 FROM visits);
CREATE TABLE IF NOT EXISTS sent (search INTEGER, number INTEGER, run TEXT, PRIMARY KEY (search, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS parents (search INTEGER PRIMARY KEY, stamp TEXT);
"""
_UNSENT = (
    "FROM store.trials t WHERE NOT EXISTS (SELECT 1 FROM sent s WHERE s.search = t.search AND s.number = t.number)"
)


class Visit(NamedTuple):
    token: str | None
    """Also a tag of the experiment. While the two agree, nobody else has written there and nothing was rolled back."""
    experiment: str | None
    doubt_since: int | None
    """Runs that started at this millisecond or later may be in MLflow without being known here."""


def ledger_path(folder: Path, destination: Destination) -> Path:
    return folder / f"mirror-{sha256(destination.label.encode(errors='replace')).hexdigest()[:12]}.db"


def parent_stamp(folder: Path, standing: Standing) -> str:
    """Changes whenever the search's parent run should."""
    report = folder / REPORT_FILE
    has_ended = standing.finished >= standing.search.planned
    return json.dumps([repr(standing.winner), has_ended, report.exists() and report.stat().st_mtime_ns])


class Ledger:
    """With `writable` off it creates no file, so that a read-only workspace can be asked too."""

    def __init__(self, folder: Path, destination: Destination, writable: bool = False) -> None:
        path = ledger_path(folder, destination)
        is_lost = destination.database is not None and not destination.database.exists()
        is_on_disk = writable or (path.exists() and not is_lost)
        self._db = sqlite3.connect(path if is_on_disk else ":memory:", timeout=60)
        if writable or not self._db.execute("PRAGMA user_version").fetchone()[0]:
            self._db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} PRAGMA user_version = 1; COMMIT;")
        self._db.execute("ATTACH ? AS store", (str(folder / STORE_FILE),))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def unsent(self) -> int:
        return int(self._db.execute(f"SELECT count(*) {_UNSENT}").fetchone()[0])

    def end(self) -> int:
        """The position of the store's latest trial."""
        return int(self._db.execute("SELECT ifnull(max(rowid), 0) FROM store.trials").fetchone()[0])

    def backlog(self, after: int, until: int, limit: int) -> dict[int, TrialKey]:
        """Unsent trials by their position in the store, oldest first."""
        query = f"SELECT t.rowid, search, number {_UNSENT} AND t.rowid > ? AND t.rowid <= ? ORDER BY 1 LIMIT ?"
        return {row[0]: row[1:] for row in self._db.execute(query, (after, until, limit))}

    def run(self, key: TrialKey) -> str | None:
        row = self._db.execute("SELECT run FROM sent WHERE search = ? AND number = ?", key).fetchone()
        return row and row[0]

    def add(self, runs: Iterable[tuple[TrialKey, str]]) -> None:
        with self._db:
            self._db.executemany("REPLACE INTO sent VALUES (?, ?, ?)", [(*key, run) for key, run in runs])

    def stamps(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT search, stamp FROM parents"))

    def set_stamp(self, search: int, stamp: str | None) -> None:
        self._write("REPLACE INTO parents VALUES (?, ?)", search, stamp)

    def visit(self) -> Visit:
        return Visit(*self._db.execute("SELECT token, experiment, doubt_since FROM visits").fetchone())

    def set_visit(self, token: str, experiment: str) -> None:
        self._write("UPDATE visits SET token = ?, experiment = ?", token, experiment)

    def doubt(self, since: int | None) -> None:
        self._write("UPDATE visits SET doubt_since = ?", since)

    def forget(self) -> None:
        self._db.executescript(
            "BEGIN; DELETE FROM sent; DELETE FROM parents; UPDATE visits SET doubt_since = 0; COMMIT;"
        )

    def _write(self, statement: str, *args: object) -> None:
        with self._db:
            self._db.execute(statement, args)
