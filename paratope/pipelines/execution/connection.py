"""Joining a cluster, and making sure that it can run the study."""

import logging
import os
import signal
import socket
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from paratope.errors import InputError, StudyError
from paratope.pipelines.execution.embedded import embedded_ray
from paratope.pipelines.model.recipe import Recipe


@contextmanager
def reach_ray(address: str | None, cpus: int | None) -> Iterator[Callable[[Iterable[Recipe]], bool]]:
    """Yields a function that connects and tells whether the cluster is embedded. One may start in the meantime."""
    address = address or os.environ.get("RAY_ADDRESS")
    with ExitStack() as stack:
        is_callers = "ray" in sys.modules and sys.modules["ray"].is_initialized()
        wait = stack.enter_context(embedded_ray(cpus)) if address in (None, "", "local") and not is_callers else None

        def connect(recipes: Iterable[Recipe]) -> bool:
            import ray

            if not is_callers:
                modules = users_modules(recipes)
                stack.callback(ray.shutdown)
                _init(wait() if wait else {"address": _reachable(str(address))}, modules)
            return wait is not None

        yield connect


def users_modules(recipes: Iterable[Recipe]) -> list[str]:
    """The packages and files that workers must be sent: those of users' classes, and what they import beside them."""
    installed = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
    places = {name: _place(module) for name, module in list(sys.modules.items()) if "." not in name}
    homes = {places[recipe.package] for recipe in recipes if not recipe.is_ours}
    folders = {home.parent for home in homes if home and not any(map(home.is_relative_to, installed))}
    wanted = (place for name, place in places.items() if name not in ("paratope", "__main__"))
    return sorted({str(place) for place in wanted if place and place.parent in folders})


def _place(module: Any) -> Path | None:
    found = next(iter(vars(module).get("__path__", [])), None) or vars(module).get("__file__")
    return Path(found) if found else None


def _reachable(address: str) -> str:
    """Ray would keep trying a dead address for many minutes."""
    if address == "auto":
        return address
    if "://" in address:
        raise InputError(
            "Give --address as the head's HOST:PORT on a node of the cluster; from elsewhere, use `ray job submit`."
        )
    try:
        head = urlsplit(f"//{address}")
        socket.create_connection((head.hostname, head.port or 0), timeout=10).close()
    except (OSError, ValueError) as error:
        raise StudyError(f"No Ray answers at {address.rpartition('@')[2]}: {error}.") from None
    return address


def _init(arguments: dict[str, Any], modules: list[str]) -> None:
    import ray

    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(
            **arguments,
            runtime_env={"py_modules": modules} if modules else None,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
    except ConnectionError as error:
        raise StudyError(f"Cannot join the Ray cluster: {error}") from None
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)  # Ray puts in its own
