"""`paratope status`, and the leaderboard that `run` ends with."""

import json
from typing import Any

from paratope import workspace as places
from paratope.cli.common import AsJson, TrackingUri, Workspace, console, print_table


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
    statuses = [study_status(place, one, tracking_uri) for one in ([name] if name else place.study_names())]
    if as_json:
        print(json.dumps(statuses[0] if name else statuses, indent=2))
        return
    for one in statuses:
        print_leaderboard(
            f"{one['name']}: {one['state']}, {one['trials']:,} of {one['planned']:,} trials", one["leaderboard"]
        )
        if one["unsent"] and one["state"] != "running":
            console.print(f"{one['unsent']:,} runs are not in MLflow yet; `paratope sync` sends them.\n")
    if not statuses:
        console.print(f"{workspace} has no studies yet. Start one with: paratope run iris")


def print_leaderboard(title: str, rows: list[dict[str, Any]]) -> None:
    if not rows:
        console.print(title)
        return
    columns = {
        "data set": [row["dataset"] for row in rows],
        "algorithm": [row["algorithm"] for row in rows],
        f"test {rows[0]['metric']}": [_score(row["test_score"]) for row in rows],
        "95% interval": ["–".join(map(_score, row["test_interval"] or ())) for row in rows],
        "search score": [_score(row["search_score"]) for row in rows],
        "detectors": [_score(row["search_metrics"].get("detectors"), 0) for row in rows],
        "trials": [_trials(row) for row in rows],
    }
    shown = {header: cells for header, cells in columns.items() if any(cells)}
    print_table(list(shown), zip(*shown.values(), strict=True), title)
    if any(row["test_score"] is not None for row in rows):
        console.print("Quote the test score, from rows that the search never saw. The search score is optimistic.\n")
    elif any(row["search_score"] is not None for row in rows):
        console.print(f"The search score is the best {rows[0]['metric']} of the trials, so it is optimistic.\n")


def _score(value: float | None, digits: int = 3) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def _trials(row: dict[str, Any]) -> str:
    done = f"{row['trials']:,}" + ("" if row["trials"] == row["planned"] else f"/{row['planned']:,}")
    return ", ".join([done, *(f"{row[state]:,} {state}" for state in ("failed", "pruned") if row[state])])
