"""The saved views of an experiment that open as leaderboards."""

import json

from paratope.records import StudyRecord
from paratope.tracking.contents import ROLE, as_key

_MOST_PARAMS = 12


def board_link(server: str, experiment: str, view: str) -> str:
    """`view` is `trials` or `winners`."""
    return f"{server}/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={view}"


def board_tags(study: StudyRecord) -> dict[str, str]:
    """MLflow does not document this format, so a test opens it in a browser."""
    sections = study.spec["algorithms"].values()
    searched = [name for section in sections for name, space in section.items() if isinstance(space, list | dict)]
    params = [f"params.`{as_key(name)}`" for name in list(dict.fromkeys(searched))[:_MOST_PARAMS]]

    def view(name: str, metrics: list[str], condition: str) -> str:
        columns = [f"metrics.`{as_key(metric)}`" for metric in metrics]
        state = {
            "selectedColumns": columns + params,
            "searchFilter": condition,
            "orderByKey": columns[0],
            "orderByAsc": study.objectives[study.score_name] == "minimize",
        }
        return json.dumps({"name": name, "createdAt": 0, "state": json.dumps(state)})

    trial_metrics = ["search_score", "test_score", *list(study.objectives)[1:]]
    winner_metrics = ["test_score", "test_score_low", "test_score_high", "search_score"]
    return {
        "mlflow.sharedViewState.trials": view("Trials by search score", trial_metrics, ""),
        "mlflow.sharedViewState.winners": view("Winners by test score", winner_metrics, f"tags.`{ROLE}` = 'search'"),
    }
