"""What each MLflow is known to have of a study. The rest of the store is the mirror's backlog.

It only saves asking: MLflow's runs carry all that it holds, and without the file the mirror looks them up again.
"""

import sqlite3
from hashlib import sha256
from pathlib import Path
from typing import Self

from paratope.records import Standing, StudyRecord
from paratope.tracking.destination import Destination
from paratope.tracking.names import digest
from paratope.workspace import STORE_FILE

REPORT_FILE = "report.html"

TrialKey = tuple[int, int]
"""A search's id and a trial's number."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS visits (token TEXT, experiment TEXT);
CREATE TABLE IF NOT EXISTS sent (search INTEGER, number INTEGER, run TEXT, PRIMARY KEY (search, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS parents (search INTEGER PRIMARY KEY, stamp TEXT);
"""
_UNSENT = "FROM store.trials t WHERE NOT EXISTS (SELECT 1 FROM sent WHERE search = t.search AND number = t.number)"


def ledger_path(folder: Path, destination: Destination) -> Path:
    return folder / f"mirror-{sha256(destination.label.encode(errors='replace')).hexdigest()[:12]}.db"


def parent_stamp(folder: Path, study: StudyRecord, standing: Standing) -> str:
    """Changes whenever the search's parent run should."""
    search, report = standing.search, folder / REPORT_FILE
    reported = report.exists() and report.stat().st_mtime_ns
    caveat = study.datasets[search.dataset].caveat
    return digest([standing.winner, has_failed(standing), reported, search.retired, search.outside, caveat])


def has_failed(standing: Standing) -> bool:
    return standing.best is None and standing.finished >= max(standing.search.planned, 1)


class Ledger:
    """With `writable` off it creates no file, so that a read-only workspace can be asked too."""

    def __init__(self, folder: Path, destination: Destination, writable: bool = False) -> None:
        path = ledger_path(folder, destination)
        is_on_disk = writable or (path.exists() and not destination.is_missing)
        try:
            self._db = _open(path if is_on_disk else ":memory:")
        except sqlite3.DatabaseError:  # a damaged ledger vouches for nothing
            if writable:
                path.unlink()
            self._db = _open(path if writable else ":memory:")
        self._db.execute("ATTACH ? AS store", (str(folder / STORE_FILE),))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def unsent(self) -> int:
        return int(self._db.execute(f"SELECT count(*) {_UNSENT}").fetchone()[0])

    def backlog(self) -> list[TrialKey]:
        """The unsent trials, oldest first."""
        return self._db.execute(f"SELECT search, number {_UNSENT} ORDER BY t.rowid").fetchall()

    def run(self, key: TrialKey) -> str | None:
        row = self._db.execute("SELECT run FROM sent WHERE search = ? AND number = ?", key).fetchone()
        return row and row[0]

    def visit(self) -> tuple[str | None, str | None]:
        """The latest token, and the experiment that was given it."""
        return self._db.execute("SELECT token, experiment FROM visits").fetchone() or (None, None)

    def add(self, runs: dict[TrialKey, str], token: str, experiment: str) -> None:
        with self._db:
            self._db.executemany("REPLACE INTO sent VALUES (?, ?, ?)", [(*key, run) for key, run in runs.items()])
            self._db.execute("REPLACE INTO visits (rowid, token, experiment) VALUES (1, ?, ?)", (token, experiment))

    def stamps(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT search, stamp FROM parents"))

    def set_stamp(self, search: int, stamp: str) -> None:
        with self._db:
            self._db.execute("REPLACE INTO parents VALUES (?, ?)", (search, stamp))

    def forget(self) -> None:
        self._db.executescript("BEGIN; DELETE FROM sent; DELETE FROM parents; DELETE FROM visits; COMMIT;")


def _open(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=60)
    database.executescript(_SCHEMA)
    return database
