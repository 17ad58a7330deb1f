"""A data set's finalists. Under a nested test, each outer fold makes every choice for itself."""

import math
from dataclasses import replace

from paratope.pipelines.execution.concurrency import together
from paratope.pipelines.execution.fitting import FitError
from paratope.pipelines.search.evidence import evidence_of
from paratope.pipelines.search.fits import Fits
from paratope.pipelines.selection.choosing import Choice, Chooser, best_of
from paratope.pipelines.selection.refitting import Choices, Refitter
from paratope.records import Finalist, SearchRecord, Trial, Winner
from paratope.tracking.store import StudyStore


class Selection:
    def __init__(self, store: StudyStore, fits: Fits, dataset: str) -> None:
        self._store, self._plan = store, fits.plan
        self._table = fits.plan.tables[dataset]
        self._entries = fits.plan.entries(dataset)
        self._searches = [search for search in fits.plan.searches if search.dataset == dataset]
        self._chooser, self._refitter = Chooser(store, fits), Refitter(fits, dataset)
        self._choices: dict[SearchRecord, Choices] = {}

    async def finalists(self, affordable: float = math.inf) -> list[Finalist]:
        """One for each entry that has a complete trial. `affordable` limits the fit time of all their models."""
        try:
            singles = [entry for entry in self._entries if not entry.is_ensemble]
            found = await together(self._single(entry) for entry in singles)
            finalists = {entry: finalist for entry, finalist in zip(singles, found, strict=True) if finalist}
            sound = [entry for entry, finalist in finalists.items() if not finalist.winner.problem]
            if sound and self._entries[-1].is_ensemble:
                finalists[self._entries[-1]] = await self._ensemble(self._entries[-1], sound, affordable)
            if finalists:
                entry, winner = await self._recommendation(finalists, sound)
                finalists[entry] = replace(finalists[entry], winner=winner)
            return list(finalists.values())
        finally:
            self._refitter.abandon()

    async def by_hand(self, entry: SearchRecord, trial: Trial) -> Finalist:
        """A trial that the user picks. A nested test scores the search's way of choosing, so it has none."""
        return await self._finalist(entry, {entry: trial})

    async def _single(self, entry: SearchRecord) -> Finalist | None:
        bests = {
            search: self._store.best(search.id) for search in self._searches if search.algorithm == entry.algorithm
        }
        trials = {search: trial for search, trial in bests.items() if trial}
        return await self._finalist(entry, trials) if entry in trials else None

    async def _finalist(self, entry: SearchRecord, trials: dict[SearchRecord, Trial]) -> Finalist:
        trials_seen = self._store.standing(entry).finished
        try:
            if reason := self._plan.unavailable.get(entry.algorithm):
                raise FitError(reason)
            choices = await together(self._chooser.trial(search, trial) for search, trial in trials.items())
        except FitError as error:
            return self._untested(entry, trials[entry], trials_seen, error)
        self._choices[entry] = {search.outer_fold: choice for search, choice in zip(trials, choices, strict=True)}
        return await self._refitter.finalist(entry, self._choices[entry], trials_seen)

    async def _ensemble(self, entry: SearchRecord, sound: list[SearchRecord], affordable: float) -> Finalist:
        choices = {}
        for outer_fold, winners in self._winners_by_fold(sound).items():
            choices[outer_fold] = await self._chooser.ensemble(
                replace(entry, outer_fold=outer_fold), winners, affordable
            )
        trials_seen = sum(self._store.standing(single).finished for single in sound)
        return await self._refitter.finalist(entry, choices, trials_seen)

    async def _recommendation(
        self, finalists: dict[SearchRecord, Finalist], sound: list[SearchRecord]
    ) -> tuple[SearchRecord, Winner]:
        """The ensemble, which is chosen from all searches already; without one, the algorithm that its folds favour."""
        last = list(finalists)[-1]
        if not sound or (last.is_ensemble and not finalists[last].winner.problem):
            return last, replace(finalists[last].winner, recommended=True)
        favourites = {fold: best_of(winners) for fold, winners in self._winners_by_fold(sound).items()}
        entry = favourites[None].members[0].search
        winner = replace(finalists[entry].winner, recommended=True)
        if len(sound) == 1 or len(favourites) == 1:
            return entry, winner
        # That choice has seen every outer fold's test rows, so the score to quote is that of choosing.
        tested = await self._refitter.test(favourites)
        if not tested.folds:
            return entry, winner
        objective = self._plan.record.score_name
        scores = self._plan.task.test(self._table, tested.folds, objective)
        score = scores.metrics.get(objective)
        return entry, replace(winner, recommendation_score=score, recommendation_interval=scores.interval)

    def _winners_by_fold(self, entries: list[SearchRecord]) -> dict[int | None, list[Choice]]:
        by_fold: dict[int | None, list[Choice]] = {}
        for entry in entries:
            for outer_fold, choice in self._choices[entry].items():
                by_fold.setdefault(outer_fold, []).append(choice)
        return by_fold

    def _untested(self, entry: SearchRecord, trial: Trial, trials_seen: int, error: FitError) -> Finalist:
        winner = Winner(
            search=entry.id,
            trial=trial.number,
            trials_seen=trials_seen,
            params=trial.params,
            search_score=trial.metrics[self._plan.record.score_name],
            search_metrics=trial.metrics,
            test_score=None,
            test_interval=None,
            test_metrics={},
            problem=f"It could not be refitted: {error}",
            traceback=error.traceback,
        )
        return Finalist(winner, evidence_of(self._plan.task, self._table, [], [], None), None, {})
