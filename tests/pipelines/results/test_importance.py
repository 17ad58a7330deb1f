"""Parameter importances recover effects that were planted."""

import random

import pytest

from paratope.pipelines.results.findings import open_findings
from paratope.pipelines.results.history import history_of
from paratope.pipelines.results.report.importance import importances
from tests.pipelines.support import noisy, study

NAMES = ["rate", "depth", "idle", "method", "inner"]


def found(effect, trials, seed):
    """`inner` exists only under one method."""
    draw = random.Random(seed)
    points = []
    for _ in range(trials):
        point = {name: draw.random() for name in NAMES[:3]} | {"method": draw.choice(["plain", "genetic"])}
        points.append(point | ({"inner": draw.random()} if point["method"] == "genetic" else {}))
    return importances(NAMES, points, [effect(**point) + draw.gauss(0, 0.1) for point in points])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    ("effect", "planted"),
    [
        pytest.param(lambda rate, method, **_: 0.8 * rate - (method == "genetic"), ["method", "rate"], id="parent"),
        pytest.param(lambda rate, inner=0.5, **_: 3 * inner + 0.7 * rate, ["inner", "rate"], id="conditional"),
        pytest.param(lambda rate, depth, **_: 3 * abs(depth - 0.5) + 0.7 * rate, ["depth", "rate"], id="valley"),
    ],
)
def test_planted_effects_come_first_and_others_get_nothing(effect, planted, seed):
    shares = found(effect, 100, seed)
    assert sorted(shares, key=shares.get, reverse=True)[:2] == planted
    idle = {"depth", "idle", "inner"} - set(planted)  # a method has an effect whenever its `inner` draws are lucky
    assert all(shares[name] < 0.04 for name in idle)


def test_nothing_is_shown_of_few_trials_or_of_noise():
    assert not found(lambda rate, **_: rate, 19, seed=0)
    assert sum(bool(found(lambda **_: 0, 50, seed)) for seed in range(40)) <= 2
    assert not importances(["rate"], [{"rate": n} for n in range(50)], [0.5] * 50)


def test_pruned_trials_count_by_the_fold_that_all_ran(run):
    space = {
        "n_neighbors": {"low": 1, "high": 30, "log": True},
        "algorithm": ["brute", "kd_tree"],
        "leaf_size": {"low": 1, "high": 500, "when": {"algorithm": ["kd_tree"]}},
    }
    table = noisy(300)
    table["label"] = (table["label"] == "ill") * 1  # before scikit-learn 1.9, "brute" fails on some settings with text
    data = [{"source": table, "name": "clinic"}]
    result = run(study(datasets=data, algorithms={"knn": space}, search={"trials": 36, "sampler": "random"}))
    with open_findings(result.workspace, "s", {}) as findings:
        history = history_of(findings.plan, findings.store, findings.entries[0].search)
    assert len(history.complete) < 20
    assert (history.measure.name, len(history.measured)) == ("brier in the first fold", 36)
    shares = importances(list(space), [trial.params for trial in history.measured], [*history.measure.values.values()])
    assert shares["n_neighbors"] > 0.5 > 0.05 > max(shares["algorithm"], shares["leaf_size"])
