"""`paratope status`."""

import json
from typing import Any

from paratope import workspace as places
from paratope.cli.common import AsJson, TrackingUri, Workspace, console
from paratope.cli.leaderboard import print_leaderboard
from paratope.errors import InputError, StudyError


def status(
    name: str | None = None,
    /,
    *,
    workspace: Workspace = places.DEFAULT_WORKSPACE,
    tracking_uri: TrackingUri = None,
    as_json: AsJson = False,
) -> None:
    """Show a study's progress and leaderboard, also while it runs.

    Parameters
    ----------
    name
        The study. By default, all of them.
    """
    from paratope.pipelines.results.status import study_status

    place = places.Workspace(workspace)
    statuses, problems = [], []
    for one in [name] if name else place.study_names():
        try:
            statuses.append(study_status(place, one, tracking_uri))
        except (InputError, StudyError) as error:
            if name:
                raise
            problems.append(str(error))
    if as_json:
        print(json.dumps(statuses[0] if name else statuses, indent=2))
    elif not statuses and not problems:
        console.print(f"{workspace} has no studies yet. Start one with: paratope run iris")
    else:
        for one_status in statuses:
            _print_status(one_status)
    if problems:
        raise StudyError("\n".join(problems))


def _print_status(status: dict[str, Any]) -> None:
    title = f"{status['name']}: {status['state']}, {status['trials']:,} of {status['planned']:,} trials"
    print_leaderboard(title, status["leaderboard"])
    if status["unsent"] and status["state"] != "running":
        console.print(f"{status['unsent']:,} runs are not in MLflow yet; `paratope sync` sends them.\n")
