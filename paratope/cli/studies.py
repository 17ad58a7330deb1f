"""`paratope show`, `compare`, `rename` and `delete`."""

import json
from dataclasses import asdict

from paratope import workspace as places
from paratope.cli.common import AsJson, TrackingUri, Workspace, Yes, confirm, console, errors, print_table
from paratope.cli.leaderboard import print_leaderboard
from paratope.errors import InputError
from paratope.pipelines.results.housekeeping import delete_study, rename_study, study_file_of
from paratope.pipelines.results.result import StudyResult


def show(name: str, /, *, workspace: Workspace = places.DEFAULT_WORKSPACE) -> None:
    """Print a stored study's file, as it stands.

    Parameters
    ----------
    name
        The study.
    """
    print(study_file_of(places.Workspace(workspace), name), end="")


def compare(*names: str, workspace: Workspace = places.DEFAULT_WORKSPACE, as_json: AsJson = False) -> None:
    """Show studies side by side, and test their recommended models on the test rows that they share.

    Parameters
    ----------
    names
        Two or more studies.
    """
    from paratope.pipelines.results.across_studies import compare_studies

    if len(set(names)) < 2:
        raise InputError("Name two or more studies to compare.")
    pairs = compare_studies(places.Workspace(workspace), list(dict.fromkeys(names)))
    summaries = {name: StudyResult(name, workspace).summary for name in names}
    if as_json:
        print(json.dumps({"studies": summaries, "pairs": [asdict(pair) for pair in pairs]}, indent=2))
        return
    for name, summary in summaries.items():
        print_leaderboard(name, summary)
    rows = [
        (
            pair.dataset,
            f"{pair.first} − {pair.second}",
            f"{pair.rows:,}",
            f"{pair.difference:+.3f} {pair.metric}",
            f"{pair.p_holm:.3f}",
            f"{pair.better} is better" if pair.better else "not shown to differ",
        )
        for pair in pairs
        if pair.p_holm is not None
    ]
    if rows:
        headers = ["data set", "studies", "paired test rows", "difference", "p after Holm", "at the 5% level"]
        print_table(headers, rows, "Their recommended models")
    for pair in (pair for pair in pairs if pair.p_holm is None):
        console.print(f"{pair.first} and {pair.second} cannot be paired on {pair.dataset}: their test rows differ.")
    if not pairs:
        console.print("These studies share no data set, so their rows cannot be paired.")


def rename(
    old: str, new: str, /, *, workspace: Workspace = places.DEFAULT_WORKSPACE, tracking_uri: TrackingUri = None
) -> None:
    """Rename a study, and its experiment in MLflow.

    Parameters
    ----------
    old
        The study.
    new
        Its new name, which its study file must then have too.
    """
    problem = rename_study(places.Workspace(workspace), old, new, tracking_uri)
    console.print(f"{old} is now {new}.")
    if problem:
        errors.print(f"MLflow still has the old name; `paratope sync` changes it. {problem}")


def delete(
    name: str, /, *, yes: Yes = False, workspace: Workspace = places.DEFAULT_WORKSPACE, tracking_uri: TrackingUri = None
) -> None:
    """Delete a study, and its experiment in MLflow. Its data sets and exports stay.

    Parameters
    ----------
    name
        The study.
    """
    place = places.Workspace(workspace)
    place.existing_study(name)
    confirm(f"Delete the study {name!r} with all its trials, here and in MLflow?", yes)
    problem = delete_study(place, name, tracking_uri)
    console.print(f"Deleted {name}.")
    if problem:
        errors.print(f"Its experiment may still be in MLflow. {problem}")
