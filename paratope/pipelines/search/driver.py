"""All of a study's searches at once on one executor, each ending with its winner."""

import asyncio
import functools
import time
from contextlib import suppress

from paratope.errors import StudyError
from paratope.pipelines.execution.concurrency import together
from paratope.pipelines.execution.executor import Executor
from paratope.pipelines.execution.fitting import Allowance, FitError, Fitter
from paratope.pipelines.search.loop import Search
from paratope.pipelines.search.progress import Progress
from paratope.pipelines.search.scoring import Scorer
from paratope.pipelines.spec.plan import Plan
from paratope.records import SearchRecord
from paratope.tracking.store import StudyWriter

_WATCH_SECONDS = 1.0
_IDLE_LOOKS_TO_SAY_SO = 10


class Driver:
    def __init__(self, plan: Plan, store: StudyWriter, executor: Executor, progress: Progress) -> None:
        self._plan, self._store, self._executor, self._progress = plan, store, executor, progress
        shared = {name: executor.share(table, resident=True) for name, table in plan.tables.items()}
        self._fitters = {
            s: Fitter(executor, shared[s.dataset], plan.tables[s.dataset].features.size, plan.study.cluster.islands)
            for s in plan.searches
        }
        self._searches = {
            s: Search(plan, s, store, executor, fitter, functools.partial(progress.trial_ended, s))
            for s, fitter in self._fitters.items()
        }
        self._problems: list[str] = []

    async def run(self, deadline: float | None) -> None:
        """`deadline` is on the clock of `time.monotonic`."""
        mains = [search for search in self._plan.searches if search.outer_fold is None]
        watcher = asyncio.create_task(self._watch())
        try:
            async with asyncio.timeout_at(deadline):
                await self._executor.start({a.recipe for a in self._plan.algorithms.values()}, self._progress.say)
                self._progress.begin()
                await together(self._conduct(search, with_trials=True) for search in mains)
        except TimeoutError:
            self._progress.say("search.timeout has passed. Run the study again for its remaining trials.")
            self._problems.clear()
            with suppress(TimeoutError):  # what is still not refitted by then, `export` refits
                async with asyncio.timeout_at(time.monotonic() + max(5, (self._plan.study.search.timeout or 0) / 20)):
                    await together(self._conduct(search, with_trials=False) for search in mains)
        finally:
            watcher.cancel()
        if self._problems:
            raise StudyError(" ".join(self._problems[:3]))

    async def _conduct(self, search: SearchRecord, with_trials: bool) -> None:
        """A search with, if it is a nested test's, those of its outer folds."""
        outer = [self._conduct(other, with_trials) for other in self._plan.outer_searches(search)]
        await together([*([self._searches[search].run()] if with_trials else []), *outer])
        standing = self._store.standing(search)
        place = f"{search.algorithm} on {search.dataset}"
        if standing.best is None:
            if with_trials and (last := self._store.trial(search.id, search.planned - 1)):
                self._problems.append(f"No trial of {place} is complete. The last was {last.state}: {last.reason}.")
        elif standing.winner is None:
            scorer, job = Scorer(self._plan, search), self._plan.job(search, [standing.best.params])
            try:
                results = await self._fitters[search].results(
                    Allowance(self._executor, None), job, scorer.winner_splits
                )
            except FitError as error:
                self._problems.append(f"The best trial of {place} could not be refitted: {error}.")
            else:
                own, outer_results = [result for (result,) in results], scorer.outer_results(self._store)
                self._store.set_winner(*scorer.winner(standing.best, standing.finished, own, outer_results))

    async def _watch(self) -> None:
        idle_looks = 0
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            self._executor.resize()
            is_idle = self._executor.tasks.demand <= self._executor.places / 2
            idle_looks += is_idle and any(search.is_held_by_window for search in self._searches.values())
            if idle_looks == _IDLE_LOOKS_TO_SAY_SO:
                idle_looks += 1
                self._progress.say(
                    f"Half of the cluster's {self._executor.places} CPUs often idle while the sampler waits for earlier "
                    "trials. A new study with a larger search.window, or the qmc sampler, would use more of them."
                )
