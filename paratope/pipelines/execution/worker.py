"""What surrounds every task on a worker: the version check, warm kernels, the clock, and catching failures."""

import faulthandler
import functools
import hashlib
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import paratope
from paratope.errors import StudyError
from paratope.pipelines.model.recipe import Recipe

KILL_GRACE = 2.0


@dataclass(frozen=True)
class Order:
    recipe: Recipe
    build: str | None
    """The driver's `build_id`, where the worker's could differ."""
    seconds: float | None
    """How long the task may run."""


@dataclass(frozen=True)
class Reply:
    value: Any
    seconds: float
    failure: str | None = None


class _OutOfTime(BaseException):
    """Not an Exception, so that an estimator does not catch it by accident."""


def serve(order: Order, function: Callable[..., Any], *args: Any) -> Reply:
    """What the estimator raises is a failure of the trial. What escapes from here is a failure of the cluster."""
    if order.build not in (None, build_id()):
        raise StudyError(f"A node has Paratope {build_id()}, but the driver has {order.build}.")
    warm_up(order.recipe)
    start = time.perf_counter()
    try:
        with _time_limit(order.seconds), warnings.catch_warnings(action="ignore"):
            return Reply(function(*args), time.perf_counter() - start)
    except (Exception, SystemExit, _OutOfTime) as error:
        return Reply(None, time.perf_counter() - start, f"{type(error).__name__}: {error}"[:2000])


@functools.cache
def warm_up(recipe: Recipe) -> None:
    """Import and compile before any clock runs."""
    recipe.load()
    if compiled := sys.modules.get("paratope.algorithms.shared.compiled"):
        compiled.compile_kernels()


@functools.cache
def build_id() -> str:
    """The version with a digest of the source, since two checkouts of one version can score differently."""
    sources = (file.read_bytes() for file in sorted(Path(paratope.__file__).parent.rglob("*.py")))
    return f"{paratope.__version__}+{hashlib.sha256(b''.join(sources)).hexdigest()[:10]}"


@contextmanager
def _time_limit(seconds: float | None) -> Iterator[None]:
    """Interrupt Python code when time is up, and end the process if native code does not come back."""
    if seconds is None:
        yield
        return

    def interrupt(*_: Any) -> None:
        raise _OutOfTime

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    faulthandler.dump_traceback_later(seconds + KILL_GRACE, exit=True, file=2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        faulthandler.cancel_dump_traceback_later()


class Resident:
    """Wraps an object that a worker unpickles once and keeps, with whatever it caches, for its later tasks."""

    def __init__(self, content: Any) -> None:
        # As an array, which Ray maps from shared memory instead of copying it for every task.
        self._pickled = np.frombuffer(pickle.dumps(content, protocol=5), np.uint8)

    def __reduce__(self) -> tuple[Any, ...]:
        return _settle, (hashlib.sha256(self._pickled.data).hexdigest(), self._pickled)


_residents: dict[str, Any] = {}
_MOST_RESIDENTS = 16


def _settle(key: str, pickled: Any) -> Any:
    if key not in _residents:
        if len(_residents) == _MOST_RESIDENTS:
            del _residents[next(iter(_residents))]
        _residents[key] = pickle.loads(pickled)
    return _residents[key]
