"""How a study stands, from its store alone. It imports nothing heavy, so that `status` answers at once."""

from collections import defaultdict
from pathlib import Path
from typing import Any, get_args

from paratope.pipelines.results.summary import Row, leaderboard
from paratope.pipelines.spec.migration import open_study
from paratope.records import State, has_ended
from paratope.tracking.mirror import unsent
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace


def study_status(workspace: Workspace, name: str, tracking_uri: str | None) -> dict[str, Any]:
    with open_study(workspace, name) as store, store.snapshot():
        rows = [] if store.is_empty else summary_of(store)
        is_done = rows and has_ended(store.standings())
        return {
            "name": name,
            "state": "running" if store.is_running else "finished" if is_done else "stopped",
            **{count: sum(row[count] for row in rows) for count in ("planned", "trials", *get_args(State))},
            "unsent": unsent(workspace, name, tracking_uri) if rows and not store.is_copy else 0,
            "leaderboard": rows,
        }


def summary_of(store: StudyStore) -> list[Row]:
    study = store.study()
    return leaderboard(study, store.standings(), {dataset: store.looks(dataset) for dataset in study.datasets})


def files_in_use(root: Path) -> dict[str, list[str]]:
    """For each table, by its path below the workspace's `datasets`, the studies that use it."""
    workspace, users = Workspace(root), defaultdict(list)
    for name in workspace.study_names():
        with open_study(workspace, name) as store:
            datasets = [] if store.is_empty else store.study().datasets.values()
        for file in {file for data in datasets for file in (data.file, data.test_file) if file}:
            users[file].append(name)
    return dict(users)
