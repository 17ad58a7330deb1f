"""A study with everything resolved and checked. Once there is a plan, no fault of the input is left to find."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from platform import machine, python_version
from typing import Any

from paratope.errors import InputError
from paratope.pipelines.model.recipe import Recipe
from paratope.pipelines.spec import lineup
from paratope.pipelines.spec.algorithm import Algorithm
from paratope.pipelines.spec.changes import changed_settings, limits_changed, refusal
from paratope.pipelines.spec.data import load_table
from paratope.pipelines.spec.forerunner import Forerunner
from paratope.pipelines.spec.migration import open_study
from paratope.pipelines.spec.objectives import default_objective, directions
from paratope.pipelines.spec.request import Request
from paratope.pipelines.spec.schedule import Retries, Scheduler
from paratope.pipelines.spec.searches import announcements, making, plan_searches
from paratope.pipelines.spec.sources import Sources
from paratope.pipelines.spec.study_file import DecisionSection, StudyFile, parse_study, with_defaults
from paratope.pipelines.tasks import TASKS, Task
from paratope.pipelines.tasks.decisions import DecisionRule
from paratope.pipelines.tasks.packing import pack_splits
from paratope.pipelines.tasks.table import Table
from paratope.records import DataRecord, Params, SearchRecord, StudyRecord, has_ended
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace

_RECORDED_VERSIONS = ("paratope", "numpy", "numba", "pandas", "scikit-learn", "optuna", "ray", "mlflow")


@dataclass(frozen=True)
class Plan:
    study: StudyFile
    record: StudyRecord
    algorithms: dict[str, Algorithm]
    tables: dict[str, Table]
    all_searches: list[SearchRecord]
    """With the retired ones, and those that stand for ensembles."""
    new_splits: dict[str, bytes] = field(default_factory=dict)
    """Those of the data sets that the store does not have yet."""
    notes: list[str] = field(default_factory=list)
    """What this run decides or changes, for the user."""
    unavailable: dict[str, str] = field(default_factory=dict)
    """For a stored study: why one of its algorithms cannot be built here."""

    @property
    def task(self) -> Task:
        return TASKS[self.record.task]

    @property
    def searches(self) -> list[SearchRecord]:
        """Those that run trials."""
        return [search for search in self.all_searches if not search.retired and not search.is_ensemble]

    @property
    def recipes(self) -> list[Recipe]:
        """All the code that workers run: that of the algorithms, and of the user's own scorers."""
        scorers = [Recipe(objective) for objective in self.record.objectives if "." in objective]
        return [a.recipe for name, a in self.algorithms.items() if name not in self.unavailable] + scorers

    def entries(self, dataset: str) -> list[SearchRecord]:
        """Those that have a winner: each algorithm's main search, then the ensemble."""
        present = (search for search in self.all_searches if not search.retired)
        return [search for search in present if search.dataset == dataset and search.outer_fold is None]

    def introduction(self) -> Iterator[str]:
        for name in self.tables:
            data = self.record.datasets[name]
            labels = f", {len(data.classes)} classes in {data.target!r}" if data.target else ""
            yield f"{name}: {data.rows:,} rows, {len(data.features):,} features{labels}"
            yield from (f"  {note}" for note in data.notes)
        yield from self.notes

    def settings(self, algorithm: str, params: Params) -> Params:
        """All that a trial's estimator is built with."""
        return self.record.pinned.get(algorithm, {}) | params

    def decision_rule(self, search: SearchRecord) -> DecisionRule | None:
        """How its decision is tuned, if it is."""
        decision = self.study.decision
        asked = decision if isinstance(decision, DecisionSection) else None
        has_own = not search.is_ensemble and self.algorithms[search.algorithm].entry.own_decision
        if decision == "none" or (has_own and not asked):
            return None
        table, min_recall = self.tables[search.dataset], asked.min_recall if asked else None
        return self.task.decision_rule(table, self.record.score_name, min_recall, asked is not None)


def make_plan(request: Request, workspace: Workspace, store: StudyStore | None) -> Plan:
    """Plan a run. `store` has the study's earlier runs, if it had any."""
    earlier = store.study() if store else None
    study = parse_study(with_defaults(request.written, earlier.defaults if earlier else {}))
    python_path = [str((request.folder / path).resolve()) for path in (*study.python_path, ".", str(Path.cwd()))]
    _import_from(python_path)

    sections = lineup.sections_of(study, store)
    task = study.task or lineup.common_task(sections, request.objects)
    if earlier and task != earlier.task:
        raise refusal(study.name, [f"its task changed from {earlier.task} to {task}"])
    algorithms = {n: lineup.algorithm_of(n, s, task, earlier, request.objects.get(n)) for n, s in sections.items()}
    for algorithm in algorithms.values():
        algorithm.check_values()

    found = Sources(study, task, request.folder, workspace, store).tables()
    data = {name: record for name, (record, _) in found.items()}
    tables = {name: table for name, (_, table) in found.items()}
    borrowed: dict[tuple[str, str], list[Params]] = {}
    if study.start_from:
        data, borrowed = _start_from(study.start_from, workspace, data, tables, list(algorithms), earlier)

    usual, announcement = default_objective(study, TASKS[task], list(data.values()))
    objectives = directions(study.search.objectives or [usual], TASKS[task], algorithms.values())
    for table in tables.values():
        for objective in objectives:
            TASKS[task].check_objective(table, objective)

    record = StudyRecord(
        name=study.name,
        uid=uuid.uuid4().hex,
        task=task,
        objectives=objectives,
        spec=_spec(study, task, list(objectives), algorithms, list(data), python_path),
        written=sections,
        datasets=data,
        versions=_versions(),
        defaults={} if study.search.objectives else {"search": {"objectives": [usual]}},
        is_open_ended=lineup.is_open_ended(study),
    )
    retries = _retries(store, record)
    record = _continued(earlier, record) if earlier else record
    schedulers = {n: Scheduler(a, study.search, record.is_open_ended, retries) for n, a in algorithms.items()}
    outer_folds = {name: _outer_folds(data[name], table) for name, table in tables.items()}
    can_blend = TASKS[task].has_probabilities and TASKS[task].metric(record.score_name) is not None
    searches = plan_searches(store, outer_folds, schedulers, borrowed, study.ensemble and can_blend)

    notes = announcements(store.searches() if store else [], searches)
    notes += [announcement] if announcement and not study.search.objectives else []
    stored = earlier.datasets if earlier else {}
    splits = {name: pack_splits(table.splits, table.groups) for name, table in tables.items() if name not in stored}
    return Plan(study, record, algorithms, tables, searches, splits, notes)


