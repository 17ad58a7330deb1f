"""What a study optimises."""

from collections.abc import Iterable

from paratope.errors import InputError, suggestion
from paratope.pipelines.spec.algorithm import Algorithm
from paratope.pipelines.spec.study_file import DecisionSection, StudyFile
from paratope.pipelines.tasks import Task
from paratope.records import DataRecord, Direction

_OF_DETECTORS: dict[str, Direction] = {"detectors": "minimize", "data_reduction": "maximize"}


def default_objective(study: StudyFile, task: Task, data: list[DataRecord]) -> tuple[str, str | None]:
    """Its name, and the line that announces it if it is not the usual one."""
    if isinstance(study.decision, DecisionSection) and study.decision.costs:
        return "cost", "The objective is cost, since the study gives decision.costs."
    return task.default_objective(data)


def directions(names: list[str], task: Task, algorithms: Iterable[Algorithm]) -> dict[str, Direction]:
    found = {}
    for name in names:
        if metric := task.metric(name):
            found[name] = metric.direction
            continue
        for algorithm in algorithms:
            known = _own_metrics(algorithm)
            if name not in known:
                hint = suggestion(name, [*task.metric_names, *known])
                raise InputError(f"search.objectives: {algorithm.name} has no metric {name!r}. {hint}")
            found[name] = known[name]
    return found


def _own_metrics(algorithm: Algorithm) -> dict[str, Direction]:
    of_detectors = _OF_DETECTORS if algorithm.recipe.has_detectors else {}
    return {"fit_time": "minimize", **algorithm.entry.metrics, **of_detectors}
