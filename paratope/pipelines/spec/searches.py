"""Which searches a run has. Trials that were made by other code, or that the file no longer asks for, are retired."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module

from paratope.pipelines.model.fingerprint import Fingerprint
from paratope.pipelines.spec.algorithm import Algorithm
from paratope.pipelines.spec.schedule import Scheduler
from paratope.records import ENSEMBLE, Params, SearchRecord
from paratope.tracking.store import StudyStore

_LEFT_OUT = "it is no longer in the study"
_OTHER_CODE = "its code has changed"


def plan_searches(
    store: StudyStore | None,
    outer_folds: Mapping[str, Sequence[int | None]],
    schedulers: Mapping[str, Scheduler],
    borrowed: Mapping[tuple[str, str], list[Params]],
    wants_ensemble: bool,
) -> list[SearchRecord]:
    """The present searches in the study's order, then the retired ones. `outer_folds` has each data set's."""
    stored = store.searches() if store else []
    new_ids = itertools.count(len(stored))

    def continued(dataset: str, algorithm: str, outer_fold: int | None, making: str) -> SearchRecord:
        for search in stored:
            if _place(search) == (dataset, algorithm, outer_fold) and search.making in (making, ""):
                return replace(search, making=making, retired=None)
        place = {"dataset": dataset, "algorithm": algorithm}
        return SearchRecord(id=next(new_ids), **place, outer_fold=outer_fold, planned=0, making=making)  # type: ignore[arg-type]

    present = []
    for dataset, folds in outer_folds.items():
        for (name, scheduler), outer_fold in itertools.product(schedulers.items(), folds):
            search = continued(dataset, name, outer_fold, making(scheduler.algorithm, scheduler.settings.objectives))
            trials = list(store.trials(search.id)) if store else []
            present.append(scheduler.schedule(search, trials, borrowed.get((dataset, name), [])))
        is_one_candidate = len(schedulers) == 1 and present[-1].planned == 1
        if wants_ensemble and not is_one_candidate:
            present.append(continued(dataset, ENSEMBLE, None, ENSEMBLE))

    ids, places = {search.id for search in present}, set(map(_place, present))
    others = [search for search in stored if search.id not in ids]
    return present + [replace(s, retired=_OTHER_CODE if _place(s) in places else _LEFT_OUT) for s in others]


def announcements(before: list[SearchRecord], after: list[SearchRecord]) -> list[str]:
    """What this run changes in the stored searches, for the user."""
    earlier, lines = {search.id: search for search in before}, []
    for search in after:
        was = earlier.get(search.id)
        if was is None or search.outer_fold is not None or search.is_ensemble:
            continue
        subject = f"{search.algorithm} on {search.dataset}"
        if search.retired == _OTHER_CODE and not was.retired:
            lines.append(f"{subject} starts afresh, since its code has changed. Its earlier trials are kept apart.")
        if search.retired == _LEFT_OUT and not was.retired:
            lines.append(f"{subject} is no longer in the study, nor in its results. Naming it again brings it back.")
        if was.revisions and len(search.revisions) > len(was.revisions):
            outside = f" {len(search.outside):,} earlier trials lie outside it, and cannot win."
            lines.append(f"{subject} goes on with a revised space or queue.{outside if search.outside else ''}")
        if retries := _retries(search) - _retries(was):
            lines.append(f"{subject}: {retries:,} failed trials are tried again, under new numbers.")
    return lines


def making(algorithm: Algorithm, objectives: list[str]) -> str:
    """Names the code behind a search's scores: the algorithm's, and that of the user's own scorers."""
    scorers = [Fingerprint(import_module(name.rpartition(".")[0])).digest for name in objectives if "." in name]
    return ", ".join([algorithm.source, algorithm.making, *scorers])


def _place(search: SearchRecord) -> tuple[str, str, int | None]:
    return search.dataset, search.algorithm, search.outer_fold


def _retries(search: SearchRecord) -> int:
    return sum(point.origin == "retry" for point in search.given)
