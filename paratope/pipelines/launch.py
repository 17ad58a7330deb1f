"""Running a study, stage by stage: plan it, search each data set, and select, test and refit its winners."""

import asyncio
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from paratope.errors import InputError, StudyError
from paratope.pipelines.backup import backed_up
from paratope.pipelines.execution.concurrency import run_to_end, together
from paratope.pipelines.execution.executor import Executor, open_executor
from paratope.pipelines.file_system import refuse_network
from paratope.pipelines.results.result import StudyResult
from paratope.pipelines.search.budget import Budget
from paratope.pipelines.search.driver import Driver
from paratope.pipelines.search.fits import Fits
from paratope.pipelines.search.progress import Progress
from paratope.pipelines.selection.verdict import decide, is_decided
from paratope.pipelines.spec.migration import upgrade
from paratope.pipelines.spec.plan import Plan, make_plan
from paratope.pipelines.spec.request import Request, Study, read_request
from paratope.tracking.mirror import Mirror
from paratope.tracking.store_writer import StudyWriter, write_study
from paratope.workspace import DEFAULT_WORKSPACE, Workspace

_LEAST_MIRROR_SECONDS = 2.0  # for the winners, which it sends first


def run(
    study: Study,
    *,
    workspace: str | os.PathLike[str] = DEFAULT_WORKSPACE,
    overrides: Iterable[str] = (),
    address: str | None = None,
    cpus: int | None = None,
    tracking_uri: str | None = None,
    sync: bool = True,
    backup: str | os.PathLike[str] | None = None,
    quiet: bool = False,
) -> StudyResult:
    """Run a study, or resume or extend it.

    Parameters
    ----------
    study : path, name or mapping
        A study file; the name of a stored study; or a file's keys as a mapping, in which a data set can also be a
        DataFrame, and an algorithm a class or an estimator.
    workspace : path
        The folder that keeps data sets, studies and the default MLflow.
    overrides : strings
        Changes to the study, such as ``"search.trials=500"``.
    address : str, optional
        A Ray cluster. By default ``RAY_ADDRESS``, else this machine.
    cpus : int, optional
        How many CPUs to use at most.
    tracking_uri : str, optional
        An MLflow. By default ``MLFLOW_TRACKING_URI``, else the workspace's.
    sync : bool
        Whether to mirror the trials to MLflow. `paratope sync` can do it later.
    backup : path or URI, optional
        A folder or ``s3://BUCKET/PATH`` that keeps a copy of the workspace, at most a minute old.
    quiet : bool
        Print nothing.
    """
    began = time.monotonic()
    if cpus is not None and cpus < 1:
        raise InputError(f"--cpus must be 1 or more; got {cpus}.")
    with ExitStack() as stack:
        progress = stack.enter_context(Progress(quiet))
        place = _outside_job_folder(Path(workspace), progress)
        refuse_network(place.root)
        request = read_request(study, overrides, place)
        if backup:
            stack.enter_context(backed_up(place.root, request.name, str(backup), progress.say))
        plan, store = stack.enter_context(_planned(request, place, progress))
        timeout = plan.study.search.timeout
        deadline = timeout and began + timeout
        if sync:
            stack.enter_context(_mirrored(Mirror(place, request.name, tracking_uri), deadline, progress))
        if plan.record.is_open_ended or not all(is_decided(plan, store, dataset) for dataset in plan.tables):
            is_timed = bool(timeout or plan.study.search.trial_timeout)
            with open_executor(
                plan.study.cluster, plan.recipes, address=address, cpus=cpus, is_timed=is_timed
            ) as executor:
                run_to_end(_compute(plan, store, executor, deadline, progress))
        _check_searches(plan, store, progress)
    return StudyResult(request.name, place.root, objects=request.objects)


async def _compute(
    plan: Plan, store: StudyWriter, executor: Executor, deadline: float | None, progress: Progress
) -> None:
    await executor.start(plan.recipes, progress.say)
    progress.begin(plan.record, [store.standing(search) for search in plan.searches], deadline)
    fits, budget = Fits(plan, executor), Budget(plan, executor, deadline)
    driver = Driver(store, fits, budget, progress)

    async def stages(dataset: str) -> None:
        await driver.search(dataset)
        await decide(store, fits, dataset, budget, progress)

    watcher = asyncio.create_task(driver.watch())
    try:
        await together(map(stages, plan.tables))
    finally:
        watcher.cancel()


@contextmanager
def _planned(request: Request, workspace: Workspace, progress: Progress) -> Iterator[tuple[Plan, StudyWriter]]:
    """A study that exists is locked before it is read; a new one gets no folder until it is known to be valid."""
    progress.show("Checking the study")
    folder, plan = workspace.study(request.name), None
    if request.name in workspace.study_names():
        upgrade(workspace, request.name)
    else:
        plan = make_plan(request, workspace, None)
    with write_study(folder) as store:
        if plan is None or not store.is_empty:
            plan = make_plan(request, workspace, None if store.is_empty else store)
        store.describe(plan.record, plan.all_searches, plan.new_splits)
        progress.log_in(folder)
        for line in plan.introduction():
            progress.say(line)
        yield plan, store


@contextmanager
def _mirrored(mirror: Mirror, deadline: float | None, progress: Progress) -> Iterator[None]:
    """MLflow is completed after a study that failed too, but not after one that was interrupted."""

    def finish() -> None:
        last_moment = deadline and max(deadline, time.monotonic() + _LEAST_MIRROR_SECONDS)
        report = mirror.finish(lambda unsent: progress.show(f"Sending to MLflow: {unsent:,} left"), last_moment)
        for note in report.notes:
            progress.say(note)
        if not report.complete:
            problem = report.problem or ""
            progress.say(f"{report.unsent:,} runs are not in MLflow yet; `paratope sync` sends them. {problem}")

    with mirror:
        try:
            yield
        except StudyError:
            finish()
            raise
        finish()


def _check_searches(plan: Plan, store: StudyWriter, progress: Progress) -> None:
    """A search without a complete trial is an error, unless we chose its algorithm and others did well."""
    standings = [store.standing(search) for search in plan.searches if search.outer_fold is None]
    problems = []
    for standing in standings:
        search, last = standing.search, store.trial(standing.search.id, store.next_number(standing.search.id) - 1)
        if last and not standing.best and (last.state == "failed" or not plan.study.search.timeout):
            subject = f"{search.algorithm} on {search.dataset}"
            problems.append(f"No trial of {subject} is complete. The last was {last.state}: {last.reason}.")
    has_result = any(standing.best for standing in standings)
    if not has_result and not problems:
        progress.say("No trial was completed in the time. Run the study again with a longer timeout.")
    if plan.record.is_open_ended and has_result:
        for problem in problems:
            progress.say(problem)
    elif problems:
        raise StudyError(f"{' '.join(problems[:3])} The log is {progress.log_file}.")


def _outside_job_folder(root: Path, progress: Progress) -> Workspace:
    """`ray job submit` runs us in a copy of the working directory, which Ray deletes afterwards."""
    if "working_dir_files" in root.resolve().parts:
        root = Path.home() / root.resolve().name
        progress.say(f"This job's folder is temporary, so the workspace is {root} on this node.")
    return Workspace(root)
