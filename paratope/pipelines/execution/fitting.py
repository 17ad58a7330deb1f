"""Turning a configuration's fits into tasks: several cheap folds in one, or one costly fold over many islands."""

import asyncio
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from paratope.pipelines.execution.concurrency import together
from paratope.pipelines.execution.evaluation import Job, Result, evaluate, finish_searches, prepare_searches
from paratope.pipelines.execution.executor import Executor
from paratope.pipelines.tasks.table import SplitId

_SHORTEST_TASK = 0.1  # a task costs the driver and Ray about 2 ms
_TASKS_PER_SECOND = 100
_SHORTEST_EPOCH = 0.02
_LARGE_TABLE_CELLS = 50_000
_tickets = itertools.count()


class FitError(Exception):
    """The estimator raised, ran out of time or killed its worker."""

    def __init__(self, reason: str, traceback: str = "") -> None:
        super().__init__(reason)
        self.traceback = traceback


class Allowance:
    """All the tasks of one job: they share a place in the queue and an allowance of workers' time."""

    def __init__(self, executor: Executor, allowance: float | None) -> None:
        self._executor, self._allowance, self._ticket = executor, allowance, next(_tickets)
        self.seconds = 0.0

    async def run(self, job: Job, function: Callable[..., Any], *args: Any) -> tuple[Any, float]:
        left = self._allowance and max(self._allowance - self.seconds, 1e-3)
        reply = await self._executor.run(self._ticket, job.recipe, left, function, *args)
        self.seconds += reply.seconds
        if self._allowance and self.seconds >= self._allowance:
            raise FitError(f"timeout: it ran past search.trial_timeout ({self._allowance:g} s)", reply.traceback)
        if reply.failure:
            raise FitError(reply.failure, reply.traceback)
        return reply.value, reply.seconds


class Fitter:
    """Fits one algorithm on one table, and learns how long that takes. Results do not depend on how it divides work."""

    def __init__(self, executor: Executor, table: Any, cells: int, islands: str | bool) -> None:
        self._executor, self._table, self._islands = executor, table, islands
        self._is_large = cells >= _LARGE_TABLE_CELLS
        self._fit_seconds: float | None = None

    async def results(
        self, allowance: Allowance, job: Job, splits: list[SplitId], fits: Sequence[int | None] | None = None
    ) -> list[list[Result]]:
        """For each split, the result of each variant.

        `fits` has each split's `Split.fit`. Neighbours with the same one go into one task, where they share the fit.
        """
        await asyncio.sleep(0)  # so that the trials that start with this one have made their demands
        before = allowance.seconds
        starts = _starts_of_fits(fits or [None] * len(splits))
        if self._islands_pay(job, len(splits)):
            results = await together(self._fit_by_islands(allowance, job, split) for split in splits)
        else:
            fits_per_task = math.ceil(len(starts) / self._task_count(len(starts)))
            bounds = itertools.pairwise([*starts[::fits_per_task], len(splits)])
            tasks = (allowance.run(job, evaluate, self._table, job, splits[start:stop]) for start, stop in bounds)
            results = [result for group, _ in await together(tasks) for result in group]
        latest = (allowance.seconds - before) / len(starts)
        self._fit_seconds = 0.8 * (self._fit_seconds or latest) + 0.2 * latest
        return results

    def _task_count(self, fits: int) -> int:
        """Short tasks keep every CPU busy to the end, but one driver can send only so many in a second."""
        seconds = fits * (self._fit_seconds or _SHORTEST_TASK)
        places = max(1, self._executor.places)
        affordable = seconds * _TASKS_PER_SECOND / places
        needed_to_fill = places / max(1, self._executor.trials.demand)
        return math.ceil(min(fits, seconds / _SHORTEST_TASK, max(affordable, needed_to_fill)))

    def _islands_pay(self, job: Job, fits: int) -> bool:
        """When CPUs would otherwise idle, and an epoch is long enough to be worth a task."""
        if self._islands is False or not job.recipe.evolves:
            return False
        if self._islands is True:
            return True
        if self._executor.tasks.demand + fits >= self._executor.places:
            return False
        if self._fit_seconds is None:
            return self._is_large
        ga = job.recipe.build(job.variants[0])
        epochs = ga.islands * math.ceil(ga.generations / ga.migration_interval)
        return bool(self._fit_seconds >= epochs * _SHORTEST_EPOCH)

    async def _fit_by_islands(self, allowance: Allowance, job: Job, split: SplitId) -> list[Result]:
        from paratope.algorithms import evolution

        (estimator, searches), seconds = await allowance.run(job, prepare_searches, self._table, job, split)

        async def evolve(search: evolution.Search) -> evolution.Outcome:
            nonlocal seconds
            if isinstance(search, evolution.LoneIsland):
                outcome, taken = await allowance.run(job, evolution.evolve, search)
                seconds += taken
                return outcome
            shared, islands = self._executor.share(search), evolution.first_islands(search)
            while not evolution.is_finished(search, islands):
                replies = await together(allowance.run(job, evolution.advance, shared, island) for island in islands)
                seconds += sum(taken for _, taken in replies)
                islands = evolution.migrate(search, [island for island, _ in replies])
            return evolution.conclude(search, islands)

        outcomes = await together(map(evolve, searches))
        results: list[Result]
        results, _ = await allowance.run(job, finish_searches, self._table, job, split, estimator, outcomes, seconds)
        return results


def _starts_of_fits(fits: Sequence[int | None]) -> list[int]:
    """The positions of the splits that cannot use the fit of the one before."""
    return [at for at, fit in enumerate(fits) if at == 0 or fit is None or fit != fits[at - 1]]
