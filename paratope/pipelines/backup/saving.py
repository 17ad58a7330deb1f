"""Keeping a backup up to date while a study runs."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from paratope.errors import InputError, StudyError
from paratope.pipelines.backup.remote import Remote
from paratope.pipelines.backup.study_copy import STAMPS_FILE, StudyCopy, connect, is_sound
from paratope.workspace import STORE_FILE, Workspace

_SHORTEST_PAUSE, _LONGEST_PAUSE = 2.0, 25.0
_PAUSE_PER_SECOND_OF_WORK = 20


@contextmanager
def backed_up(workspace: Path, study: str, uri: str, say: Callable[[str], None]) -> Iterator[None]:
    """Copy the workspace to `uri` again and again while this lasts, and once more at the end.

    Enter it before `study` is created: a place that cannot be written, or has that study from elsewhere, is refused.
    """
    backup = Backup(Workspace(workspace), Remote(uri), say)
    backup.check(study)
    has_ended = threading.Event()

    def keep_up() -> None:
        pause = _SHORTEST_PAUSE
        while not has_ended.wait(pause):
            start = time.monotonic()
            backup.refresh()
            pause = min(_LONGEST_PAUSE, _SHORTEST_PAUSE + _PAUSE_PER_SECOND_OF_WORK * (time.monotonic() - start))

    thread = threading.Thread(target=keep_up, daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()
        backup.refresh()
    if study in backup.behind:
        raise StudyError(f"The study is whole in {workspace}, but its backup is not. Run it again to retry the backup.")


class Backup:
    def __init__(self, workspace: Workspace, remote: Remote, say: Callable[[str], None]) -> None:
        self._workspace, self._remote, self._say = workspace, remote, say
        self._saved: dict[str, object] = {}
        """The `_state` in which each study was last copied."""
        self._sent_names: dict[str, bytes] = {}
        self.behind: set[str] = set()
        """The studies whose latest copy failed."""

    def check(self, study: str) -> None:
        if self._remote.folder and self._remote.folder.is_relative_to(self._workspace.root.resolve()):
            raise InputError(f"A backup must be outside the workspace, and {self._remote.name} is in it.")
        try:
            self._remote.make_folder("studies")
            self._remote.write("studies/.writable", b"")
            StudyCopy(self._remote, study).replaceable_manifest(self._workspace.study(study))
        except OSError as error:
            raise InputError(f"Cannot write a backup to {self._remote.name}: {error}") from None

    def refresh(self) -> None:
        """Copy the studies that have changed. A failure does not stop the study; it is said once, and tried again."""
        for name in self._workspace.study_names():
            try:
                state = _state(self._workspace.study(name))
                if state != self._saved.get(name):
                    self._save(name)
                    self._saved[name] = state
                self.behind.discard(name)
            except (OSError, sqlite3.Error, InputError) as error:
                if name not in self.behind:
                    self._say(f"The backup of {name} in {self._remote.name} is not up to date: {error}")
                self.behind.add(name)

    def _save(self, name: str) -> None:
        folder = self._workspace.study(name)
        with FileLock(folder / "backup.lock"), _snapshot(folder) as store:
            if name not in self._saved and not is_sound(store):
                raise InputError(f"{folder / STORE_FILE} is damaged or empty.")
            self._save_datasets()  # after the snapshot, so that it has all the tables that it names
            StudyCopy(self._remote, name).save(folder, [store, *_other_files(folder)])

    def _save_datasets(self) -> None:
        """A table never changes, but a name may be given to another."""
        self._remote.make_folder("datasets/tables")
        self._remote.make_folder("datasets/names")
        present = self._remote.files("datasets/tables")
        for table in self._workspace.datasets.glob("tables/*.parquet"):
            if table.name not in present:
                self._remote.replace(f"datasets/tables/{table.name}", table.read_bytes())
        for record in self._workspace.datasets.glob("names/*.json"):
            content = record.read_bytes()
            if content != self._sent_names.get(record.name):
                self._remote.replace(f"datasets/names/{record.name}", content)
                self._sent_names[record.name] = content


@contextmanager
def _snapshot(folder: Path) -> Iterator[Path]:
    """The store as of one moment, page for page, so that most of its blocks are those of the last snapshot."""
    snapshot = folder / ".backup" / STORE_FILE
    shutil.rmtree(snapshot.parent, ignore_errors=True)  # left by a driver that was killed
    snapshot.parent.mkdir()
    try:
        with closing(connect(folder / STORE_FILE)) as store, closing(sqlite3.connect(snapshot)) as copy:
            copy.execute("PRAGMA synchronous = OFF")
            store.backup(copy)
        yield snapshot
    finally:
        shutil.rmtree(snapshot.parent)


def _other_files(folder: Path) -> list[Path]:
    """Such as the log. The other databases there only record what MLflow has."""
    files = [file for file in sorted(folder.glob("[!.]*")) if file.is_file() and file.name != STAMPS_FILE]
    return [file for file in files if not file.suffix.startswith((".db", ".lock"))]


def _state(folder: Path) -> object:
    """It differs whenever the study's files do."""
    files = [*folder.glob(STORE_FILE), *folder.glob(f"{STORE_FILE}-wal"), *_other_files(folder)]
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
