"""Beginning in this process, and moving to a private Ray once the work that is left will repay its start."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from paratope.pipelines.execution.concurrency import Slots
from paratope.pipelines.execution.in_process import InProcess
from paratope.pipelines.execution.task import Reply
from paratope.pipelines.model.recipe import Recipe

if TYPE_CHECKING:
    from paratope.pipelines.execution.executor import Executor

_RAY_SECONDS = 4.0  # what a study loses to the start of Ray and its workers
_FIRST_LOOK_SECONDS = 0.8  # the very first fits are slow, and say little about the rest


class Forecast:
    """How long the fits that are left would take in this process."""

    def __init__(self) -> None:
        self._began = math.inf
        self._fits_left = self._fits_done = self._tasks_done = 0

    def begin(self) -> None:
        self._began = time.monotonic()

    def expect(self, fits: int) -> None:
        self._fits_done += max(0, self._fits_left - fits)
        self._fits_left = fits

    def count_task(self) -> None:
        self._tasks_done += 1

    def seconds_left(self) -> float:
        spent = time.monotonic() - self._began
        if spent < _FIRST_LOOK_SECONDS:
            return 0.0
        # Fits are reported by the trial, so tasks tell sooner; and a fit that is still running has taken this long.
        fit_seconds = spent / max(self._fits_done, self._tasks_done, 1)
        # Work that has outlasted the forecast is likely to last as long again.
        return max(fit_seconds * self._fits_left, spent)


@dataclass
class _Shared:
    """Content that each executor is given when a task there first needs it."""

    content: Any
    resident: bool
    handles: dict["Executor", Any] = field(default_factory=dict)

    def handle(self, executor: "Executor") -> Any:
        if executor not in self.handles:
            self.handles = {executor: executor.share(self.content, self.resident)}
        return self.handles[executor]


class OnDemand:
    """With `at_once`, Ray starts whatever the forecast, and this process works only until it is ready."""

    def __init__(self, start_ray: Callable[[], Awaitable["Executor"]], cpus: int, at_once: bool) -> None:
        self._start_ray = start_ray
        self._is_ray_wanted = asyncio.Event()
        if at_once:
            self._is_ray_wanted.set()
        self._current: Executor = InProcess()
        self._forecast = Forecast()
        self._moving: asyncio.Task[None]
        self.places = cpus  # so that a large fit is divided into tasks that can move
        self.tasks, self.trials = Slots(), Slots()
        self.resize()

    async def start(self, recipes: Iterable[Recipe], say: Callable[[str], None]) -> None:
        recipes = list(recipes)
        self._moving = asyncio.create_task(self._move(recipes, say))
        await self._current.start(recipes, say)
        self._forecast.begin()

    def resize(self) -> None:
        self.tasks.resize(self._current.tasks.size)
        self.trials.resize(self._current.trials.size)

    def expect(self, fits: int) -> None:
        self._forecast.expect(fits)
        saved = self._forecast.seconds_left() * (1 - 1 / self.places)
        is_divisible = max(fits, self.tasks.demand) > 1
        if is_divisible and saved > _RAY_SECONDS:
            self._is_ray_wanted.set()

    def share(self, content: Any, resident: bool = False) -> Any:
        return _Shared(content, resident)

    async def run(
        self, priority: int, recipe: Recipe, seconds: float | None, function: Callable[..., Any], *args: Any
    ) -> Reply:
        async with self.tasks.held(priority):
            if seconds is not None:  # only a worker can surely be stopped
                self._is_ray_wanted.set()
                await asyncio.shield(self._moving)
            executor = self._current
            handled = [arg.handle(executor) if isinstance(arg, _Shared) else arg for arg in args]
            reply = await executor.run(priority, recipe, seconds, function, *handled)
            self._forecast.count_task()
            return reply

    async def _move(self, recipes: list[Recipe], say: Callable[[str], None]) -> None:
        await self._is_ray_wanted.wait()
        try:
            pool = await self._start_ray()
            await pool.start(recipes, say)
        except Exception as error:
            say(f"The study goes on in this process, with one CPU. {error}")
        else:
            self._current = pool
            self.resize()
