"""All of a study's searches at once, on one executor."""

import asyncio

from paratope.pipelines.execution.concurrency import together
from paratope.pipelines.search.budget import Budget
from paratope.pipelines.search.fits import Fits
from paratope.pipelines.search.loop import Search
from paratope.pipelines.search.progress import Progress
from paratope.tracking.store_writer import StudyWriter

_WATCH_SECONDS = 0.25
_LOOKS_A_SECOND = 4
_IDLE_SECONDS_TO_SAY_SO = 10


class Driver:
    def __init__(self, store: StudyWriter, fits: Fits, budget: Budget, progress: Progress) -> None:
        self._fits, self._executor, self._budget, self._progress = fits, fits.executor, budget, progress
        self._searches = [Search(record, store, fits, budget, progress) for record in fits.plan.searches]
        self._running: list[asyncio.Future[list[None]]] = []
        self._is_time_up = False
        self._expect()

    async def search(self, dataset: str) -> None:
        """Run the data set's searches to their end, or until the time is up."""
        if self._is_time_up:
            return
        searches = [search.run() for search in self._searches if search.record.dataset == dataset]
        self._running.append(running := asyncio.ensure_future(together(searches)))
        try:
            await asyncio.wait([running])
        finally:
            running.cancel()
        if not running.cancelled():
            running.result()

    async def watch(self) -> None:
        """Follow the cluster and the clock, until cancelled."""
        idle_seconds = 0
        while True:
            for _ in range(_LOOKS_A_SECOND):
                await asyncio.sleep(_WATCH_SECONDS)
                if not self._is_time_up and self._budget.is_spent():
                    self._stop()
            self._executor.resize()
            self._expect()
            if self._is_idle() and (idle_seconds := idle_seconds + 1) == _IDLE_SECONDS_TO_SAY_SO:
                self._progress.say(
                    f"Half of the cluster's {self._executor.places} CPUs often idle while the sampler waits for "
                    "earlier trials. A new study with a larger search.window, or the qmc sampler, would use more."
                )

    def _stop(self) -> None:
        self._is_time_up = True
        was_running = [running.cancel() for running in self._running]
        self._fits.abandon()
        if any(was_running) and not self._fits.plan.record.is_open_ended:
            self._progress.say("search.timeout has passed. Run the study again for its remaining trials.")

    def _expect(self) -> None:
        self._executor.expect(0 if self._is_time_up else sum(search.fits_left for search in self._searches))

    def _is_idle(self) -> bool:
        is_held = any(search.is_held_by_window for search in self._searches)
        return is_held and self._executor.places > 2 and self._executor.tasks.demand <= self._executor.places / 2
