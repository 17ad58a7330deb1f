"""Keeping MLflow up to date with a study's store, from a process of its own. Nothing here imports MLflow."""

import json
import sqlite3
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from paratope.errors import StudyError
from paratope.records import SearchRecord
from paratope.tracking.destination import Destination
from paratope.tracking.ledger import Ledger, parent_stamp
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace

OnProgress = Callable[[int], object]

_LAST_TRIES = 3


@dataclass(frozen=True)
class SyncReport:
    unsent: int
    problem: str | None = None

    @property
    def complete(self) -> bool:
        return self.problem is None


class Mirror:
    """Follows the store from entering until `finish` or leaving. A mirror process that dies is started again.

    With `audit`, it first checks every run in MLflow instead of trusting its own record of them.
    """

    def __init__(self, workspace: Workspace, study_name: str, tracking_uri: str | None, *, audit: bool = False) -> None:
        self._workspace, self._study_name, self._tracking_uri = workspace, study_name, tracking_uri
        self._order: dict[str, Any] = {
            "workspace": str(workspace.root.resolve()),
            "study": study_name,
            "uri": Destination.of(workspace, tracking_uri).uri,
            "audit": audit,
        }
        self._answer: dict[str, Any] = {"problem": "The process that writes to MLflow keeps dying."}
        self._process: subprocess.Popen[bytes] | None = None
        self._guard = threading.Lock()
        self._is_ending, self._has_left = threading.Event(), False
        self._keeper = threading.Thread(target=self._keep_running, daemon=True)

    def __enter__(self) -> Self:
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._guard:
            self._has_left = True
            self._is_ending.set()
            if self._process:
                self._process.kill()  # it is made to survive that at any moment
        self._keeper.join()

    def finish(self, on_progress: OnProgress | None = None) -> SyncReport:
        """Wait until MLflow has all that the store has now, or has taken nothing for some seconds."""
        with self._guard:
            self._is_ending.set()
            self._tell("finish")
        while self._keeper.is_alive():
            if on_progress:
                on_progress(self._unsent())
            self._keeper.join(0.3)
        problem = self._answer.get("problem")
        return SyncReport(self._unsent() if problem else 0, problem)

    def _unsent(self) -> int:
        return unsent(self._workspace, self._study_name, self._tracking_uri)

    def _keep_running(self) -> None:
        pause, tries = 1, _LAST_TRIES
        while tries:
            tries -= self._is_ending.is_set()
            with suppress(OSError, ValueError):  # it could not start, or died without an answer
                self._answer = json.loads(self._run_process())
                return
            self._is_ending.wait(pause)
            pause = min(2 * pause, 300)

    def _run_process(self) -> bytes:
        with self._guard:
            if self._has_left:
                return b"{}"
            # The URI goes through the pipe, where no process listing shows it, and the pipe's closing ends the process.
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-m", "paratope.tracking.mirror_process"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                process_group=0,
            )
            self._tell(self._order)
            if self._is_ending.is_set():
                self._tell("finish")
        assert process.stdout
        with process:
            return process.stdout.read()

    def _tell(self, message: object) -> None:
        if self._process and self._process.stdin:
            with suppress(OSError, ValueError):  # it has died, and the next one is told
                self._process.stdin.write(json.dumps(message).encode() + b"\n")


def sync(
    workspace: Workspace, study_name: str, tracking_uri: str | None, on_progress: OnProgress | None = None
) -> SyncReport:
    """Check MLflow against the store and send what it lacks. The study may be running."""
    workspace.existing_study(study_name)
    with Mirror(workspace, study_name, tracking_uri, audit=True) as mirror:
        return mirror.finish(on_progress)


def register_winner(
    workspace: Workspace, study_name: str, search: SearchRecord, model_name: str, tracking_uri: str | None
) -> str:
    """Put a search's refitted winner in MLflow's model registry. Returns its URI, `models:/NAME/VERSION`."""
    mirror = Mirror(workspace, study_name, tracking_uri)
    mirror._order["register"] = {"search": search.id, "name": model_name}
    with mirror:
        if problem := mirror.finish().problem:
            raise StudyError(f"The model was not registered. {problem}")
    return str(mirror._answer["model"])


def unsent(workspace: Workspace, study_name: str, tracking_uri: str | None) -> int:
    """How many trials this MLflow has not been sent; once it has them all, how many winners."""
    folder = workspace.study(study_name)
    with StudyStore(folder) as store:
        if store.is_empty:
            return 0
        try:
            with Ledger(folder, Destination.of(workspace, tracking_uri)) as ledger:
                if trials := ledger.unsent():
                    return trials
                stamps = ledger.stamps()
        except sqlite3.DatabaseError:  # a damaged ledger vouches for nothing
            return sum(standing.finished for standing in store.standings())
        decided = [s for s in store.standings() if s.winner and s.search.outer_fold is None]
        return sum(stamps.get(standing.search.id) != parent_stamp(folder, standing) for standing in decided)
