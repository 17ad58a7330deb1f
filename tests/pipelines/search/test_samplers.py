import math

import pytest

from paratope.pipelines.search.samplers import make_sampler
from paratope.pipelines.spec.algorithm import resolve
from paratope.pipelines.spec.schedule import Scheduler
from paratope.pipelines.spec.study_file import SearchSection
from paratope.records import SearchRecord, Trial

SPACE = {"C": {"low": 0.01, "high": 100, "log": True}, "gamma": {"low": 0.0, "high": 1.0}, "shrinking": [True, False]}


def sampler(space=SPACE, name="svc", **search):
    algorithm, settings = resolve(name, space, "classification"), SearchSection(portfolio=False, **search)
    new = SearchRecord(id=0, dataset="d", algorithm=name, outer_fold=None, planned=0)
    return make_sampler(algorithm, settings, Scheduler(algorithm, settings, False, "none").schedule(new, []), 1)


def bowl(params):
    return (math.log10(params.get("C", 1)) - 1) ** 2 + (params.get("gamma", 0) - 0.8) ** 2


def trial(number, params, fold_losses):
    losses = [sum(fold_losses) / len(fold_losses)]
    return Trial(
        search=0,
        number=number,
        params=params,
        state="complete",
        started=0,
        finished=0,
        losses=losses,
        fold_losses=fold_losses,
    )


def search(sampler, trials, stored=(), loss=bowl):
    history, given = list(stored), {point.number: point.params for point in sampler.search.given}
    for number in range(trials):
        if number in given:
            params = given[number]
        elif number >= len(stored) or sampler.replays:
            params = sampler.propose(number, history[: sampler.horizon(number)])
        if number >= len(stored):
            history.append(trial(number, params, [loss(params)]))
    return history


@pytest.mark.parametrize("name", ["tpe", "random", "qmc", "grid", "cmaes", "nsga2", "one_at_a_time"])
def test_a_resume_proposes_the_same_trials(name):
    settings = {"sampler": name, "levels": 25, "carry": True}
    whole = search(sampler(**settings), 50)
    assert search(sampler(**settings), 50, whole[:31]) == whole
    assert len({str(trial.params) for trial in whole}) > 40


def test_tpe_resumes_alike_past_the_limit_of_its_history(monkeypatch):
    for name, value in {"best_kept": 4, "latest_kept": 12, "refresh_every": 10}.items():
        monkeypatch.setattr(type(sampler()), name, value)
    long = sampler()
    whole = search(long, 90)
    assert search(sampler(), 90, whole[:67]) == whole
    assert len(long._study.trials) < 50


@pytest.mark.parametrize("name", ["tpe", "cmaes", "nsga2"])
def test_learning_samplers_close_in_on_the_optimum(name):
    losses = [trial.losses[0] for trial in search(sampler(sampler=name), 100)]
    chance = [trial.losses[0] for trial in search(sampler(sampler="random"), 100)]
    assert sum(losses[-30:]) < sum(chance[-30:]) / 2


def test_the_defaults_come_first_and_then_the_queue():
    opening = sampler({}, queue={"svc": [{"C": 5000.0}]})
    assert [point.params for point in opening.search.given] == [
        {"C": 1.0, "gamma": "scale"},
        {"C": 5000.0, "gamma": "scale"},
    ]
    assert sampler({"C": {"low": 4, "high": 400, "log": True}}).search.given[0].params["C"] == 40


def test_a_grid_has_each_point_once():
    grid = sampler({"n_neighbors": {"low": 1, "high": 7, "step": 2}}, "knn", sampler="grid")
    points = [trial.params for trial in search(grid, grid.search.planned)]
    assert len({str(point) for point in points}) == grid.search.planned == 16
    assert points[0] == {"n_neighbors": 5, "weights": "uniform", "p": 2}


@pytest.mark.parametrize(("carry", "c_in_later_sweeps"), [(False, 1), (True, 10)])
def test_one_at_a_time(carry, c_in_later_sweeps):
    sweeps = sampler(sampler="one_at_a_time", carry=carry)
    points = [trial.params for trial in search(sweeps, sweeps.search.planned)]
    assert [point["C"] for point in points] == [1, 0.01, 0.1, 1, 10, 100] + [c_in_later_sweeps] * 7
    assert [point["gamma"] for point in points[:11]] == [0.5] * 6 + [0, 0.25, 0.5, 0.75, 1]


AXES = ["C", "gamma", "coef0", "tol", "cache_size", "degree"]


def ellipsoid(params):
    shares = [params[name] for name in AXES[:-1]] + [params["degree"] / 1e9]
    return sum(10 ** (3 * axis / 5) * (10 * share - 3) ** 2 for axis, share in enumerate(shares))


@pytest.mark.parametrize(("name", "goal"), [("cmaes", 1e-4), ("nsga2", 10)])
def test_a_population_uses_every_result_and_grows_with_a_long_study(name, goal):
    space = {name: {"low": 0.001, "high": 1.0} for name in AXES} | {"degree": {"low": 0, "high": 10**9}}
    evolving = sampler(space, sampler=name)
    history = search(evolving, 1150, loss=ellipsoid)
    assert min(trial.losses[0] for trial in history[:1000]) < goal
    assert len(evolving._points) >= 100
