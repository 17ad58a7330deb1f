"""best.yaml: a study of a winner's configuration alone, on the same folds with the same seeds."""

import json
from typing import Any

from paratope.pipelines.results.findings import Entry
from paratope.pipelines.spec.plan import Plan
from paratope.pipelines.spec.restating import Restatement, without_gaps
from paratope.pipelines.spec.sources import held_out
from paratope.pipelines.spec.space import Choice, write_dimension
from paratope.records import Params


def best_study(plan: Plan, entry: Entry, restatement: Restatement) -> dict[str, Any]:
    """Its `held_out` names the rows that may still be tested: the parameters were tuned on all the others."""
    record, search, winner = plan.record, entry.search, entry.winner
    data, table = record.datasets[search.dataset], plan.tables[search.dataset]
    if search.is_ensemble:
        members = {f"{m['algorithm']}-{m['trial']}": (m["algorithm"], m["params"]) for m in winner.params["members"]}
    else:
        members = {search.algorithm: (search.algorithm, winner.params)}
    written = restatement.settings([algorithm for algorithm, _ in members.values()])
    if data.test == "holdout" and written["test"]["method"] == "auto":  # which may have been for lack of time
        written["test"]["method"] = "holdout"
        folds = len(table.split_ids("validation", None)) // plan.study.validation.repeats
        written["validation"] |= {"folds": folds} if folds > 1 else {}
    kept = {key: written["search"][key] for key in ("objectives", "seed", "ties")}
    suffix = "" if search.is_ensemble else f"-trial-{winner.trial}"
    head = {
        "name": f"{record.name[:40]}-{search.dataset[:20]}-{search.algorithm[:20]}{suffix}",
        "datasets": [
            restatement.dataset(search.dataset) | {"held_out": "none" if data.caveat else held_out(data, table)}
        ],
        "algorithms": {name: _fixed(plan, name, *member) for name, member in members.items()},
    }
    return without_gaps(
        head | written | {"search": {"trials": 1} | kept, "ensemble": search.is_ensemble, "cluster": None}
    )


def _fixed(plan: Plan, name: str, algorithm: str, params: Params) -> dict[str, Any]:
    space = dict(plan.record.spec["algorithms"][algorithm])
    source = space.pop("class", algorithm)
    # Parameters whose condition did not hold were left at their defaults.
    defaults = plan.algorithms[algorithm].space.defaults if algorithm in plan.algorithms else {}
    unset = {parameter: defaults[parameter] for parameter in space if parameter in defaults}
    values = unset | plan.settings(algorithm, params)
    fixed = {parameter: _only(value) for parameter, value in values.items()}
    return fixed if source == name else {"class": source} | fixed


def _only(value: Any) -> Any:
    return write_dimension(Choice(choices=[json.loads(json.dumps(value))]))
