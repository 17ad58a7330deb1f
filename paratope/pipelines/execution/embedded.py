"""A private Ray for one run, which listens on loopback only and contacts nothing.

It is owned by a guardian process (this module, run as a script) that ends all of Ray's processes as soon as its
standard input closes. So nothing outlives the driver, even one that was killed.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from typing import Self

import psutil

from paratope.errors import StudyError
from paratope.pipelines.execution.connection import joined
from paratope.pipelines.execution.ray_hooks import kept_private, private_environment, without_api_server


class EmbeddedRay:
    """Starts in the background when it is entered."""

    def __init__(self, cpus: int) -> None:
        self._cpus = cpus
        self._variables = private_environment()
        self._connection = ExitStack()
        self._changing = threading.Lock()
        self._has_ended = False

    def __enter__(self) -> Self:
        self._log = tempfile.TemporaryFile("w+")
        libraries = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        self._guardian = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(self._cpus)],
            env=os.environ | self._variables | libraries,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            start_new_session=True,  # Ctrl-C is for the driver, which then stops Ray itself
        )
        return self

    def join(self) -> None:
        """Wait until it is up, and connect this process. Any thread may call it."""
        assert self._guardian.stdout is not None
        line = self._guardian.stdout.readline()
        with self._changing:
            if self._has_ended:
                return
            if not line:
                self._log.seek(0)
                raise StudyError(f"Ray did not start: {self._log.read().strip()[-500:]}")
            address, folder = line.strip().split(maxsplit=1)
            self._connection.enter_context(kept_private(self._variables))
            self._connection.enter_context(joined(address, _temp_dir=folder))

    def __exit__(self, *_: object) -> None:
        assert self._guardian.stdin is not None
        with self._log, self._guardian, self._guardian.stdin, self._changing:
            self._has_ended = True
            self._connection.close()


def _guard(cpus: int) -> None:
    # Sockets live here, and their paths may have 107 bytes, of which Ray takes 62.
    folder = tempfile.mkdtemp(prefix="paratope-", dir=None if len(tempfile.gettempdir()) < 24 else "/tmp")
    os.environ["TMPDIR"] = folder  # so that what workers leave goes with it

    def end_with_driver() -> None:
        sys.stdin.read()
        _end(folder)

    threading.Thread(target=end_with_driver, daemon=True).start()
    try:
        import ray

        with without_api_server():
            context = ray.init("local", num_cpus=cpus, include_dashboard=False, log_to_driver=False, _temp_dir=folder)
        print(context.address_info["gcs_address"], folder, flush=True)
        threading.Event().wait()
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        _end(folder)


def _end(folder: str) -> None:
    """Ray's own shutdown takes seconds and can leave its agents running; nothing here is worth saving."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(psutil.Process().children(), timeout=2)
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)  # its own group, with whatever a starting Ray has added meanwhile


if __name__ == "__main__":
    _guard(int(sys.argv[1]))
