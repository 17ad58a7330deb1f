"""A client for MLflow, with a SQLite database made safely and kept fast."""

import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient, MlflowException
from mlflow.entities import Run, ViewType

from paratope.tracking.destination import Destination

_RETRY_SECONDS = 1.5
_PAGE = 250


class DatabaseReplacedError(Exception):
    """The SQLite file that is open is no longer the one at its path."""


class Connection:
    """Has the methods of `MlflowClient`. All but `create_…`, which is not safe to repeat, ride out a brief fault."""

    def __init__(self, destination: Destination) -> None:
        self._database = destination.database
        if self._database:
            _prepare_database(self._database)
            self._file = self._database.stat()
        elif destination.label.startswith(("postgresql", "mysql", "mssql")):
            sqlalchemy.create_engine(destination.uri).connect().close()  # MLflow would keep trying for minutes
        self._client = MlflowClient(destination.uri, destination.uri)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._client, name)
        return method if name.startswith("create_") else lambda *args, **options: _persist(method, *args, **options)

    def runs(self, experiment: str, condition: str, view: int = ViewType.ACTIVE_ONLY) -> Iterator[list[Run]]:
        """A page at a time."""
        token = None
        while True:
            page = self.search_runs([experiment], condition, view, _PAGE, page_token=token)
            yield page
            if not (token := page.token):
                return

    def check_file(self) -> None:
        if self._database and not (self._database.exists() and self._database.stat().st_ino == self._file.st_ino):
            raise DatabaseReplacedError

    def close(self) -> None:
        """Leave everything in the database's main file, for those who copy only that."""
        if self._database:
            with closing(sqlite3.connect(self._database, timeout=1)) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _persist(call: Callable[..., Any], *args: Any, **options: Any) -> Any:
    deadline, pause = time.monotonic() + _RETRY_SECONDS, 0.02
    while True:
        try:
            return call(*args, **options)
        except (MlflowException, OSError) as error:
            is_refusal = isinstance(error, MlflowException) and error.get_http_status_code() < 500
            if is_refusal or time.monotonic() + pause > deadline:
                raise
        time.sleep(pause)
        pause *= 2


def _prepare_database(file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"):
        if not file.exists():
            _create_database(file)
        with closing(sqlite3.connect(file, timeout=20)) as database:
            database.execute("PRAGMA journal_mode = WAL")  # else a reading UI makes writes fail


def _create_database(file: Path) -> None:
    """Built aside, because MLflow cannot open a database whose creation was cut short."""
    draft = file.with_name(f".{file.name}.new")
    for leftover in (f"{path}{suffix}" for path in (file, draft) for suffix in ("", "-wal", "-shm", "-journal")):
        Path(leftover).unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        MlflowClient(Destination.sqlite(Path(folder) / file.name).uri)
        with closing(sqlite3.connect(Path(folder) / file.name)) as built, closing(sqlite3.connect(draft)) as copy:
            built.backup(copy)
    draft.replace(file)


@sqlalchemy.event.listens_for(sqlalchemy.Engine, "connect")
def _spare_the_disk(database: Any, _: Any) -> None:
    """A power cut can then cost the latest runs, which are sent again."""
    if isinstance(database, sqlite3.Connection):
        database.execute("PRAGMA synchronous = NORMAL")


@sqlalchemy.event.listens_for(sqlalchemy.Engine, "do_execute")
def _skip_repeated_setting(_cursor: Any, statement: str, _parameters: Any, context: Any) -> bool:
    """MLflow repeats its PRAGMAs six times a run, and each time SQLite discards its compiled statements."""
    if not (statement.startswith("PRAGMA") and "=" in statement):
        return False
    settings, name = context.root_connection.info, statement.partition("=")[0].strip()
    is_repeated, settings[name] = settings.get(name) == statement, statement
    return is_repeated
