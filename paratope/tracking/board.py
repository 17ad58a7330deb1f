"""The saved views of an experiment that open as leaderboards."""

import json
from itertools import zip_longest

from paratope.records import StudyRecord
from paratope.tracking.names import DESCRIPTION, ROLE, as_code, as_key

_LONGEST_TAG = 5000


def board_link(server: str, experiment: str, view: str) -> str:
    """`view` is `trials` or `winners`."""
    return f"{server}/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={view}"


def board_tags(study: StudyRecord) -> dict[str, str]:
    caveats = [f"{as_code(name)}: {as_code(data.caveat)}" for name, data in study.datasets.items() if data.caveat]
    labels = ["caveat", "dataset"] if caveats else ["dataset"]
    trials = _columns("tags", labels) + _columns("metrics", ["search_score", *list(study.objectives)[1:]])
    winners = _columns("tags", [*labels, "recommended", "problem"])
    winners += _columns("metrics", ["test_score", "test_score_low", "test_score_high", "search_score"])
    tags = {
        "mlflow.sharedViewState.trials": _view(study, "Trials by search score", "trial", trials, "search_score"),
        "mlflow.sharedViewState.winners": _view(study, "Winners by test score", "search", winners, "test_score"),
    }
    if caveats:
        tags[DESCRIPTION] = f"**Do not quote the scores of** {'; '.join(caveats)}"[:_LONGEST_TAG]
    return tags


def _view(study: StudyRecord, name: str, role: str, first_columns: list[str], score: str) -> str:
    """MLflow does not document this format, so a test opens it in a browser."""
    (brief,) = _columns("tags", ["parameters"])
    params = _columns("params", _searched(study))
    while True:
        state = {
            "selectedColumns": [*first_columns, brief, *params],
            "columnOrder": [*first_columns, brief],
            "columnWidths": {brief: 420},
            "searchFilter": f"tags.`{ROLE}` = '{role}'",
            "orderByKey": f"metrics.`{score}`",
            "orderByAsc": study.objectives[study.score_name] == "minimize",
        }
        view = json.dumps({"name": name, "createdAt": 0, "state": json.dumps(state)})
        if len(view) <= _LONGEST_TAG:
            return view
        params.pop()


def _columns(kind: str, names: list[str]) -> list[str]:
    return [f"{kind}.`{as_key(name)}`" for name in names]


def _searched(study: StudyRecord) -> list[str]:
    """A parameter from each algorithm in turn, so that every one has columns even if some do not fit."""
    by_algorithm = [
        [name for name, space in section.items() if isinstance(space, list | dict)]
        for section in study.spec["algorithms"].values()
    ]
    return list(dict.fromkeys(name for names in zip_longest(*by_algorithm) for name in names if name is not None))
