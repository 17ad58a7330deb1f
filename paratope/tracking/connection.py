"""A client for MLflow that rides out brief faults, with a SQLite database made safely."""

import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient, MlflowException
from mlflow.entities import Run

from paratope.tracking.destination import REQUEST_SECONDS, REQUEST_TIMEOUT, Destination

_RETRY_SECONDS = 1.5
_PAGE = 250
_SLOWEST_BYTES_PER_SECOND = 50_000


class DatabaseReplacedError(Exception):
    """The SQLite file that is open is no longer the one at its path."""


class Connection:
    """Has the methods of `MlflowClient`. All but `create_…`, which is not safe to repeat, ride out a brief fault."""

    def __init__(self, destination: Destination) -> None:
        self._database = destination.database
        if self._database:
            _prepare_database(self._database)
            self._inode = self._database.stat().st_ino
        elif destination.label.startswith(("postgresql", "mysql", "mssql")):
            sqlalchemy.create_engine(destination.uri).connect().close()  # MLflow would keep trying for minutes
        self._client = MlflowClient(destination.uri, destination.uri)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._client, name)
        return method if name.startswith("create_") else partial(_persist, method)

    def runs(self, experiment: str, *conditions: str) -> Iterator[Run]:
        """They come a page at a time, so list them before changing which of them meet the conditions."""
        token = None
        while True:
            page = self.search_runs([experiment], " AND ".join(conditions), max_results=_PAGE, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def check_file(self) -> None:
        if self._database and not (self._database.exists() and self._database.stat().st_ino == self._inode):
            raise DatabaseReplacedError

    def close(self) -> None:
        """Leave everything in the database's main file, for those who copy only that."""
        if self._database:
            with closing(sqlite3.connect(self._database, timeout=1)) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def unless_forbidden() -> Iterator[None]:
    """Skips the rest of the block if a server with accounts refuses this user."""
    try:
        yield
    except MlflowException as error:
        if error.error_code != "PERMISSION_DENIED":
            raise


@contextmanager
def time_for(size: int) -> Iterator[None]:
    """Give requests the further time that `size` bytes may take. MLflow reads the limit from the environment."""
    usual = os.environ.get(REQUEST_TIMEOUT, REQUEST_SECONDS)
    os.environ[REQUEST_TIMEOUT] = str(int(usual) + size // _SLOWEST_BYTES_PER_SECOND)
    try:
        yield
    finally:
        os.environ[REQUEST_TIMEOUT] = usual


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
    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", _spare_the_disk)
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"):
        if not file.exists():
            _create_database(file)
        with closing(sqlite3.connect(file, timeout=20)) as database:
            database.execute("PRAGMA journal_mode = WAL")  # else a reading UI makes writes fail


def _spare_the_disk(database: sqlite3.Connection, _: object) -> None:
    """Else each run waits for the disk five times. A power cut can cost the latest runs, which are sent again."""
    database.execute("PRAGMA synchronous = NORMAL")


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
