"""MLflow's UI on loopback, with links to the studies' leaderboards."""

import os
import signal
import socket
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
from paratope.tracking.ledger import Ledger
from paratope.tracking.mirror import Mirror, SyncReport, unsent
from paratope.tracking.ui_process import READY
from paratope.workspace import STORE_FILE, Workspace

Say = Callable[[str], object]

_HOST = "127.0.0.1"


def browse(workspace: Workspace, names: list[str], tracking_uri: str | None, port: int, say: Say) -> None:
    """Serve the UI until interrupted, updating MLflow meanwhile. A server has its own UI, and only gets the update."""
    latest_first = sorted(names, key=lambda name: (workspace.study(name) / STORE_FILE).stat().st_mtime, reverse=True)
    destination = Destination.of(workspace, tracking_uri)

    def show_all(address: Callable[[], str]) -> Iterator[str]:
        for name in latest_first:
            if problem := _show(workspace, name, tracking_uri, address, say, recheck=name == latest_first[0]):
                yield f"{name} is not up to date. {problem}"

    if destination.is_server:
        if problems := list(show_all(lambda: destination.label)):
            raise StudyError("\n".join(problems))
        return
    say("Starting MLflow's UI…")
    with _serving(workspace, destination, port) as server:
        for problem in show_all(server.address):
            say(problem)
        server.address()
        say("Press Ctrl-C to stop.")
        server.process.wait()
        raise server.failure()


def _show(
    workspace: Workspace, name: str, tracking_uri: str | None, address: Callable[[], str], say: Say, recheck: bool
) -> str | None:
    """Give the links as soon as a first run has arrived, which for a long backlog is well before the last."""
    has_linked = False

    def experiment() -> str | None:
        with Ledger(workspace.study(name), Destination.of(workspace, tracking_uri)) as ledger:
            return ledger.visit()[1]

    def link(left: int = -1) -> None:
        nonlocal has_linked
        if not has_linked and left < backlog and (found := experiment()):
            say(f"{name}, trials by search score: {board_link(address(), found, 'trials')}")
            say(f"{name}, winners by test score: {board_link(address(), found, 'winners')}")
            has_linked = True

    report = SyncReport(0)
    try:
        backlog = unsent(workspace, name, tracking_uri)
        if recheck or backlog or experiment() is None:
            with Mirror(workspace, name, tracking_uri) as mirror:
                report = mirror.finish(link)
        link()
    except (InputError, StudyError) as error:  # its store is damaged
        return str(error)
    for note in report.notes:
        say(note)
    return report.problem


class _Server:
    def __init__(self, process: subprocess.Popen[bytes], log: Path, port: int, destination: Destination) -> None:
        self.process, self._log, self._port, self._destination = process, log, port, destination

    def address(self) -> str:
        """Waits until it is ready."""
        while READY.encode() not in self._log.read_bytes():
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
