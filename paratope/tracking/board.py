"""The view of an experiment that opens as a leaderboard."""

import json

from paratope.records import StudyRecord
from paratope.tracking.contents import as_key

_VIEW = "board"
_MOST_PARAMS = 12
_MOST_PINNED = 50


def board_link(server: str, experiment: str) -> str:
    return f"{server}/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={_VIEW}"


def board_tags(study: StudyRecord, parents: list[str]) -> dict[str, str]:
    """MLflow does not document this format, so a test opens it in a browser."""
    sections = study.spec.get("algorithms", {}).values()
    searched = [name for section in sections for name, space in section.items() if isinstance(space, list | dict)]
    metrics = ["test_score", "search_score", *list(study.objectives)[1:]]
    columns = [f"metrics.`{as_key(name)}`" for name in metrics]
    columns += [f"params.`{as_key(name)}`" for name in list(dict.fromkeys(searched))[:_MOST_PARAMS]]
    view = {
        "selectedColumns": columns,
        "runsPinned": parents if len(parents) <= _MOST_PINNED else [],
        "orderByKey": "metrics.`search_score`",
        "orderByAsc": study.objectives[study.score_name] == "minimize",
    }
    return {f"mlflow.sharedViewState.{_VIEW}": json.dumps(view)}
