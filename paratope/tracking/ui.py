"""MLflow's UI on loopback, with links to the studies' leaderboards."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from paratope.errors import InputError, StudyError
from paratope.tracking.board import board_link
from paratope.tracking.destination import PRIVATE_ENVIRONMENT, Destination
from paratope.tracking.ledger import Ledger, Visit
from paratope.tracking.mirror import Mirror, unsent
from paratope.workspace import STORE_FILE, Workspace

Say = Callable[[str], object]

_HOST = "127.0.0.1"


def browse(workspace: Workspace, study_name: str | None, tracking_uri: str | None, port: int, say: Say) -> None:
    """Serve the UI until interrupted, updating MLflow meanwhile. A server has its own UI, and only gets the update."""
    if study_name is not None:
        workspace.existing_study(study_name)
    names = [study_name] if study_name else workspace.study_names()
    if not names:
        raise InputError(f"{workspace.root} has no studies yet. Start one with: paratope run iris")
    names.sort(key=lambda name: (workspace.study(name) / STORE_FILE).stat().st_mtime, reverse=True)
    destination = Destination.of(workspace, tracking_uri)
    if destination.is_server:
        for name in names:
            if problem := _show(workspace, name, tracking_uri, lambda: destination.label, say, name == names[0]):
                raise StudyError(problem)
        return
    say("Starting MLflow's UI…")
    with _serving(workspace, destination, port) as server:
        for name in names:
            if problem := _show(workspace, name, tracking_uri, server.address, say, name == names[0]):
                say(f"{name} is not up to date. {problem}")
        server.address()
        say("Press Ctrl-C to stop.")
        server.process.wait()
        raise server.failure()


def _show(
    workspace: Workspace, name: str, tracking_uri: str | None, address: Callable[[], str], say: Say, recheck: bool
) -> str | None:
    """Give the link as soon as the experiment is known, which for a long backlog is well before it is complete."""
    before, has_linked = _visit(workspace, name, tracking_uri), False

    def link(is_final: bool) -> None:
        nonlocal has_linked
        visit = _visit(workspace, name, tracking_uri)
        if not has_linked and visit.experiment and (is_final or visit.token != before.token):
            say(f"{name}, trials by search score: {board_link(address(), visit.experiment, 'trials')}")
            say(f"{name}, winners by test score: {board_link(address(), visit.experiment, 'winners')}")
            has_linked = True

    problem = None
    if recheck or before.experiment is None or unsent(workspace, name, tracking_uri):
        with Mirror(workspace, name, tracking_uri) as mirror:
            problem = mirror.finish(lambda _: link(is_final=False)).problem
    link(is_final=True)
    return problem


def _visit(workspace: Workspace, name: str, tracking_uri: str | None) -> Visit:
    with (
        suppress(sqlite3.DatabaseError),
        Ledger(workspace.study(name), Destination.of(workspace, tracking_uri)) as ledger,
    ):
        return ledger.visit()
    return Visit(None, None, None)


class _Server:
    def __init__(self, process: subprocess.Popen[bytes], log: Path, port: int, destination: Destination) -> None:
        self.process, self._log, self._port, self._destination = process, log, port, destination

    def address(self) -> str:
        """Waits until it is ready."""
        while b"Application startup complete" not in self._log.read_bytes():
            if self.process.poll() is not None:
                raise self.failure()
            time.sleep(0.1)
        return f"http://{_HOST}:{self._port}"

    def failure(self) -> StudyError:
        last = self._destination.redact(self._log.read_text(errors="replace")).strip().rpartition("\n")[2]
        return StudyError(f"MLflow's UI stopped. Its last words: {last[:300]}")


@contextmanager
def _serving(workspace: Workspace, destination: Destination, port: int) -> Iterator[_Server]:
    environment = os.environ | PRIVATE_ENVIRONMENT
    environment |= {
        "MLFLOW_TRACKING_URI": destination.uri,  # not an argument, which process listings would show
        # MLflow asks this of whoever runs its application without `mlflow server`.
        "_MLFLOW_SERVER_FILE_STORE": destination.uri,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": (workspace.root.resolve() / "artifacts").as_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
    }
    with (
        _listener(port) as listener,
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "paratope.tracking.ui_process", str(listener.fileno())],
            cwd=workspace.root,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            process_group=0,
        ) as process,
    ):
        try:
            yield _Server(process, Path(log.name), listener.getsockname()[1], destination)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()  # after Ctrl-C, leaving the block does not


def _listener(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"--port must be between 0 and 65535; got {port}.")
    try:
        return socket.create_server((_HOST, port))
    except OSError:
        return socket.create_server((_HOST, 0))
