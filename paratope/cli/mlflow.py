"""`paratope sync` and `paratope ui`."""

import time
from contextlib import suppress

from paratope import workspace as places
from paratope.cli.common import TrackingUri, Workspace, console, errors
from paratope.errors import InputError, StudyError

_LINE_SECONDS = 5


def sync(
    name: str | None = None, /, *, workspace: Workspace = places.DEFAULT_WORKSPACE, tracking_uri: TrackingUri = None
) -> None:
    """Check MLflow against the study store, and send what it lacks.

    Parameters
    ----------
    name
        The study. By default, all of them.
    """
    from paratope.tracking import mirror

    place, last_line = places.Workspace(workspace), time.monotonic()

    def show(unsent: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _LINE_SECONDS:
            last_line = time.monotonic()
            errors.print(f"Sending to MLflow: {unsent:,} left")

    problems: list[str] = []
    for one in _openable(place, name, problems):
        try:
            report = mirror.sync(place, one, tracking_uri, show)
        except (InputError, StudyError) as error:
            problems.append(str(error))
            continue
        for note in report.notes:
            console.print(note)
        if report.problem:
            console.print(f"{one}: {report.unsent:,} runs are not in MLflow yet.")
            problems.append(report.problem)
        else:
            console.print(f"{one}: MLflow is up to date.")
    if problems:
        raise StudyError("\n".join(dict.fromkeys(problems)))


def ui(
    name: str | None = None,
    /,
    *,
    workspace: Workspace = places.DEFAULT_WORKSPACE,
    tracking_uri: TrackingUri = None,
    port: int = 5000,
) -> None:
    """Start MLflow's UI for this machine only, and print the link to the study's leaderboard.

    Parameters
    ----------
    name
        The study. By default, all of them.
    port
        The port to listen on. If it is taken, a free one is used.
    """
    from paratope.tracking.ui import browse

    place = places.Workspace(workspace)
    problems: list[str] = []
    if not (names := _openable(place, name, problems)):
        raise StudyError("\n".join(problems))
    for problem in problems:
        errors.print(problem)
    with suppress(KeyboardInterrupt):
        browse(place, names, tracking_uri, port, console.print)


def _openable(place: places.Workspace, name: str | None, problems: list[str]) -> list[str]:
    """The studies that are meant, in today's format. Any that cannot be opened adds to `problems` instead."""
    from paratope.pipelines.spec.migration import upgrade
    from paratope.tracking.store import StudyStore

    if name is not None:
        place.existing_study(name)
    if not (names := [name] if name else place.study_names()):
        raise InputError(f"{place.root} has no studies yet. Start one with: paratope run iris")
    sound = []
    for one in names:
        try:
            upgrade(place, one)
            with StudyStore(place.study(one)) as store:
                store.study()
            sound.append(one)
        except (InputError, StudyError) as error:
            problems.append(str(error))
    return sound
