"""Storing a data set's finalists, and counting the look at its test."""

import asyncio
import hashlib
from dataclasses import replace

from paratope.pipelines.search.budget import Budget
from paratope.pipelines.search.fits import Fits
from paratope.pipelines.search.progress import Progress
from paratope.pipelines.selection.finalists import Selection
from paratope.pipelines.spec.plan import Plan
from paratope.records import Finalist, has_ended
from paratope.tracking.store import StudyStore
from paratope.tracking.store_writer import StudyWriter


def is_decided(plan: Plan, store: StudyStore, dataset: str) -> bool:
    """Whether the data set has all its trials and winners. A winner with a problem deserves another try."""
    standings = [store.standing(search) for search in plan.all_searches if search.dataset == dataset]
    return has_ended(standings) and not any(standing.winner and standing.winner.problem for standing in standings)


async def decide(store: StudyWriter, fits: Fits, dataset: str, budget: Budget, progress: Progress) -> None:
    if is_decided(fits.plan, store, dataset):
        return
    try:
        async with asyncio.timeout_at(budget.last_moment):
            finalists = await Selection(store, fits, dataset).finalists(budget.affordable_fit_seconds())
    except TimeoutError:
        progress.say(f"The winners on {dataset} were not refitted in time. `paratope export` refits them.")
        return
    names = {entry.id: entry.algorithm for entry in fits.plan.entries(dataset)}
    for winner in (finalist.winner for finalist in store_finalists(store, dataset, finalists)):
        if winner.problem:
            progress.log(f"The winner of {names[winner.search]} on {dataset}: {winner.problem}\n{winner.traceback}")


def store_finalists(store: StudyWriter, dataset: str, finalists: list[Finalist]) -> list[Finalist]:
    """Returns them as they are stored."""
    count_look(store, dataset, finalists)
    looks = store.looks(dataset)
    finalists = [replace(finalist, winner=replace(finalist.winner, looks=looks)) for finalist in finalists]
    if finalists:
        store.set_winners(finalists)
    return finalists


def count_look(store: StudyWriter, dataset: str, finalists: list[Finalist]) -> None:
    tested = [finalist.winner for finalist in finalists if finalist.winner.test_score is not None]
    if tested:
        subject = repr([(winner.search, winner.trial, winner.trials_seen, winner.test_score) for winner in tested])
        store.count_look(dataset, hashlib.sha256(subject.encode()).hexdigest()[:16])
