"""From a search's results on splits to what is stored: a trial's scores and evidence, and the winner's."""

import math
from statistics import fmean

from paratope.pipelines.execution.evaluation import Result, Snapshot, pack_codes, unpack_codes
from paratope.pipelines.spec.plan import Plan
from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.table import SplitId
from paratope.records import Evidence, Metrics, SearchRecord, Trial, Winner
from paratope.tracking.store import StudyStore

_NO_SNAPSHOT = Snapshot({}, None, {})


class Scorer:
    def __init__(self, plan: Plan, search: SearchRecord) -> None:
        self._plan, self._search, self._task = plan, search, plan.task
        self._table = plan.tables[search.dataset]
        self._signs = {name: -1 if direction == "maximize" else 1 for name, direction in plan.objectives.items()}
        self._score_name = next(iter(plan.objectives))
        self.splits = self._table.split_ids("validation", search.outer_fold)
        self.winner_splits = self._table.split_ids("test", search.outer_fold)
        """What the best configuration is fitted on at the end: the test's training rows, and then all rows."""
        if search.outer_fold is None:
            self.winner_splits.append(SplitId("final"))

    def fold_losses(self, results: list[Result]) -> list[float]:
        return [self.losses(result.metrics)[0] for result in results]

    def losses(self, metrics: Metrics) -> list[float]:
        return [sign * metrics.get(name, math.nan) for name, sign in self._signs.items()]

    def means(self, results: list[Result]) -> Metrics:
        # Rounded, so that equal scores tie whatever order their folds came in.
        return {name: round(fmean(values), 14) for name, values in _by_metric(results).items()}

    def summary(self, results: list[Result]) -> tuple[Metrics, Evidence, str | None]:
        """A finished trial's metrics, its evidence, and why it is trivial if it is."""
        answers = self._answers(self.splits, results)
        metrics = self.means(results) | self._task.pooled(self._table, answers)
        evidence = self._evidence(results, answers, results[0].snapshot or _NO_SNAPSHOT)
        return metrics, evidence, self._task.triviality(answers)

    def winner(
        self, best: Trial, trials_seen: int, results: list[Result], outer: dict[SplitId, Result]
    ) -> tuple[Winner, Evidence, dict[str, bytes]]:
        """`results` are the trial's on `winner_splits`; `outer` are those of a nested test."""
        tested = outer | {
            s: result for s, result in zip(self.winner_splits, results, strict=True) if s.purpose == "test"
        }
        snapshot = results[-1].snapshot or _NO_SNAPSHOT
        metrics: Metrics = {}
        interval = None
        evidence = Evidence(
            fold_metrics={},
            confusion=None,
            predictions=b"",
            detectors=snapshot.detectors,
            description=snapshot.description,
        )
        if tested:
            answers = self._answers(list(tested), list(tested.values()))
            pooled, interval = self._task.test(self._table, answers, self._score_name)
            metrics = self.means(list(tested.values())) | pooled
            evidence = self._evidence(list(tested.values()), answers, snapshot)
        winner = Winner(
            search=self._search.id,
            trial=best.number,
            trials_seen=trials_seen,
            params=best.params,
            search_score=best.metrics[self._score_name],
            test_score=metrics.get(self._score_name),
            test_interval=interval,
            test_metrics=metrics,
        )
        return winner, evidence, snapshot.member

    def outer_results(self, store: StudyStore) -> dict[SplitId, Result]:
        """Empty unless every outer fold has a winner: a score from some of them would be a biased one."""
        results = {}
        for outer in self._plan.outer_searches(self._search):
            if (winner := store.standing(outer).winner) is None:
                return {}
            evidence = store.winner_evidence(winner)
            metrics = {name: values[0] for name, values in evidence.fold_metrics.items()}
            split = SplitId("test", outer.outer_fold)
            predictions = Predictions(self._table.splits[split].scored, unpack_codes(evidence.predictions))
            results[split] = Result(metrics, predictions, None)
        return results

    def _answers(self, splits: list[SplitId], results: list[Result]) -> list[Predictions]:
        return [result.predictions for result in results]

    def _evidence(self, results: list[Result], answers: list[Predictions], snapshot: Snapshot) -> Evidence:
        return Evidence(
            fold_metrics=_by_metric(results),
            confusion=self._task.confusion(self._table, answers),
            predictions=pack_codes(Predictions.join(answers).labels),
            detectors=snapshot.detectors,
            description=snapshot.description | self._task.details(answers),
        )


def _by_metric(results: list[Result]) -> dict[str, list[float]]:
    return {name: [result.metrics[name] for result in results] for name in results[0].metrics}
