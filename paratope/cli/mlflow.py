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

    if not (names := [name] if name else place.study_names()):
        raise InputError(f"{workspace} has no studies yet. Start one with: paratope run iris")
    problems = []
    for one in names:
        if (report := mirror.sync(place, one, tracking_uri, show)).complete:
            console.print(f"{one}: MLflow is up to date.")
        else:
            console.print(f"{one}: {report.unsent:,} runs are not in MLflow yet.")
            problems.append(str(report.problem))
    if problems:
        raise StudyError(" ".join(dict.fromkeys(problems)))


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

    with suppress(KeyboardInterrupt):
        browse(places.Workspace(workspace), name, tracking_uri, port, console.print)
