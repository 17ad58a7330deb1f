"""A task on one of Ray's workers: the version check, the user's code, the time limit, and retiring after a leak."""

import faulthandler
import functools
import gc
import hashlib
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import psutil
import ray

import paratope
from paratope.errors import StudyError
from paratope.pipelines.execution import user_code
from paratope.pipelines.execution.packing import Packed
from paratope.pipelines.execution.task import Interrupted, attempt, warm_up
from paratope.pipelines.model.recipe import Recipe

RETIRING_SECONDS = 0.2
KILL_GRACE = 2.0
_LEAK_BYTES = 500 * 2**20

_usual_memory: dict[Recipe, int] = {}
"""What this worker held after its first task of each recipe."""
_has_leaked = threading.Event()


@dataclass(frozen=True)
class Order:
    recipe: Recipe
    function: Callable[..., Any]
    args: tuple[Any, ...]
    """Those that follow the shared ones."""
    seconds: float | None = None
    """How long the task may run."""
    threads: int = 1
    build: str | None = None
    """The driver's `build_id`, where the worker's could differ."""


def serve(pickled_order: bytes, code: Packed | None, *shared: Packed) -> bytes | None:
    """The pickled reply, or None from a worker that is retiring. What escapes from here is a failure of the cluster."""
    _, reply = serve_aloud(pickled_order, code, *shared)
    return reply


def serve_aloud(pickled_order: bytes, code: Packed | None, *shared: Packed) -> Iterator[Any]:
    """Like `serve`, but first yields the node's id as the clock starts, so that the driver can explain a death."""
    modules = code.unpack() if code else []
    if _has_leaked.is_set() or user_code.is_outdated(modules):
        threading.Timer(RETIRING_SECONDS, os._exit, [0]).start()  # Ray then starts another worker
        yield from (None, None)
        return
    user_code.install(modules)
    order: Order = pickle.loads(pickled_order)
    if order.build not in (None, build_id()):
        raise StudyError(f"A node has Paratope {build_id()}, but the driver has {order.build}.")
    args = (*map(Packed.unpack, shared), *order.args)
    warm_up(order.recipe)
    yield ray.get_runtime_context().get_node_id()
    reply = attempt(order.recipe, order.threads, lambda: _call_within(order.seconds, order.function, args))
    _look_for_leak(order.recipe)
    yield cloudpickle.dumps(reply)


@functools.cache
def build_id() -> str:
    """The version with a digest of the source, since two checkouts of one version can score differently."""
    sources = (file.read_bytes() for file in sorted(Path(paratope.__file__).parent.rglob("*.py")))
    return f"{paratope.__version__}+{hashlib.sha256(b''.join(sources)).hexdigest()[:10]}"


def _call_within(seconds: float | None, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """Interrupt Python code when time is up, and end the process if native code does not come back."""
    if seconds is None:
        return function(*args)

    def interrupt(*_: Any) -> None:
        raise Interrupted("out of time")

    signal.signal(signal.SIGALRM, interrupt)
    faulthandler.dump_traceback_later(seconds + KILL_GRACE, exit=True, file=2)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        return function(*args)
    except KeyboardInterrupt:  # what CatBoost makes of any signal; Ray would take it for a cancelled task
        seconds_left, _ = signal.getitimer(signal.ITIMER_REAL)
        if seconds_left:
            raise
        raise Interrupted("out of time") from None
    finally:
        faulthandler.cancel_dump_traceback_later()
        signal.setitimer(signal.ITIMER_REAL, 0)


def _look_for_leak(recipe: Recipe) -> None:
    memory = _private_memory()
    _usual_memory.setdefault(recipe, memory)
    limit = max(_usual_memory.values()) + _LEAK_BYTES
    if memory > limit:
        gc.collect()
        if _private_memory() > limit:
            _has_leaked.set()


def _private_memory() -> int:
    memory = psutil.Process().memory_info()
    return int(memory.rss - memory.shared if psutil.LINUX else memory.rss)
