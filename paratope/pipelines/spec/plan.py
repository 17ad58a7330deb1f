"""A study with everything resolved and checked. Once there is a plan, no fault of the input is left to find."""

import sys
import uuid
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from platform import machine, python_version
from typing import Any

import pandas as pd

from paratope.datasets import DatasetStore
from paratope.errors import InputError, suggestion
from paratope.pipelines.execution.evaluation import Job
from paratope.pipelines.search.samplers import make_sampler
from paratope.pipelines.spec.algorithm import Algorithm, resolve, tasks_of
from paratope.pipelines.spec.changes import merge_searches, merge_studies
from paratope.pipelines.spec.data import add_dataset, build_table, rare_class_notes
from paratope.pipelines.spec.study_file import DEFAULT_TRIALS, StudyFile, TestSection, parse_study
from paratope.pipelines.tasks import TASKS, Task
from paratope.pipelines.tasks.table import Table
from paratope.records import DataRecord, Direction, Params, SearchRecord, StudyRecord
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace, checked_name

_RECORDED_VERSIONS = ("paratope", "numpy", "numba", "pandas", "scikit-learn", "optuna", "ray", "mlflow")
_COSTS: dict[str, Direction] = {"detectors": "minimize", "data_reduction": "maximize"}


@dataclass(frozen=True)
class Plan:
    study: StudyFile
    record: StudyRecord
    algorithms: dict[str, Algorithm]
    tables: dict[str, Table]
    searches: list[SearchRecord]

    @property
    def task(self) -> Task:
        return TASKS[self.record.task]

    @property
    def objectives(self) -> dict[str, Direction]:
        return self.record.objectives

    def job(self, search: SearchRecord, variants: list[Params]) -> Job:
        return Job(self.record.task, self.algorithms[search.algorithm].recipe, variants)

    def outer_searches(self, search: SearchRecord) -> list[SearchRecord]:
        """Those whose winners give this search's nested test score."""
        if search.outer_fold is not None:
            return []
        pair = (search.dataset, search.algorithm)
        return [s for s in self.searches if (s.dataset, s.algorithm) == pair and s.outer_fold is not None]


def make_plan(study: StudyFile, folder: Path, workspace: Workspace, store: StudyStore | None) -> Plan:
    """Plan a run of `study`, whose paths are relative to `folder`. `store` has its earlier runs, if it had any."""
    earlier = store.study() if store else None
    python_path = [str((folder / path).resolve()) for path in (*study.python_path, ".", str(Path.cwd()))]
    _import_from(python_path)
    task = study.task or _common_task(study)
    algorithms = {name: _algorithm(name, section, task, earlier) for name, section in study.algorithms.items()}
    objectives = _objectives(study, task, algorithms)
    study = study.model_copy(update={"test": _test(study, task)})
    budgets = {name: _budget(study, algorithm, len(objectives)) for name, algorithm in algorithms.items()}
    data, tables, normals = _data(study, task, folder, workspace)
    spec: dict[str, Any] = study.model_dump(mode="json", exclude={"datasets"}) | {
        "task": task,
        "datasets": [{"name": name, "source": data[name].file, "normal": normals[name]} for name in data],
        "algorithms": {name: algorithm.written() for name, algorithm in algorithms.items()},
        "python_path": list(dict.fromkeys(python_path)),
    }
    spec["search"]["objectives"] = list(objectives)
    versions = {"python": python_version(), "machine": machine()} | {name: version(name) for name in _RECORDED_VERSIONS}
    record = StudyRecord(
        name=study.name,
        uid=uuid.uuid4().hex,
        task=task,
        objectives=objectives,
        spec=spec,
        written=study.algorithms,
        datasets=data,
        versions=versions,
    )
    outer_folds = [None, *range(study.test.folds if study.test.method == "nested" else 0)]
    wanted = [(d, a, outer_fold, budgets[a]) for d in data for a in algorithms for outer_fold in outer_folds]
    if earlier:
        record = merge_studies(earlier, record)
    return Plan(study, record, algorithms, tables, merge_searches(store, wanted))


