"""A private Ray for one run, which listens on loopback only and contacts nothing.

It is owned by a guardian process (this module, run as a script) that ends all of Ray's processes as soon as its
standard input closes. So nothing outlives the driver, even one that was killed.
"""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil

from paratope.errors import StudyError


@contextmanager
def loopback_only() -> Iterator[None]:
    """While this lasts, Ray started or joined from this process stays on loopback, behind a new token."""
    environment = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, also what keeps Linux on 127.0.0.1
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }
    with patch.dict(os.environ, environment):
        yield


@contextmanager
def ray_patched() -> Iterator[None]:
    """The part of `loopback_only` that needs Ray imported, and its private names."""
    from ray._private import node, ray_constants
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    AuthenticationTokenLoader.instance().reset_cache()
    with (
        # Ray reads these two from the environment on import, which the caller may have done long ago.
        patch.multiple(ray_constants, ENABLE_RAY_CLUSTER=False, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False),
        # The API server asks cloud metadata addresses who hosts it, even with the dashboard and usage statistics off.
        # The autoscaler's monitor and the log forwarder would only slow the start.
        patch.multiple(node.Node, start_api_server=_skip, start_monitor=_skip, start_log_monitor=_skip),
    ):
        try:
            yield
        finally:
            AuthenticationTokenLoader.instance().reset_cache()


@contextmanager
def embedded_ray(cpus: int | None) -> Iterator[Callable[[], dict[str, Any]]]:
    """Start Ray in the background. Yields a function that waits for it and gives the arguments of `ray.init`."""
    with loopback_only(), tempfile.TemporaryFile("w+") as log:
        guardian = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(cpus or 0)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,  # Ctrl-C is for the driver, which then stops Ray itself
        )

        def wait() -> dict[str, Any]:
            assert guardian.stdout is not None
            if not (line := guardian.stdout.readline()):
                log.seek(0)
                raise StudyError(f"Ray did not start: {log.read().strip()[-500:]}")
            address, folder = line.split(maxsplit=1)
            return {"address": address, "_temp_dir": folder.strip()}

        with guardian, ray_patched():
            yield wait


def _skip(*_: Any, **__: Any) -> None:
    return None


def _guard(cpus: int) -> None:
    # Sockets live here, and their paths may have 107 bytes, of which Ray takes 62.
    folder = tempfile.mkdtemp(prefix="paratope-", dir=None if len(tempfile.gettempdir()) < 24 else "/tmp")

    def end_with_driver() -> None:
        sys.stdin.read()
        _end(Path(folder))

    threading.Thread(target=end_with_driver, daemon=True).start()
    try:
        import ray

        with ray_patched():
            context = ray.init("local", num_cpus=cpus or None, include_dashboard=False, _temp_dir=folder)
        print(context.address_info["gcs_address"], folder, flush=True)
        threading.Event().wait()
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        _end(Path(folder))


def _end(folder: Path) -> None:
    """Ray's own shutdown takes seconds and can leave its agents running; nothing here is worth saving."""
    processes = psutil.Process().children(recursive=True)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(psutil.Process().children(), timeout=2)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    _guard(int(sys.argv[1]))
