"""One search: ask for a point, have it computed, store the trial."""

import asyncio
import dataclasses
import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from paratope.errors import StudyError
from paratope.pipelines.execution.evaluation import Result
from paratope.pipelines.execution.executor import Executor
from paratope.pipelines.execution.fitting import Allowance, FitError, Fitter
from paratope.pipelines.search.pruning import Pruner, Rule, checkpoints
from paratope.pipelines.search.samplers import make_sampler, windowed_horizon
from paratope.pipelines.search.scoring import Scorer
from paratope.pipelines.spec.plan import Plan
from paratope.pipelines.spec.space import configuration_key
from paratope.records import Evidence, Params, SearchRecord, Trial
from paratope.tracking.store import StudyWriter

_FAILURES_TO_STOP = 8
_MOST_SHARING_A_FIT = 64


@dataclass
class Proposal:
    number: int
    params: Params
    prune: Rule | None
    started: float = field(default_factory=time.time)


class Search:
    def __init__(
        self,
        plan: Plan,
        record: SearchRecord,
        store: StudyWriter,
        executor: Executor,
        fitter: Fitter,
        tell: Callable[[Trial], None],
    ) -> None:
        self._plan, self._record, self._store = plan, record, store
        self._executor, self._fitter, self._tell = executor, fitter, tell
        self._settings = plan.study.search
        self._algorithm = plan.algorithms[record.algorithm]
        self._sampler = make_sampler(self._algorithm, self._settings, len(plan.objectives))
        self._pruner = None if self._settings.pruner == "none" else Pruner(self._settings.pruner)
        self._scorer = Scorer(plan, record)
        self._ended = {trial.number: trial for trial in store.trials(record.id)}
        self._history: list[Trial] = []
        """The trials that have ended, up to the first gap."""
        self._history_grew = asyncio.Event()
        self._repeats: dict[int, list[int]] = defaultdict(list)
        """By trial, the later ones that have its configuration and wait for its result."""
        self._is_hopeless = all(trial.state == "failed" for trial in self._ended.values())
        self._failures = 0
        self.is_held_by_window = False
        self._extend_history()
        self._failures = 0  # those of an earlier run may have been mended since

    async def run(self) -> None:
        first_with: dict[str, int] = {}
        batch: list[Proposal] = []
        async with asyncio.TaskGroup() as running:

            async def launch() -> None:
                if batch:
                    await self._executor.trials.acquire()
                    running.create_task(self._compute(batch.copy())).add_done_callback(
                        lambda _: self._executor.trials.release()
                    )
                    batch.clear()

            for number in range(self._record.planned):
                if stored := self._ended.get(number):
                    first_with.setdefault(configuration_key(stored.params), number)
                    if self._sampler.replays:
                        self._sampler.propose(number, self._history)
                    continue
                if len(self._history) < self._horizon(number):
                    await launch()
                    await self._reach(self._horizon(number))
                params = self._sampler.propose(number, self._history)
                if (original := first_with.setdefault(configuration_key(params), number)) != number:
                    self._repeat(original, number)
                else:
                    if batch and self._algorithm.fit_key(params) != self._algorithm.fit_key(batch[0].params):
                        await launch()
                    rule = self._pruner.rule(self._history, self._horizon(number)) if self._pruner else None
                    batch.append(Proposal(number, params, rule))
                    if len(batch) == (_MOST_SHARING_A_FIT if self._algorithm.entry.prediction_only else 1):
                        await launch()
                await asyncio.sleep(0)
            await launch()

    def _horizon(self, number: int) -> int:
        return max(
            self._sampler.horizon(number), windowed_horizon(number, self._settings.window) if self._pruner else 0
        )

    async def _reach(self, horizon: int) -> None:
        self.is_held_by_window = True
        while len(self._history) < horizon:
            self._history_grew.clear()
            await self._history_grew.wait()
        self.is_held_by_window = False

    async def _compute(self, batch: list[Proposal]) -> None:
        """Run the folds of proposals that share their fits, and store each one's trial."""
        allowance = Allowance(self._executor, self._settings.trial_timeout)
        splits, done = self._scorer.splits, 0
        results: dict[int, list[Result]] = defaultdict(list)
        for stop in checkpoints(len(splits)) if any(proposal.prune for proposal in batch) else [len(splits)]:
            job = self._plan.job(self._record, [proposal.params for proposal in batch])
            try:
                by_split = await self._fitter.results(allowance, job, splits[done:stop])
            except FitError as error:
                return await self._blame(batch, str(error))
            for proposal, own in zip(batch, zip(*by_split, strict=True), strict=True):
                results[proposal.number] += own
                self._judge(proposal, results[proposal.number])
            batch, done = [proposal for proposal in batch if proposal.number not in self._ended], stop
            if not batch:
                break
        return None

    async def _blame(self, batch: list[Proposal], reason: str) -> None:
        if len(batch) == 1:
            return self._end(self._trial(batch[0], state="failed", reason=reason))
        for proposal in batch:  # it may be the fault of just one
            await self._compute([proposal])
        return None

    def _judge(self, proposal: Proposal, results: list[Result]) -> None:
        """End the trial if it has run all its folds, or need not run more."""
        fold_losses = self._scorer.fold_losses(results)
        if not all(map(math.isfinite, fold_losses)):
            self._end(self._trial(proposal, state="failed", reason="its score is not a number"))
        elif len(results) == len(self._scorer.splits):
            metrics, evidence, trivial = self._scorer.summary(results)
            if trivial:
                self._end(self._trial(proposal, state="pruned", metrics=metrics, reason=f"a trivial result: {trivial}"))
            else:
                scores = {"metrics": metrics, "losses": self._scorer.losses(metrics), "fold_losses": fold_losses}
                self._end(self._trial(proposal, state="complete", **scores), evidence)
        elif proposal.prune and (reason := proposal.prune(fold_losses)):
            metrics = self._scorer.means(results)
            self._end(self._trial(proposal, state="pruned", metrics=metrics, fold_losses=fold_losses, reason=reason))

    def _trial(self, proposal: Proposal, **outcome: object) -> Trial:
        times = {"started": proposal.started, "finished": time.time()}
        return Trial(search=self._record.id, number=proposal.number, params=proposal.params, **times, **outcome)  # type: ignore[arg-type]

    def _repeat(self, original: int, number: int) -> None:
        if trial := self._ended.get(original):
            now = time.time()
            self._end(dataclasses.replace(trial, number=number, duplicate_of=original, started=now, finished=now))
        else:
            self._repeats[original].append(number)

    def _end(self, trial: Trial, evidence: Evidence | None = None) -> None:
        self._store.add_trial(trial, evidence)
        self._ended[trial.number] = trial
        self._is_hopeless &= trial.state == "failed"
        self._tell(trial)
        for number in self._repeats.pop(trial.number, []):
            self._repeat(trial.number, number)
        self._extend_history()
        if self._is_hopeless and self._failures >= _FAILURES_TO_STOP:
            raise StudyError(
                f"The first {len(self._history)} trials of {self._record.algorithm} on {self._record.dataset} all "
                f"failed, so the study was stopped. The last: {self._history[-1].reason}"
            )

    def _extend_history(self) -> None:
        # Failures are counted in order of number, not of arrival, since they tend to arrive first.
        while trial := self._ended.get(len(self._history)):
            self._history.append(trial)
            self._failures += trial.state == "failed" and trial.duplicate_of is None
            self._history_grew.set()
