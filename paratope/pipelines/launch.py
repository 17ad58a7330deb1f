"""Running a study: plan it, open its store, start Ray and the mirror, and drive it."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from paratope.errors import InputError, StudyError
from paratope.pipelines.execution.concurrency import run_to_end
from paratope.pipelines.execution.executor import open_executor
from paratope.pipelines.results.result import StudyResult
from paratope.pipelines.search.driver import Driver
from paratope.pipelines.search.progress import Progress
from paratope.pipelines.spec.plan import Plan, make_plan
from paratope.pipelines.spec.study_file import parse_study, read_study
from paratope.tracking.mirror import Mirror
from paratope.tracking.store import StudyStore, StudyWriter, write_study
from paratope.workspace import DEFAULT_WORKSPACE, STORE_FILE, Workspace


def run(
    study: str | os.PathLike[str] | Mapping[str, Any],
    *,
    workspace: str | os.PathLike[str] = DEFAULT_WORKSPACE,
    overrides: Iterable[str] = (),
    address: str | None = None,
    cpus: int | None = None,
    tracking_uri: str | None = None,
    sync: bool = True,
    quiet: bool = False,
) -> StudyResult:
    """Run a study, or resume or extend it.

    Parameters
    ----------
    study : path or mapping
        A study file, or the same keys as a mapping, in which a data set can also be a DataFrame.
    workspace : path
        The folder that keeps data sets, studies and the default MLflow.
    overrides : strings
        Changes to the study, such as ``"search.trials=500"``.
    address : str, optional
        A Ray cluster. By default ``RAY_ADDRESS``, else a private Ray on this machine.
    cpus : int, optional
        How many CPUs to use at most.
    tracking_uri : str, optional
        An MLflow. By default ``MLFLOW_TRACKING_URI``, else the workspace's.
    sync : bool
        Whether to mirror the trials to MLflow. `paratope sync` can do it later.
    quiet : bool
        Print nothing.
    """
    began = time.monotonic()
    if cpus is not None and cpus < 1:
        raise InputError(f"--cpus must be 1 or more; got {cpus}.")
    written, folder = (
        (study, Path.cwd()) if isinstance(study, Mapping) else (read_study(Path(study)), Path(study).parent)
    )
    checked = parse_study(written, overrides)
    with ExitStack() as stack:
        progress = stack.enter_context(Progress(quiet))
        progress.show("Checking the study")
        place = Workspace(_lasting(Path(workspace), progress))
        home = place.study(checked.name)
        # A study that exists is locked before it is read; a new one gets no folder until it is known to be valid.
        store = stack.enter_context(write_study(home)) if (home / STORE_FILE).exists() else None
        plan = make_plan(checked, folder, place, None if store is None or store.is_empty else store)
        if store is None and not (store := stack.enter_context(write_study(home))).is_empty:
            raise InputError(f"Another process has just created the study {checked.name!r}. Run it again to resume.")
        store.describe(plan.record, plan.searches)
        _introduce(plan, store, progress)
        mirror = stack.enter_context(Mirror(place, checked.name, tracking_uri)) if sync else None
        try:
            if any(store.standing(s).finished < s.planned or not store.standing(s).winner for s in plan.searches):
                timeout = checked.search.timeout
                _compute(plan, store, progress, address, cpus, timeout and began + timeout)
        except StudyError:
            _finish(mirror, progress)
            raise
        _finish(mirror, progress)
    return StudyResult(checked.name, place.root)


def _compute(
    plan: Plan, store: StudyWriter, progress: Progress, address: str | None, cpus: int | None, deadline: float | None
) -> None:
    progress.show("Starting Ray and loading kernels")
    recipes = [algorithm.recipe for algorithm in plan.algorithms.values()]
    is_timed = bool(deadline or plan.study.search.trial_timeout)
    with open_executor(plan.study.cluster, recipes, address=address, cpus=cpus, is_timed=is_timed) as executor:
        run_to_end(Driver(plan, store, executor, progress).run(deadline))


def _introduce(plan: Plan, store: StudyStore, progress: Progress) -> None:
    for name in plan.tables:
        data = plan.record.datasets[name]
        labels = f", {len(data.classes)} classes in {data.target!r}" if data.target else ""
        progress.say(f"{name}: {data.rows:,} rows, {len(data.features):,} features{labels}")
        for note in data.notes:
            progress.say(f"  {note}")
    progress.expect([store.standing(search) for search in plan.searches], plan.record.score_name)


def _finish(mirror: Mirror | None, progress: Progress) -> None:
    if mirror:
        report = mirror.finish(lambda unsent: progress.show(f"Sending to MLflow: {unsent:,} left"))
        if not report.complete:
            progress.say(
                f"{report.unsent:,} runs are not in MLflow yet; `paratope sync` sends them. {report.problem or ''}"
            )


def _lasting(workspace: Path, progress: Progress) -> Path:
    """`ray job submit` runs us in a copy of the working directory, which Ray deletes afterwards."""
    if "working_dir_files" not in workspace.resolve().parts:
        return workspace
    lasting = Path.home() / workspace.resolve().name
    progress.say(f"This job's folder is temporary, so the workspace is {lasting} on this node.")
    return lasting
