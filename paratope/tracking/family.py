"""Keeping a search's parent run, and the tags that its trials take from it, up to date."""

from collections.abc import Iterator
from dataclasses import dataclass

from mlflow.entities import Run

from paratope.records import SearchRecord, Standing, StudyRecord
from paratope.tracking import models, parents, runs
from paratope.tracking.connection import Connection, time_for
from paratope.tracking.contents import Contents, Tags
from paratope.tracking.ledger import TrialKey, parent_stamp
from paratope.tracking.names import IS_PARENT, IS_TRIAL, PARENT, ROLE, RUN_NAME, SEARCH, TRIAL, digest
from paratope.tracking.pareto import pareto_front
from paratope.tracking.store import StudyStore

_STAMP = "paratope.stamp"
_FAMILY = "paratope.family"


@dataclass(frozen=True)
class Family:
    """What a parent run passes on to its trials."""

    parent: str
    is_retired: bool
    caveat: str | None
    front: frozenset[TrialKey]
    outside: frozenset[TrialKey]

    def tags(self, trial: TrialKey) -> Tags:
        role = "outside trial" if trial in self.outside else "trial"
        return {
            PARENT: self.parent,
            ROLE: "retired trial" if self.is_retired else role,
            "caveat": self.caveat,
            "pareto_front": "true" if trial in self.front else None,
        }


def key_of(run: Run) -> TrialKey:
    return int(run.data.tags[SEARCH]), int(run.data.tags[TRIAL])


def main_searches(searches: list[SearchRecord]) -> dict[int, int]:
    """For each search, the one whose parent run it shares: an outer fold's search follows its main one."""
    latest, mains = {}, {}
    for search in searches:
        if search.outer_fold is None:
            latest[search.dataset, search.algorithm] = search.id
        mains[search.id] = latest[search.dataset, search.algorithm]
    return mains


def update_family(
    mlflow: Connection, experiment: str, store: StudyStore, study: StudyRecord, standing: Standing
) -> Family | None:
    """None for an ensemble that has not been chosen yet."""
    search, stamp = standing.search, parent_stamp(store.folder, study, standing)
    found = list(mlflow.runs(experiment, IS_PARENT, f"tags.`{SEARCH}` = '{search.id}'"))
    if search.is_ensemble and not (found or standing.winner):
        return None
    outside = frozenset((search.id, number) for number in search.outside)
    contenders = (trial for trial in store.trials(search.id) if (search.id, trial.number) not in outside)
    front = pareto_front(contenders) if standing.winner and len(study.objectives) > 1 else []
    caveat = study.datasets[search.dataset].caveat

    def family_of(parent: Run) -> Family:
        on_front = frozenset((search.id, trial.number) for trial in front)
        return Family(parent.info.run_id, bool(search.retired), caveat, on_front, outside)

    if [run.data.tags.get(_STAMP) for run in found] == [stamp]:
        return family_of(found[0])

    contents = parents.of_search(store, study, standing, front)
    fitting = [run for run in found if standing.winner is None or _can_hold(run, contents)]
    parent = fitting[0] if fitting else runs.create(mlflow, experiment, contents)
    family = family_of(parent)
    if len(found) > 1 or parent.data.tags.get(_FAMILY) != digest(family):
        for run in _trial_runs(mlflow, experiment, store.searches(), search.id):
            runs.retag(mlflow, run, family.tags(key_of(run)))
            if not run.inputs.dataset_inputs:  # as version 0.1 left them
                mlflow.log_inputs(run.info.run_id, [contents.dataset])
    for other in found:
        if other is not parent:
            runs.discard(mlflow, other)
    with time_for(runs.size(contents)):
        model_id = models.log_winner(mlflow, parent.info, contents)
        # The Models tab has no room for a caveat, so it is not given the scores that have one.
        runs.fill(mlflow, parent.info, contents, None if caveat else model_id)
    runs.retag(mlflow, parent, contents.tags | {RUN_NAME: contents.name, _FAMILY: digest(family), _STAMP: stamp})
    return family


def _can_hold(run: Run, contents: Contents) -> bool:
    """MLflow cannot take back a parameter or a score, so a new winner needs a new run."""
    scores = {key: value for key, _, value in contents.metrics}
    return bool(run.data.params.items() <= contents.params.items() and run.data.metrics.items() <= scores.items())


def _trial_runs(mlflow: Connection, experiment: str, searches: list[SearchRecord], main: int) -> Iterator[Run]:
    for search, its_main in main_searches(searches).items():
        if its_main == main:
            yield from mlflow.runs(experiment, IS_TRIAL, f"tags.`{SEARCH}` = '{search}'")
