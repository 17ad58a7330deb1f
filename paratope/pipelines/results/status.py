"""How a study stands, from its store alone. It imports nothing heavy, so that `status` answers at once."""

from typing import Any, get_args

from paratope.records import Standing, State
from paratope.tracking.mirror import unsent
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace


def study_status(workspace: Workspace, name: str, tracking_uri: str | None) -> dict[str, Any]:
    with StudyStore(workspace.existing_study(name)) as store, store.snapshot():
        standings = [] if store.is_empty else store.standings()
        rows = leaderboard(standings, store.study().score_name) if standings else []
        is_done = standings and all(s.finished == s.search.planned and (s.winner or not s.best) for s in standings)
        return {
            "name": name,
            "state": "running" if store.is_running else "finished" if is_done else "stopped",
            **{count: sum(row[count] for row in rows) for count in ("planned", "trials", *get_args(State))},
            "unsent": unsent(workspace, name, tracking_uri) if standings else 0,
            "leaderboard": rows,
        }


def leaderboard(standings: list[Standing], score_name: str) -> list[dict[str, Any]]:
    """A row for each data set and algorithm, in the study's order. A nested test's trials are counted in."""
    rows = []
    for main in (standing for standing in standings if standing.search.outer_fold is None):
        pair = (main.search.dataset, main.search.algorithm)
        parts = [s for s in standings if (s.search.dataset, s.search.algorithm) == pair]
        rows.append(
            {
                "dataset": main.search.dataset,
                "algorithm": main.search.algorithm,
                "params": main.best and main.best.params,
                "metric": score_name,
                "search_score": main.best and main.best.metrics[score_name],
                "test_score": main.winner and main.winner.test_score,
                "test_interval": main.winner and main.winner.test_interval,
                "best_trial": main.best and main.best.number,
                "search_metrics": main.best.metrics if main.best else {},
                "test_metrics": main.winner.test_metrics if main.winner else {},
                "planned": sum(part.search.planned for part in parts),
                "trials": sum(part.finished for part in parts),
                **{state: sum(part.counts.get(state, 0) for part in parts) for state in get_args(State)},
            }
        )
    return rows
