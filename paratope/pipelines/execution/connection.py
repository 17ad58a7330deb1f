"""Joining a Ray cluster."""

import ctypes
import logging
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from paratope.errors import InputError, StudyError
from paratope.pipelines.execution.ray_hooks import environment

_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])
_ADVICE = "Give --address as the head's HOST:PORT (6379 by default); from outside the cluster, use `ray job submit`."


def is_joined() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


@contextmanager
def joined(address: str, **options: Any) -> Iterator[None]:
    import ray

    try:
        # Pickles and bytecode are the same in all of Python 3.x.y.
        with environment({"RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL": "minor"}), _sigterm_kept():
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        raise StudyError(f"Cannot join the Ray cluster: {' '.join(str(error).split())}") from None
    try:
        yield
    finally:
        with _sigterm_kept():
            ray.shutdown()


def check_address(address: str) -> None:
    """Ray would keep trying a dead address, or the dashboard's, for many minutes."""
    if address == "auto":
        return
    if "://" in address:
        raise InputError(_ADVICE)
    shown = address.rpartition("@")[2]
    try:
        head = urlsplit(f"//{address}")
        with socket.create_connection((head.hostname, head.port or 0), timeout=10) as connection:
            connection.sendall(_HTTP2_GREETING)
            answer = connection.recv(9)
    except (OSError, ValueError) as error:
        raise StudyError(f"No Ray answers at {shown}: {error}.") from None
    is_grpc = answer[3:4] == b"\x04"  # its first frame is of the type SETTINGS
    if not is_grpc:
        raise InputError(f"What answers at {shown} is not Ray's head; it may be its dashboard. {_ADVICE}")


@contextmanager
def _sigterm_kept() -> Iterator[None]:
    """Ray replaces the handler in Python and in C. Only Python's C API can put one back from any thread."""
    get_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
    set_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(("PyOS_setsig", ctypes.pythonapi))
    in_python, in_c = signal.getsignal(signal.SIGTERM), get_handler(signal.SIGTERM)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) != in_python:
            signal.signal(signal.SIGTERM, in_python)
        set_handler(signal.SIGTERM, in_c)
