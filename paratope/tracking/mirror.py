"""Keeping MLflow up to date with a study's store, from a process of its own. Nothing here imports MLflow."""

import json
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from paratope.errors import InputError, StudyError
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
    notes: tuple[str, ...] = ()
    """What the user should know of what was sent."""

    @property
    def complete(self) -> bool:
        return self.problem is None


class Mirror:
    """Follows the store from entering until `finish` or leaving. A mirror process that dies is started again.

    `order` adds to what the process is told: see `mirror_process.Order`.
    """

    def __init__(self, workspace: Workspace, study_name: str, tracking_uri: str | None, **order: Any) -> None:
        self._study = workspace, study_name, tracking_uri
        uri = Destination.of(workspace, tracking_uri).uri
        self._order = order | {"workspace": str(workspace.root.resolve()), "study": study_name, "uri": uri}
        self.answer: dict[str, str] = {"problem": "The process that writes to MLflow keeps dying."}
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

    def finish(self, on_progress: OnProgress | None = None, deadline: float | None = None) -> SyncReport:
        """Wait until MLflow has all that the store has now, or has taken nothing for some seconds.

        It waits no longer than `deadline`, a value of `time.monotonic`.
        """
        with self._guard:
            self._is_ending.set()
            self._tell("finish")
        while self._keeper.is_alive() and (seconds_left := (deadline or math.inf) - time.monotonic()) > 0:
            if on_progress:
                on_progress(unsent(*self._study))
            self._keeper.join(min(0.3, seconds_left))
        problem = "The study's time was up." if self._keeper.is_alive() else self.answer.get("problem")
        return SyncReport(unsent(*self._study) if problem else 0, problem, _notes(*self._study))

    def _keep_running(self) -> None:
        pause, tries = 1, _LAST_TRIES
        while tries and not self._has_left:
            tries -= self._is_ending.is_set()
            with suppress(OSError, ValueError):  # it could not start, or died without an answer
                self.answer = json.loads(self._run_process())
                return
            self._is_ending.wait(pause)
            pause = min(2 * pause, 300)

    def _run_process(self) -> bytes:
        with self._guard:
            if self._has_left:
                return b""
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
            process.wait()
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGTERM)  # its lanes, if it had any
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
    with Mirror(workspace, study_name, tracking_uri, register=[search.id, model_name]) as mirror:
        if problem := mirror.finish().problem:
            raise StudyError(f"The model was not registered. {problem}")
    return mirror.answer["model"]


def rename_experiment(workspace: Workspace, study_name: str, tracking_uri: str | None) -> str | None:
    """After the study was renamed to `study_name`. Returns the problem, if any: the next sync then does it."""
    return _change_experiment(workspace, study_name, tracking_uri, "rename")


def delete_experiment(workspace: Workspace, study_name: str, tracking_uri: str | None) -> str | None:
    """Before the study is deleted. Registered models stay. Returns the problem, if any."""
    return _change_experiment(workspace, study_name, tracking_uri, "delete")


def unsent(workspace: Workspace, study_name: str, tracking_uri: str | None) -> int:
    """How many trials this MLflow has not been sent; once it has them all, how many winners."""
    folder = workspace.study(study_name)
    with StudyStore(folder) as store:
        if store.is_empty:
            return 0
        with Ledger(folder, Destination.of(workspace, tracking_uri)) as ledger:
            if trials := ledger.unsent():
                return trials
            stamps = ledger.stamps()
        study = store.study()
        decided = [s for s in store.standings() if s.winner and s.search.outer_fold is None]
    return sum(stamps.get(standing.search.id) != parent_stamp(folder, study, standing) for standing in decided)


def _change_experiment(workspace: Workspace, study_name: str, tracking_uri: str | None, change: str) -> str | None:
    if Destination.of(workspace, tracking_uri).is_missing:
        return None
    try:
        with StudyStore(workspace.study(study_name)) as store:
            if store.is_empty:
                return None
    except (InputError, StudyError):
        return "The study's store is damaged, so its experiment cannot be told from others."
    with Mirror(workspace, study_name, tracking_uri, change=change) as mirror:
        return mirror.finish().problem


def _notes(workspace: Workspace, study_name: str, tracking_uri: str | None) -> tuple[str, ...]:
    """Which of the models that a server has been sent are made of the user's rows."""
    folder, destination = workspace.study(study_name), Destination.of(workspace, tracking_uri)
    if not destination.is_server:
        return ()
    with StudyStore(folder) as store, Ledger(folder, destination) as ledger:
        sent = ledger.stamps()
        standings = [store.standing(search) for search in store.searches() if search.id in sent] if sent else []
        described = [(s.search, store.winner_evidence(s.winner).description) for s in standings if s.winner]
    return tuple(
        f"The model {search.algorithm} on {search.dataset} holds {rows}, and was sent to {destination.label}."
        for search, description in described
        if (rows := description.get("training_rows_kept"))
    )
