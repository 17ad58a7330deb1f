"""What a data set's searches choose from their own folds alone: each algorithm's winner, and the ensemble."""

from dataclasses import dataclass, replace

from paratope.pipelines.execution.concurrency import together
from paratope.pipelines.execution.fitting import FitError
from paratope.pipelines.model.decision import Gains
from paratope.pipelines.search.evidence import folds_of
from paratope.pipelines.search.fits import Fits
from paratope.pipelines.search.scoring import Scorer, Scores
from paratope.pipelines.selection.blending import blend, greedy_weights
from paratope.pipelines.tasks.predictions import Predictions
from paratope.records import SearchRecord, Trial
from paratope.tracking.store import StudyStore

_CANDIDATES_A_SEARCH = 10
_MOST_CANDIDATE_CELLS = 100_000_000


@dataclass(frozen=True)
class Candidate:
    search: SearchRecord
    trial: Trial
    folds: list[Predictions]


@dataclass(frozen=True)
class Choice:
    members: list[Candidate]
    weights: list[float]
    scores: Scores
    """In the search's folds."""
    loss: float
    noise: float
    proper: float | None
    gains: Gains | None
    """The decision, tuned on all those folds."""


def best_of(choices: list[Choice]) -> Choice:
    """By the rule that chooses among a search's trials."""
    leader = min(choices, key=lambda choice: choice.loss)
    tied = [choice for choice in choices if choice.loss <= leader.loss + leader.noise]
    return min(tied, key=lambda choice: (choice.proper or 0, choice.loss))


class Chooser:
    def __init__(self, store: StudyStore, fits: Fits) -> None:
        self._store, self._fits, self._plan = store, fits, fits.plan

    async def trial(self, search: SearchRecord, trial: Trial) -> Choice:
        scorer = Scorer(self._plan, search)
        if trial.state == "pruned":  # and picked by hand
            by_split = await self._fits.results(search, [trial.params], scorer.splits, self._fits.allowance())
            scores = scorer.scores([r.predictions for (r,) in by_split], [r.metrics for (r,) in by_split])
            return self._choice(scorer, [Candidate(search, trial, scores.folds)], [1.0], scores)
        candidate = await self._candidate(search, trial, self._plan.task.has_probabilities)
        evidence = self._store.evidence(trial)
        assert evidence is not None
        names = evidence.fold_metrics
        fold_metrics = [dict(zip(names, values, strict=True)) for values in zip(*names.values(), strict=True)]
        return self._choice(scorer, [candidate], [1.0], Scores(candidate.folds, fold_metrics, trial.metrics))

    async def ensemble(self, entry: SearchRecord, winners: list[Choice], affordable: float) -> Choice:
        """`entry` stands for the ensemble in the outer fold of `winners`. Its members may cost `affordable` seconds."""
        chosen = [winner.members[0] for winner in winners]
        others = await self._runners_up(chosen)
        costs = [0.0] * len(chosen) + [other.trial.metrics.get("fit_time", 0.0) for other in others]
        affordable -= sum(winner.trial.metrics.get("fit_time", 0.0) for winner in chosen)
        candidates = chosen + others
        joined = [Predictions.join(candidate.folds) for candidate in candidates]
        weights = greedy_weights(self._plan.tables[entry.dataset], joined, costs, affordable).tolist()
        heaviest_first = sorted(range(len(weights)), key=lambda position: -weights[position])
        members = [position for position in heaviest_first if weights[position]]

        scorer = Scorer(self._plan, entry)
        blended = self._blended(scorer, [candidates[n] for n in members], [weights[n] for n in members])
        # A better proper score is no use to an objective that is clearly better served by one winner alone.
        leader = min(winners, key=lambda winner: winner.loss)
        return blended if blended.loss <= leader.loss + leader.noise else leader

    def _blended(self, scorer: Scorer, members: list[Candidate], weights: list[float]) -> Choice:
        folds = [blend(fold, weights) for fold in zip(*(member.folds for member in members), strict=True)]
        return self._choice(scorer, members, weights, scorer.scores(folds, scorer.fold_metrics(folds)))

    def _choice(self, scorer: Scorer, members: list[Candidate], weights: list[float], scores: Scores) -> Choice:
        gains = scorer.rule.fit(Predictions.join(scores.folds)) if scorer.rule else None
        loss = scorer.losses(scores.metrics)[0]
        return Choice(members, weights, scores, loss, scorer.noise(scores), scorer.proper(scores.metrics), gains)

    async def _runners_up(self, winners: list[Candidate]) -> list[Candidate]:
        cells = sum(fold.probabilities.size for fold in winners[0].folds if fold.probabilities is not None)
        count = min(_CANDIDATES_A_SEARCH, _MOST_CANDIDATE_CELLS // (cells * len(winners)))
        found = []
        for winner in winners:
            for trial in self._store.leaders(winner.search.id, count):
                if trial.number != winner.trial.number:
                    found.append(self._runner_up(winner.search, trial))
        return [candidate for candidate in await together(found) if candidate]

    async def _runner_up(self, search: SearchRecord, trial: Trial) -> Candidate | None:
        try:
            return await self._candidate(search, trial, needs_probabilities=True)
        except FitError:
            return None

    async def _candidate(self, search: SearchRecord, trial: Trial, needs_probabilities: bool) -> Candidate:
        """With its predictions in the search's folds, which are computed again if the store has let them go."""
        table = self._plan.tables[search.dataset]
        splits = table.split_ids("validation", search.outer_fold)
        evidence = self._store.evidence(trial, with_probabilities=True)
        assert evidence is not None
        folds = folds_of(evidence, table, splits)
        if needs_probabilities and evidence.probabilities is None:
            results = await self._fits.results(search, [trial.params], splits, self._fits.allowance())
            again = [result.predictions.probabilities for (result,) in results]
            folds = [replace(fold, probabilities=own) for fold, own in zip(folds, again, strict=True)]
        return Candidate(search, trial, folds)
