"""One search: ask for a point, have it computed, store the trial."""

import asyncio
import time
from collections import defaultdict
from dataclasses import replace

from paratope.pipelines.search.budget import Budget
from paratope.pipelines.search.fits import Fits
from paratope.pipelines.search.progress import Progress
from paratope.pipelines.search.pruning import Racing
from paratope.pipelines.search.runner import Outcome, Proposal, TrialRunner
from paratope.pipelines.search.samplers import make_sampler
from paratope.pipelines.spec.space import configuration_key
from paratope.pipelines.spec.study_file import MOST_TRIALS
from paratope.records import Params, SearchRecord, Trial
from paratope.tracking.store_writer import StudyWriter

_FAILURES_TO_STOP = 8
_REPEATS_TO_STOP = 20  # in a row; a search without a count of trials has then run out of new points
_MOST_SHARING_A_FIT = 64
_MOST_COMMON_POINTS = 200  # their fits wait in memory for the other outer fold


class Search:
    def __init__(
        self, record: SearchRecord, store: StudyWriter, fits: Fits, budget: Budget, progress: Progress
    ) -> None:
        self.record, self._store, self._budget, self._progress = record, store, budget, progress
        self._slots, plan = fits.executor.trials, fits.plan
        self._algorithm = plan.algorithms[record.algorithm]
        self._sampler = make_sampler(self._algorithm, plan.study.search, record, len(plan.record.objectives))
        self._runner = TrialRunner(fits, record, budget.most_trial_seconds, self._end)
        self._is_endless = plan.record.is_open_ended and not plan.study.search.is_design
        self._given = {point.number: point for point in record.given}
        self._ended = {trial.number: trial for trial in store.trials(record.id)}
        self._history: list[Trial] = []
        """The trials that have ended, up to the first gap."""
        self._history_grew = asyncio.Event()
        self._first_with: dict[str, int] = {}
        """By configuration, the trial that computes it."""
        self._repeats: dict[int, list[int]] = defaultdict(list)
        """By trial, the later ones that have its configuration and wait for its result."""
        self._batch: list[Proposal] = []
        """Proposals that can share their fits, and wait for more that can."""
        self._repeats_in_a_row = self._failures = 0
        self._has_only_failures = all(trial.state == "failed" for trial in self._ended.values())
        self.is_held_by_window = False
        self._extend_history()
        self._failures = 0  # those of an earlier run may have been mended since
        for trial in self._ended.values():
            budget.charge(record, trial)

    @property
    def is_hopeless(self) -> bool:
        return self._has_only_failures and self._failures >= _FAILURES_TO_STOP

    @property
    def fits_left(self) -> int:
        return (self._count - len(self._ended)) * self._runner.typical_fits

    async def run(self) -> None:
        async with asyncio.TaskGroup() as self._running:
            for number in range(self._count):
                if self.is_hopeless or (self._is_endless and self._repeats_in_a_row >= _REPEATS_TO_STOP):
                    break
                if number in self._ended:
                    self._pass_over(self._ended[number])
                else:
                    await self._propose(number)
            await self._launch()

    @property
    def _count(self) -> int:
        if self._is_endless:
            return MOST_TRIALS if self._algorithm.space.searched else max(1, self.record.planned)
        return self.record.planned

    def _pass_over(self, trial: Trial) -> None:
        if trial.duplicate_of is None:
            self._first_with[configuration_key(trial.params)] = trial.number
        if self._sampler.replays and trial.number not in self._given:
            self._sampler.propose(trial.number, self._history)

    async def _propose(self, number: int) -> None:
        given = self._given.get(number)
        pruner = self._runner.pruner
        if given and given.origin != "portfolio" and isinstance(pruner, Racing):
            pruner = None
        horizon = max(0 if given else self._sampler.horizon(number), pruner.horizon(number) if pruner else 0)
        await self._reach(horizon)
        params = given.params if given else self._sampler.propose(number, self._history)
        if self._is_repeat(number, params):
            await asyncio.sleep(0)
            return
        proposal = Proposal(
            number,
            params,
            prune=pruner.rule(self._history, horizon) if pruner else None,
            retry_of=given.retry_of if given else None,
            is_common=number < _MOST_COMMON_POINTS and (given is not None or not self._sampler.learns),
        )
        if self._batch and self._algorithm.fit_key(params) != self._algorithm.fit_key(self._batch[0].params):
            await self._launch()
        self._batch.append(proposal)
        if len(self._batch) == (_MOST_SHARING_A_FIT if self._algorithm.entry.prediction_only else 1):
            await self._launch()
        await asyncio.sleep(0)

    def _is_repeat(self, number: int, params: Params) -> bool:
        """If so, it gets the earlier trial's result. A retry, or a hunch that was pruned before, is computed anew."""
        key, given = configuration_key(params), self._given.get(number)
        if given and (given.origin == "retry" or (given.origin == "queue" and self.record.revisions[1:])):
            self._first_with[key] = number
        original = self._first_with.setdefault(key, number)
        self._repeats_in_a_row = 0 if original == number else self._repeats_in_a_row + 1
        if original != number:
            self._repeat(original, number)
        return original != number

    async def _reach(self, horizon: int) -> None:
        if len(self._history) < horizon:
            await self._launch()
        while len(self._history) < horizon:
            self.is_held_by_window = True
            self._history_grew.clear()
            await self._history_grew.wait()
        self.is_held_by_window = False

    async def _launch(self) -> None:
        if self._batch:
            await self._slots.acquire(self._budget.priority(self.record))
            self._budget.launch(self.record, len(self._batch))
            batch, self._batch = self._batch, []
            for proposal in batch:
                proposal.started = time.time()
            self._running.create_task(self._runner.run(batch)).add_done_callback(lambda _: self._slots.release())

    def _repeat(self, original: int, number: int) -> None:
        if trial := self._ended.get(original):
            now = time.time()
            times = {"started": now, "finished": now, "seconds": 0.0}
            self._end(Outcome(replace(trial, number=number, duplicate_of=original, retry_of=None, **times)))  # type: ignore[arg-type]
        else:
            self._repeats[original].append(number)

    def _end(self, outcome: Outcome) -> None:
        trial = outcome.trial
        self._store.add_trial(trial, outcome.evidence)
        self._ended[trial.number] = trial
        self._has_only_failures &= trial.state == "failed"
        self._budget.charge(self.record, trial)
        self._progress.trial_ended(self.record, trial, outcome.traceback)
        for number in self._repeats.pop(trial.number, []):
            self._repeat(trial.number, number)
        self._extend_history()

    def _extend_history(self) -> None:
        # Failures are counted in order of number, not of arrival, since they tend to arrive first.
        while trial := self._ended.get(len(self._history)):
            self._history.append(trial)
            self._failures += trial.state == "failed" and trial.duplicate_of is None
            self._history_grew.set()
