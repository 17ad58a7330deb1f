"""The fits of a study, whichever stage asks for them."""

import asyncio
from collections import defaultdict

from paratope.pipelines.execution.concurrency import together
from paratope.pipelines.execution.evaluation import Job, Result
from paratope.pipelines.execution.executor import Executor
from paratope.pipelines.execution.fitting import Allowance, Fitter
from paratope.pipelines.spec.plan import Plan
from paratope.pipelines.spec.space import configuration_key
from paratope.pipelines.tasks.table import SplitId, Table
from paratope.records import Params, SearchRecord


class Fits:
    def __init__(self, plan: Plan, executor: Executor) -> None:
        self.plan, self.executor = plan, executor
        self._fitters = {}
        for dataset, table in plan.tables.items():
            shared = executor.share(table, resident=True)
            for algorithm in plan.algorithms:
                self._fitters[dataset, algorithm] = Fitter(
                    executor, shared, table.features.size, plan.study.cluster.islands
                )
        self._twins = {dataset: _twins(table) for dataset, table in plan.tables.items()}
        self._promised: dict[tuple[str, str, str, SplitId], asyncio.Task[list[list[Result]]]] = {}

    def allowance(self, seconds: float | None = None) -> Allowance:
        """Workers' time for one trial or refit: `seconds`, and at most `search.trial_timeout`."""
        limits = filter(None, (seconds, self.plan.study.search.trial_timeout))
        return Allowance(self.executor, min(limits, default=None))

    async def results(
        self, search: SearchRecord, variants: list[Params], splits: list[SplitId], allowance: Allowance
    ) -> list[list[Result]]:
        """For each split, the result of each variant."""
        table, fitter = self.plan.tables[search.dataset], self._fitters[search.dataset, search.algorithm]
        fits = [table.splits[split].fit for split in splits]
        return await fitter.results(allowance, self._job(search, variants), splits, fits)

    async def common_results(
        self, search: SearchRecord, params: Params, splits: list[SplitId], allowance: Allowance
    ) -> list[list[Result]]:
        """Likewise, for a point that all of a nested test's searches try.

        Two outer folds that are each other's inner fold train on the same rows, so one fit serves both. Each search
        sees only the predictions of its own fold.
        """
        twins = self._twins[search.dataset]
        if not twins.keys() >= set(splits) or self.plan.study.search.trial_timeout:
            return await self.results(search, [params], splits, allowance)
        point = (search.dataset, search.algorithm, configuration_key(params))

        async def result(split: SplitId) -> list[Result]:
            if (*point, split) not in self._promised:
                fit = self.results(search, [params], twins[split], allowance)
                self._promised |= dict.fromkeys([(*point, twin) for twin in twins[split]], asyncio.create_task(fit))
            both = await asyncio.shield(self._promised.pop((*point, split)))
            return both[twins[split].index(split)]

        return await together(map(result, splits))

    def abandon(self) -> None:
        """Cancel the shared fits that no search will ask for now."""
        for task in self._promised.values():
            task.cancel()

    def _job(self, search: SearchRecord, variants: list[Params]) -> Job:
        settings = [self.plan.settings(search.algorithm, params) for params in variants]
        recipe = self.plan.algorithms[search.algorithm].recipe
        return Job(self.plan.record.task, recipe, settings, tuple(self.plan.record.objectives))


def _twins(table: Table) -> dict[SplitId, list[SplitId]]:
    """For each validation split that shares its fit with others, all of them."""
    by_fit = defaultdict(list)
    for key, split in table.splits.items():
        if key.purpose == "validation" and split.fit is not None:
            by_fit[split.fit].append(key)
    return {key: keys for keys in by_fit.values() if keys[1:] for key in keys}
