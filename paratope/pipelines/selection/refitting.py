"""From a choice to a finalist: its test, and its model refitted on all rows."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace

from paratope.pipelines.execution.concurrency import together
from paratope.pipelines.execution.evaluation import Result, Snapshot
from paratope.pipelines.execution.fitting import FitError
from paratope.pipelines.model.joining import model_files
from paratope.pipelines.search.evidence import evidence_of, means
from paratope.pipelines.search.fits import Fits
from paratope.pipelines.selection.advice import edges, ignored_classes
from paratope.pipelines.selection.blending import blend
from paratope.pipelines.selection.choosing import Candidate, Choice
from paratope.pipelines.spec.space import configuration_key
from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.table import SplitId
from paratope.records import Finalist, Metrics, Params, SearchRecord, Winner

Choices = Mapping[int | None, Choice]
"""By outer fold; None is the search on all its rows."""


@dataclass(frozen=True)
class Tested:
    folds: list[Predictions]
    fold_metrics: list[Metrics]


class Refitter:
    """For one data set. A configuration that is a winner and a member of the ensemble too is fitted once."""

    def __init__(self, fits: Fits, dataset: str) -> None:
        self._fits, self._plan, self._task = fits, fits.plan, fits.plan.task
        self._table = fits.plan.tables[dataset]
        self._test_splits = [] if fits.plan.record.datasets[dataset].test == "none" else self._table.test_ids()
        self._refits: dict[tuple[str, str, SplitId], asyncio.Task[Result]] = {}

    async def finalist(self, entry: SearchRecord, choices: Choices, trials_seen: int) -> Finalist:
        """Whatever part of it fails, the rest is kept, with the problem."""
        choice = choices[None]
        winner = self._winner(entry, choice, trials_seen)
        tested, final = await asyncio.gather(
            self.test(choices), self._results(choice, SplitId("final")), return_exceptions=True
        )
        if isinstance(tested, BaseException):
            winner, tested = _with_problem(winner, "tested", tested), Tested([], [])
        if isinstance(final, BaseException):
            winner, final = _with_problem(winner, "refitted", final), []

        snapshot = _joint_snapshot(entry, final)
        evidence = evidence_of(self._task, self._table, tested.folds, tested.fold_metrics, snapshot)
        if tested.folds:
            objective = self._plan.record.score_name
            scores = self._task.test(self._table, tested.folds, objective)
            metrics = means(tested.fold_metrics) | scores.metrics
            evidence = replace(evidence, curves=scores.curves)
            winner = replace(
                winner,
                test_score=metrics.get(objective),
                test_interval=scores.interval,
                test_metrics=metrics,
                test_rows=sum(len(fold.rows) for fold in tested.folds),
                recall_interval=scores.recall_interval,
                baseline=self._task.baseline(self._table, tested.folds, objective),
            )
        winner = replace(
            winner,
            model_metrics=final[0].metrics if len(final) == 1 else {},
            notes=[*winner.notes, *ignored_classes(winner.test_metrics or winner.search_metrics)],
        )
        if unsaved := snapshot and snapshot.description.get("unsaved"):
            winner = replace(winner, problem=f"It could not be saved: {unsaved}")
        searched = evidence_of(self._task, self._table, choice.scores.folds, choice.scores.fold_metrics, None)
        return Finalist(winner, evidence, searched, _model_files(choice, final))

    async def test(self, choices: Choices) -> Tested:
        """Empty unless every outer fold has made its choice: a score from some of them would be a biased one."""
        if not all(split.outer_fold in choices for split in self._test_splits):
            return Tested([], [])
        pairs = await together(self._test(choices[split.outer_fold], split) for split in self._test_splits)
        return Tested([fold for fold, _ in pairs], [metrics for _, metrics in pairs])

    def abandon(self) -> None:
        for task in self._refits.values():
            task.cancel()

    async def _test(self, choice: Choice, split: SplitId) -> tuple[Predictions, Metrics]:
        results = await self._results(choice, split)
        predictions = blend([result.predictions for result in results], choice.weights).decided(choice.gains)
        own = {} if results[1:] else results[0].metrics
        return predictions, own | self._task.score(self._table, split, predictions, list(self._plan.record.objectives))

    async def _results(self, choice: Choice, split: SplitId) -> list[Result]:
        return await together(asyncio.shield(self._refit(member, split)) for member in choice.members)

    def _refit(self, member: Candidate, split: SplitId) -> asyncio.Task[Result]:
        async def refit() -> Result:
            ((result,),) = await self._fits.results(member.search, [params], [split], self._fits.allowance())
            return result

        params = member.trial.params
        key = (member.search.algorithm, configuration_key(params), split)
        if key not in self._refits:
            self._refits[key] = asyncio.create_task(refit())
        return self._refits[key]

    def _winner(self, entry: SearchRecord, choice: Choice, trials_seen: int) -> Winner:
        trial, objective = choice.members[0].trial, self._plan.record.score_name
        algorithm = None if entry.is_ensemble else self._plan.algorithms[entry.algorithm]
        return Winner(
            search=entry.id,
            trial=None if entry.is_ensemble else trial.number,
            trials_seen=trials_seen,
            params=_members(choice) if entry.is_ensemble else trial.params,
            search_score=choice.scores.metrics[objective],
            search_metrics=choice.scores.metrics,
            test_score=None,
            test_interval=None,
            test_metrics={},
            baseline=self._task.baseline(self._table, choice.scores.folds, objective),
            gains=None if choice.gains is None else choice.gains.tolist(),
            notes=list(edges(algorithm, trial.params)) if algorithm else [],
        )


def _with_problem(winner: Winner, step: str, error: BaseException) -> Winner:
    if not isinstance(error, FitError):
        raise error
    return replace(winner, problem=f"It could not be {step}: {error}", traceback=error.traceback)


def _members(choice: Choice) -> Params:
    members = [
        {"algorithm": m.search.algorithm, "trial": m.trial.number, "weight": weight, "params": m.trial.params}
        for m, weight in zip(choice.members, choice.weights, strict=True)
    ]
    return {"members": members}


def _joint_snapshot(entry: SearchRecord, final: list[Result]) -> Snapshot | None:
    snapshots = [result.snapshot for result in final if result.snapshot]
    if not entry.is_ensemble or not snapshots:
        return snapshots[0] if snapshots else None
    description = {"members": [snapshot.description for snapshot in snapshots]}
    for key in ("training_rows_kept", "unsaved"):
        if phrases := dict.fromkeys(filter(None, (snapshot.description.get(key) for snapshot in snapshots))):
            description[key] = ", and ".join(phrases)  # type: ignore[assignment]
    return Snapshot(description=description, detectors=None, member={})


def _model_files(choice: Choice, final: list[Result]) -> dict[str, bytes]:
    members = [result.snapshot.member for result in final if result.snapshot]
    if not members or not all(members):
        return {}
    return model_files(list(zip(choice.weights, members, strict=True)), choice.gains)
