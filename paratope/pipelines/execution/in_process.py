"""Running tasks in this process, one at a time. They run in a thread, so that the driver and Ctrl-C never wait."""

import asyncio
import functools
import time
from collections.abc import Callable, Iterable
from typing import Any

from paratope.pipelines.execution.concurrency import Slots, in_thread
from paratope.pipelines.execution.packing import read_only_view
from paratope.pipelines.execution.task import Interrupted, Reply, attempt, warm_up_all
from paratope.pipelines.model.recipe import Recipe


class InProcess:
    def __init__(self) -> None:
        self.places = 1
        self.tasks = Slots(1)
        self.trials = Slots(2)

    async def start(self, recipes: Iterable[Recipe], say: Callable[[str], None]) -> None:
        await in_thread(functools.partial(warm_up_all, list(recipes)))

    def resize(self) -> None:
        """It has one place for good."""

    def expect(self, fits: int) -> None:
        """It has nothing to prepare for them."""

    def share(self, content: Any, resident: bool = False) -> Any:
        return read_only_view(content)

    async def run(
        self, priority: int, recipe: Recipe, seconds: float | None, function: Callable[..., Any], *args: Any
    ) -> Reply:
        async with self.tasks.held(priority):
            start = time.monotonic()
            try:
                async with asyncio.timeout(seconds):
                    return await in_thread(lambda: attempt(recipe, 1, lambda: function(*args)), stop_with=Interrupted)
            except TimeoutError:
                return Reply(None, time.monotonic() - start, "it ran out of time")
