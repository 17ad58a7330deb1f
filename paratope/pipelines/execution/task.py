"""What surrounds a task wherever it runs: warm kernels, a fixed number of threads, the clock, and catching failures."""

import functools
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from threadpoolctl import ThreadpoolController

from paratope.pipelines.model.recipe import Recipe

_CATALOG_PACKAGES = frozenset({"paratope", "sklearn", "catboost", "lightgbm", "xgboost"})
_LONGEST_REASON, _LONGEST_TRACEBACK = 2_000, 20_000


@dataclass(frozen=True)
class Reply:
    value: Any
    seconds: float
    failure: str | None = None
    traceback: str = ""


class Interrupted(BaseException):
    """Raised inside a task that must stop. Not an Exception, so that an estimator does not catch it by accident."""


def is_well_behaved(recipe: Recipe) -> bool:
    """The catalog's libraries neither crash their process nor hold the GIL for long. Other code may."""
    return recipe.packages <= _CATALOG_PACKAGES


def attempt(recipe: Recipe, threads: int, work: Callable[[], Any]) -> Reply:
    """What `work` raises is a failure of the trial."""
    # The number of threads decides the order in which BLAS adds, and so the last bits of a score.
    with warm_up(recipe).limit(limits=threads), warnings.catch_warnings(action="ignore"):
        start = time.perf_counter()
        try:
            return Reply(work(), time.perf_counter() - start)
        except (Exception, SystemExit, Interrupted) as error:
            seconds = time.perf_counter() - start
            reason = f"{type(error).__name__}: {error}"
            return Reply(None, seconds, reason[:_LONGEST_REASON], traceback.format_exc()[-_LONGEST_TRACEBACK:])


@functools.cache
def warm_up(recipe: Recipe) -> ThreadpoolController:
    """Import and compile before any clock runs. Returns the thread pools of the libraries that are then loaded."""
    recipe.load()
    if compiled := sys.modules.get("paratope.algorithms.shared.compiled"):
        compiled.compile_kernels()
    return ThreadpoolController()


def warm_up_all(recipes: list[Recipe]) -> None:
    for recipe in recipes:
        warm_up(recipe)
