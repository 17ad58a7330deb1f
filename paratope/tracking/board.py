"""The saved views of an experiment that open as leaderboards."""

import json
from itertools import zip_longest

from paratope.records import StudyRecord
from paratope.tracking.names import DESCRIPTION, ROLE, as_code, as_key, as_text

_MOST_PARAM_CHARACTERS = 4000  # a tag has room for 5,000


def board_link(server: str, experiment: str, view: str) -> str:
    """`view` is `trials` or `winners`."""
    return f"{server}/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={view}"


def board_tags(study: StudyRecord) -> dict[str, str]:
    """MLflow does not document this format, so a test opens it in a browser."""
    caveats = [f"{as_code(name)}: {as_code(data.caveat)}" for name, data in study.datasets.items() if data.caveat]
    labels = ["dataset", "algorithm", *(["caveat"] if caveats else [])]

    def view(name: str, role: str, metrics: list[str], tags: list[str]) -> str:
        scores = [f"metrics.`{as_key(metric)}`" for metric in metrics]
        state = {
            "selectedColumns": scores + [f"tags.`{tag}`" for tag in tags] + _param_columns(study),
            "searchFilter": f"tags.`{ROLE}` = '{role}'",
            "orderByKey": scores[0],
            "orderByAsc": study.objectives[study.score_name] == "minimize",
        }
        return json.dumps({"name": name, "createdAt": 0, "state": json.dumps(state)})

    trial_scores = ["search_score", *list(study.objectives)[1:]]
    winner_scores = ["test_score", "test_score_low", "test_score_high", "search_score"]
    tags = {
        "mlflow.sharedViewState.trials": view("Trials by search score", "trial", trial_scores, labels),
        "mlflow.sharedViewState.winners": view(
            "Winners by test score", "search", winner_scores, [*labels, "recommended", "problem"]
        ),
    }
    if caveats:
        tags[DESCRIPTION] = as_text("**Do not quote the scores of** " + "; ".join(caveats))[:4900]
    return tags


def _param_columns(study: StudyRecord) -> list[str]:
    """The searched parameters, from each algorithm in turn, so that every one has columns if there are too many."""
    searched = [
        [name for name, space in section.items() if isinstance(space, list | dict)]
        for section in study.spec["algorithms"].values()
    ]
    in_turn = dict.fromkeys(name for names in zip_longest(*searched) for name in names if name is not None)
    columns = [f"params.`{as_key(name)}`" for name in in_turn]
    while len(json.dumps(json.dumps(columns))) > _MOST_PARAM_CHARACTERS:
        columns.pop()
    return columns
