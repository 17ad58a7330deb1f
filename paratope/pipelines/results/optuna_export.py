"""A study's trials as an Optuna database, for optuna-dashboard and Optuna's own analyses."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import optuna
from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from paratope.datasets.writing import atomically
from paratope.pipelines.results.history import space_of
from paratope.pipelines.search.samplers.distributions import distributions, encoded, quietly
from paratope.pipelines.spec.plan import Plan
from paratope.pipelines.spec.space import Choice
from paratope.records import SearchRecord, Trial
from paratope.tracking.store import StudyStore

_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


def write_optuna_database(plan: Plan, store: StudyStore, searches: list[SearchRecord], path: Path) -> None:
    """A study for each search, named DATASET/ALGORITHM. It is built in memory, since Optuna commits every trial."""
    with closing(sqlite3.connect(":memory:")) as memory, quietly():
        storage = optuna.storages.RDBStorage("sqlite://", engine_kwargs={"creator": lambda: memory})
        for search in searches:
            _add_study(plan, search, list(store.trials(search.id)), storage)
        with atomically(path) as draft, closing(sqlite3.connect(draft)) as file:
            memory.backup(file)
        storage.remove_session()
        storage.engine.dispose()


def _add_study(plan: Plan, search: SearchRecord, trials: list[Trial], storage: optuna.storages.BaseStorage) -> None:
    space, objectives = space_of(plan, search.algorithm), plan.record.objectives
    labels = {
        name: [choice if isinstance(choice, str) else json.dumps(choice) for choice in dimension.choices]
        for name in space.searched
        if isinstance(dimension := space.dimensions[name], Choice)
    }
    known = distributions(space) | {name: CategoricalDistribution(choices) for name, choices in labels.items()}
    outside = set(search.outside)

    def frozen(trial: Trial) -> FrozenTrial:
        if trial.number in outside and trial.state == "complete":  # or it could be Optuna's best
            trial = replace(trial, state="pruned", reason="it lies outside the present space")
        params = {name: labels[name][v] if name in labels else v for name, v in encoded(space, trial.params).items()}
        result = optuna.trial.create_trial(
            state=_STATES[trial.state],
            values=[trial.metrics[name] for name in objectives] if trial.state == "complete" else None,
            params=params,
            distributions={name: known[name] for name in params},
            user_attrs={"reason": trial.reason} if trial.reason else {},
        )
        result.datetime_start, result.datetime_complete = map(datetime.fromtimestamp, (trial.started, trial.finished))
        return result

    name = f"{search.dataset}/{search.algorithm}" + ("" if search.outer_fold is None else f"/outer-{search.outer_fold}")
    study = optuna.create_study(study_name=name, directions=list(objectives.values()), storage=storage)
    study.set_metric_names(list(objectives))
    if caveat := plan.record.datasets[search.dataset].caveat:
        study.set_user_attr("caveat", caveat)
    study.add_trials(map(frozen, trials))