def reopen_plan(workspace: Workspace, store: StudyStore) -> Plan:
    """The plan of a stored study, for what reads it afterwards."""
    record = store.study()
    study = parse_study(record.spec)
    _import_from([*study.python_path, str(Path.cwd())])  # the study may have run on another machine
    algorithms = {n: resolve(n, record.written[n], record.task, space) for n, space in study.algorithms.items()}
    tables = {}
    for section in study.datasets:
        data = record.datasets[name := str(section.name)]
        table = build_table(_stored(workspace, data), data.target, section.normal, study, record.task)
        tables[name] = replace(table, missing_values=data.missing_values)
    return Plan(study, record, algorithms, tables, store.searches())


def _stored(workspace: Workspace, data: DataRecord) -> pd.DataFrame:
    if not (path := workspace.datasets / data.file).exists():
        raise InputError(f"The study's data set {path} is gone. Run the study again to store it anew.")
    return pd.read_parquet(path)


def _import_from(folders: list[str]) -> None:
    sys.path += [folder for folder in dict.fromkeys(folders) if folder not in sys.path]


def _common_task(study: StudyFile) -> str:
    tasks = {name: tasks_of(name, section) for name, section in study.algorithms.items()}
    for task in next(iter(tasks.values())):
        if all(task in own for own in tasks.values()):
            return task
    listed = ", ".join(f"{name} does {' or '.join(own)}" for name, own in tasks.items())
    raise InputError(f"A study has one task, but {listed}.")


def _algorithm(name: str, section: dict[str, Any], task: str, earlier: StudyRecord | None) -> Algorithm:
    # An unchanged section keeps the space that it had, even if the catalog's has changed since.
    is_unchanged = earlier is not None and earlier.task == task and earlier.written.get(name) == section
    algorithm = resolve(name, section, task, earlier.spec["algorithms"][name] if earlier and is_unchanged else None)
    algorithm.check_values()
    return algorithm


def _objectives(study: StudyFile, task: str, algorithms: dict[str, Algorithm]) -> dict[str, Direction]:
    objectives: dict[str, Direction] = {}
    for name in study.search.objectives or [next(iter(TASKS[task].objectives))]:
        for algorithm in algorithms.values():
            known = TASKS[task].objectives | algorithm.entry.metrics | {"fit_time": "minimize"}
            known |= _COSTS if algorithm.recipe.has_detectors else {}
            if name not in known:
                raise InputError(
                    f"search.objectives: {algorithm.name} has no metric {name!r}. {suggestion(name, known)}"
                )
            objectives[name] = known[name]  # type: ignore[assignment]
    return objectives


def _test(study: StudyFile, task: str) -> TestSection:
    possible = TASKS[task].test_methods
    if "method" not in study.test.model_fields_set:
        return study.test.model_copy(update={"method": possible[0]})
    if study.test.method not in possible:
        raise InputError(f"test.method of a {task} study is {' or '.join(possible)}; got {study.test.method}.")
    return study.test


def _budget(study: StudyFile, algorithm: Algorithm, objectives: int) -> int:
    size = make_sampler(algorithm, study.search, objectives).size
    trials = study.search.trials or size or (DEFAULT_TRIALS if algorithm.space.searched else 1)
    return min(trials, size or trials)


def _data(
    study: StudyFile, task: str, folder: Path, workspace: Workspace
) -> tuple[dict[str, DataRecord], dict[str, Table], dict[str, Any]]:
    records, tables, normals = {}, {}, {}
    for section in study.datasets:
        dataset = add_dataset(DatasetStore(workspace.datasets), section, study, task, folder)
        if (name := checked_name(dataset.name)) in records:
            raise InputError(f"Two data sets are called {name!r}. Give one of them a `name`.")
        try:
            table = build_table(dataset.load(), dataset.target, section.normal, study, task)
        except InputError as error:
            raise InputError(
                f"Data set {name}: {str(error).rstrip('.?')}{'?' if str(error)[-1] == '?' else '.'}"
            ) from None
        records[name] = DataRecord(
            file=dataset.path.resolve().relative_to(workspace.datasets.resolve()).as_posix(),
            fingerprint=dataset.fingerprint,
            target=dataset.target,
            features=list(table.features.columns),
            rows=dataset.rows,
            classes=table.classes.tolist(),
            missing_values=dataset.missing_values,
            notes=[*dataset.notes, *(rare_class_notes(table, study) if task == "classification" else [])],
        )
        tables[name], normals[name] = replace(table, missing_values=dataset.missing_values), section.normal
    return records, tables, normals
