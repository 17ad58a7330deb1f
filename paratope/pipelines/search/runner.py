"""From proposals to trials: run their folds, stop those that no longer matter, and score the rest."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from paratope.pipelines.execution.evaluation import Result
from paratope.pipelines.execution.fitting import Allowance, FitError
from paratope.pipelines.search.evidence import means
from paratope.pipelines.search.fits import Fits
from paratope.pipelines.search.pruning import Lap, Racing, Rule, make_pruner
from paratope.pipelines.search.scoring import Scorer, Scores
from paratope.pipelines.tasks.table import SplitId
from paratope.records import Evidence, Params, SearchRecord, State, Trial


@dataclass
class Proposal:
    number: int
    params: Params
    prune: Rule | None = None
    retry_of: int | None = None
    is_common: bool = False
    """Whether a nested test's other searches try it too."""
    started: float = field(default_factory=time.time)
    seconds: float = 0.0
    results: list[Result] = field(default_factory=list)
    """Of the sample, if there is one, and then of the folds."""


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    evidence: Evidence | None = None
    traceback: str = ""


class TrialRunner:
    def __init__(
        self, fits: Fits, search: SearchRecord, most_seconds: float | None, end: Callable[[Outcome], None]
    ) -> None:
        """`most_seconds` is what a trial may cost in a study that has to make the most of its time."""
        self._fits, self._search, self._end = fits, search, end
        self._scorer = Scorer(fits.plan, search)
        self._folds = len(self._scorer.splits)
        sample = fits.plan.tables[search.dataset].split_ids("sample", search.outer_fold)
        self.pruner = make_pruner(fits.plan, search, self._folds, bool(sample))
        self._sample = sample if isinstance(self.pruner, Racing) else []
        self.typical_fits = math.ceil(self._folds / 3) if isinstance(self.pruner, Racing) else self._folds
        self._most_fold_seconds = most_seconds and most_seconds / self._folds

    async def run(self, batch: list[Proposal]) -> None:
        """End each of the proposals, which share their fits."""
        splits, allowance, done = self._sample + self._scorer.splits, self._fits.allowance(), 0
        for stop in self._stops(batch):
            step = splits[done : len(self._sample) + stop]
            is_probe = self._most_fold_seconds is not None and stop <= 1
            try:
                await self._advance(
                    batch, step, self._fits.allowance(self._most_fold_seconds) if is_probe else allowance
                )
            except FitError as error:
                await self._fail(batch, error)
                return
            batch, done = [proposal for proposal in batch if not self._ends(proposal)], done + len(step)
            if not batch:
                return

    def _stops(self, batch: list[Proposal]) -> list[int]:
        is_judged = self.pruner is not None and any(proposal.prune for proposal in batch)
        stops = self.pruner.stops() if self.pruner and is_judged else [self._folds]
        return sorted({1, *stops}) if self._most_fold_seconds else stops

    async def _advance(self, batch: list[Proposal], splits: list[SplitId], allowance: Allowance) -> None:
        before = allowance.seconds
        try:
            if batch[0].is_common and not batch[1:]:
                by_split = await self._fits.common_results(self._search, batch[0].params, splits, allowance)
            else:
                by_split = await self._fits.results(self._search, [p.params for p in batch], splits, allowance)
        finally:
            for proposal in batch:
                proposal.seconds += (allowance.seconds - before) / len(batch)
        for proposal, own in zip(batch, zip(*by_split, strict=True), strict=True):
            proposal.results += own

    async def _fail(self, batch: list[Proposal], error: FitError) -> None:
        proposal = batch[0]
        if batch[1:]:
            for proposal in batch:  # it may be the fault of just one
                await self.run([replace(proposal, results=[])])
        elif self._most_fold_seconds and not proposal.results[len(self._sample) :] and self._is_over(proposal):
            self._end(Outcome(self._trial(proposal, "pruned", reason="it is too slow for the study's time")))
        else:
            self._end(Outcome(self._trial(proposal, "failed", reason=str(error)), traceback=error.traceback))

    def _is_over(self, proposal: Proposal) -> bool:
        return proposal.seconds >= (self._most_fold_seconds or math.inf)

    def _ends(self, proposal: Proposal) -> bool:
        """End the trial if it has run all its folds, or need not run more."""
        results = proposal.results[len(self._sample) :]
        lap = Lap(
            race=[self._scorer.race_loss(result) for result in proposal.results],
            fold_losses=[self._scorer.losses(result.metrics)[0] for result in results],
        )
        if len(results) == self._folds:
            self._end(self._finished(proposal, results, lap))
            return True
        reason = proposal.prune(lap) if proposal.prune else None
        if reason:
            self._end(self._pruned(proposal, results or proposal.results, lap, reason))
        return reason is not None

    def _finished(self, proposal: Proposal, results: list[Result], lap: Lap) -> Outcome:
        scorer = self._scorer
        scores = scorer.scores([result.predictions for result in results], [result.metrics for result in results])
        losses = scorer.losses(scores.metrics)
        if not math.isfinite(losses[0]):
            return Outcome(self._trial(proposal, "failed", reason="its score is not a number"))
        evidence = scorer.evidence(scores, results[0].snapshot)
        if triviality := scorer.triviality(scores):
            reason = f"a trivial result: {triviality}"
            return Outcome(self._trial(proposal, "pruned", metrics=scores.metrics, reason=reason), evidence)
        trial = self._trial(
            proposal,
            "complete",
            metrics=scores.metrics,
            losses=losses,
            fold_losses=[scorer.losses(metrics)[0] for metrics in scores.fold_metrics],
            proper=scorer.proper(scores.metrics),
            noise=scorer.noise(scores),
            race=lap.race if isinstance(self.pruner, Racing) else [],
        )
        return Outcome(trial, evidence)

    def _pruned(self, proposal: Proposal, results: list[Result], lap: Lap, reason: str) -> Outcome:
        fold_metrics = [result.metrics for result in results]
        scores = Scores(
            [replace(r.predictions, probabilities=None) for r in results], fold_metrics, means(fold_metrics)
        )
        race = lap.race if isinstance(self.pruner, Racing) else []
        trial = self._trial(
            proposal, "pruned", metrics=scores.metrics, fold_losses=lap.fold_losses, race=race, reason=reason
        )
        return Outcome(trial, self._scorer.evidence(scores, results[0].snapshot))

    def _trial(self, proposal: Proposal, state: State, **outcome: Any) -> Trial:
        return Trial(
            search=self._search.id,
            number=proposal.number,
            params=proposal.params,
            state=state,
            started=proposal.started,
            finished=time.time(),
            seconds=proposal.seconds,
            retry_of=proposal.retry_of,
            **outcome,
        )