def reopen_plan(workspace: Workspace, store: StudyStore, objects: lineup.Objects | None = None) -> Plan:
    """The plan of a stored study, for what reads it afterwards."""
    record = store.study()
    study = parse_study(record.spec)
    _import_from([*study.python_path, str(Path.cwd())])  # the study may have run on another machine
    searches = sorted(store.searches(), key=record.position)
    present = [search for search in searches if not search.retired and not search.is_ensemble]
    algorithms: dict[str, Algorithm] = {}
    unavailable: dict[str, str] = {}
    for search in (search for search in present if search.algorithm not in {*algorithms, *unavailable}):
        name = search.algorithm
        try:
            algorithm = lineup.algorithm_of(name, record.written[name], record.task, record, (objects or {}).get(name))
        except InputError as error:
            unavailable[name] = str(error)
            continue
        algorithms[name] = algorithm
        if search.making not in ("", making(algorithm, study.search.objectives)):
            unavailable[name] = f"The code of {name} has changed since its trials. Run the study again."
    tables = {
        name: load_table(workspace, record.datasets[name], store.splits(name), study, record.task)
        for name in dict.fromkeys(search.dataset for search in present)
    }
    return Plan(study, record, algorithms, tables, searches, unavailable=unavailable)


def _import_from(folders: list[str]) -> None:
    sys.path += [folder for folder in dict.fromkeys(folders) if folder not in sys.path]


def _start_from(
    name: str,
    workspace: Workspace,
    data: dict[str, DataRecord],
    tables: dict[str, Table],
    algorithms: list[str],
    earlier: StudyRecord | None,
) -> tuple[dict[str, DataRecord], dict[tuple[str, str], list[Params]]]:
    """The records with their caveats, and the borrowed points. A data set takes them when it is new only."""
    data = dict(data)
    borrowed: dict[tuple[str, str], list[Params]] = {}
    with ExitStack() as stack:
        for dataset in data.keys() - (earlier.datasets.keys() if earlier else set()):
            forerunner = Forerunner(workspace, stack.enter_context(open_study(workspace, name)))
            points = {(dataset, algorithm): forerunner.points(dataset, algorithm) for algorithm in algorithms}
            if any(points.values()):
                data[dataset] = forerunner.marked(dataset, data[dataset], tables[dataset])
            borrowed |= points
    return data, borrowed


def _spec(
    study: StudyFile,
    task: str,
    objectives: list[str],
    algorithms: dict[str, Algorithm],
    datasets: list[str],
    python_path: list[str],
) -> dict[str, Any]:
    spec = study.model_dump(mode="json", exclude={"datasets"})
    spec["search"]["objectives"] = objectives
    return spec | {
        "task": task,
        "datasets": [{"name": name, "source": name} for name in datasets],
        "algorithms": {name: algorithm.written() for name, algorithm in algorithms.items()},
        "python_path": list(dict.fromkeys(python_path)),
    }


def _versions() -> dict[str, str]:
    return {"python": python_version(), "machine": machine()} | {name: version(name) for name in _RECORDED_VERSIONS}


def _continued(stored: StudyRecord, new: StudyRecord) -> StudyRecord:
    """Refuse what may not change, and keep what this run leaves out, so that it can come back."""
    if changes := changed_settings(replace(stored, spec=_as_today(stored.spec)), new.spec):
        raise refusal(new.name, changes)
    return replace(
        new,
        uid=stored.uid,
        spec=new.spec | {"algorithms": _first(new.spec["algorithms"], stored.spec["algorithms"])},
        written=_first(new.written, stored.written),
        datasets=_first(new.datasets, stored.datasets),
        defaults=stored.defaults,
        pinned={
            name: pins for name, pins in stored.pinned.items() if _source(new, name) in (None, _source(stored, name))
        },
    )


def _as_today(spec: dict[str, Any]) -> dict[str, Any]:
    """With the keys that did not exist when it was stored."""
    return parse_study(spec).model_dump(mode="json", exclude={"datasets"})


def _first(present: dict[str, Any], stored: dict[str, Any]) -> dict[str, Any]:
    return present | {name: value for name, value in stored.items() if name not in present}


def _source(study: StudyRecord, algorithm: str) -> str | None:
    return study.written[algorithm].get("class", algorithm) if algorithm in study.written else None


def _retries(store: StudyStore | None, new: StudyRecord) -> Retries:
    """A run that only resumes or extends a study retries nothing, so that its trials are those of an unbroken one."""
    if store is None:
        return "none"
    stored = store.study()
    if limits_changed(stored, new):
        return "all failures"
    is_extended = stored.spec["search"]["trials"] != new.spec["search"]["trials"]
    return "first failures" if has_ended(store.standings()) and not is_extended else "none"


def _outer_folds(record: DataRecord, table: Table) -> list[int | None]:
    return [None, *(key.outer_fold for key in table.test_ids() if record.test == "nested")]
