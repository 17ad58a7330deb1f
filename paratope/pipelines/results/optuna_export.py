"""A study's trials as an Optuna database, for optuna-dashboard and Optuna's own analyses."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import optuna
from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from paratope.datasets.writing import atomically
from paratope.pipelines.search.samplers.distributions import distribution, encoded, quietly
from paratope.pipelines.spec.plan import Plan
from paratope.pipelines.spec.space import Choice
from paratope.records import SearchRecord, Trial
from paratope.tracking.store import StudyStore

_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


def write_optuna_database(plan: Plan, store: StudyStore, searches: list[SearchRecord], path: Path) -> None:
    """A study for each search, named DATASET/ALGORITHM. It is built in memory, since Optuna commits every trial."""
    with closing(sqlite3.connect(":memory:")) as memory, quietly():
        storage = optuna.storages.RDBStorage("sqlite://", engine_kwargs={"creator": lambda: memory})
        for search in (search for search in searches if search.algorithm in plan.algorithms):
            optuna_study(plan, search, list(store.trials(search.id)), storage)
        with atomically(path) as draft, closing(sqlite3.connect(draft)) as file:
            memory.backup(file)
        storage.remove_session()
        storage.engine.dispose()


def optuna_study(
    plan: Plan, search: SearchRecord, trials: list[Trial], storage: optuna.storages.BaseStorage | None = None
) -> optuna.Study:
    space = plan.algorithms[search.algorithm].space
    distributions = {name: distribution(space.dimensions[name]) for name in space.searched}
    labels = {
        name: [choice if isinstance(choice, str) else json.dumps(choice) for choice in dimension.choices]
        for name in space.searched
        if isinstance(dimension := space.dimensions[name], Choice)
    }
    distributions |= {name: CategoricalDistribution(choices) for name, choices in labels.items()}

    def frozen(trial: Trial) -> FrozenTrial:
        params = {name: labels[name][v] if name in labels else v for name, v in encoded(space, trial.params).items()}
        result = optuna.trial.create_trial(
            state=_STATES[trial.state],
            values=[trial.metrics[name] for name in plan.record.objectives] if trial.state == "complete" else None,
            params=params,
            distributions={name: distributions[name] for name in params},
        )
        result.datetime_start, result.datetime_complete = map(datetime.fromtimestamp, (trial.started, trial.finished))
        return result

    name = f"{search.dataset}/{search.algorithm}" + ("" if search.outer_fold is None else f"/outer-{search.outer_fold}")
    study = optuna.create_study(study_name=name, directions=list(plan.record.objectives.values()), storage=storage)
    study.set_metric_names(list(plan.record.objectives))
    study.add_trials(map(frozen, trials))
    return study
