"""Racing, shared fits and the time budget."""

from collections import Counter

import pandas as pd

from paratope.pipelines.execution import fitting
from paratope.pipelines.search.pruning import Lap, Median, Racing, Wilcoxon
from paratope.records import Trial
from tests.pipelines.support import noisy, open_store, outcome, study


def trial(number, losses):
    scores = {"losses": [sum(losses) / len(losses)], "fold_losses": losses, "race": losses}
    return Trial(search=0, number=number, params={}, state="complete", started=0, finished=0, **scores)


def test_pruners_stop_the_worse_and_see_nothing_past_the_horizon():
    history = [trial(n, [0.2 + n / 100, 0.4, 0.3, 0.1]) for n in range(6)] + [trial(6, [0, 0, 0, 0])]
    for pruner in (Median(4, None), Wilcoxon(4, None), Racing(4, None)):
        assert pruner.rule(history, 0) is None
        rule = pruner.rule(history, 6)
        assert rule(Lap([0.5, 0.6, 0.4], [0.5, 0.6, 0.4]))
        assert not rule(Lap([0.2, 0.3, 0.3], [0.2, 0.3, 0.3]))


def test_racing_saves_most_folds_and_spares_what_the_user_asked_for(run, tmp_path):
    queue = {"knn": [{"n_neighbors": 1}]}
    result = run(study(datasets=[noisy()], algorithms=["knn"], search={"trials": 40, "queue": queue}, validation={}))
    trials = result.trials
    assert trials["state"][:2].tolist() == ["complete", "complete"]
    assert trials[trials["duplicate_of"].isna()]["fold_scores"].map(len).mean() < 4.5
    with open_store(result) as store:
        pruned = next(trial for trial in store.trials(0) if trial.state == "pruned")
        assert sum(map(sum, store.evidence(pruned).confusion.counts)) == 12 * len(pruned.fold_losses)
    folder = (
        result.export(tmp_path / "out", trial=pruned.number, optuna=False, figures=False)
        / f"data/knn/trial-{pruned.number}"
    )
    assert len(pd.read_parquet(folder / "predictions.parquet")) == 150
    unraced = {"grid": {"sampler": "grid", "levels": 3}, "two": {"trials": 12, "objectives": ["accuracy", "kappa"]}}
    for name, search in unraced.items():
        spared = run(study(name=name, search=search))
        assert set(spared.trials["state"]) == {"complete"}


def test_outer_folds_share_fits_and_score_as_if_they_did_not(run, monkeypatch):
    fits, results = Counter(), fitting.Fitter.results

    def counted(fitter, allowance, job, splits, shared):
        fits[name] += len({split if fit is None else fit for split, fit in zip(splits, shared, strict=True)})
        return results(fitter, allowance, job, splits, shared)

    monkeypatch.setattr(fitting.Fitter, "results", counted)
    written = study(datasets=[noisy()], search={"trials": 3, "sampler": "grid"}, validation={}, test="auto")
    shared = run(written | {"name": (name := "shared")})
    monkeypatch.setattr("paratope.pipelines.search.loop._MOST_COMMON_POINTS", 0)
    apart = run(written | {"name": (name := "apart")})
    assert outcome(shared) == outcome(apart)
    assert fits["apart"] - fits["shared"] == 3 * 10


def test_a_time_alone_is_spent_across_algorithms_and_ends_with_a_tested_model(ray_session, run, monkeypatch):
    monkeypatch.setattr("paratope.pipelines.spec.catalog.installed_baselines", lambda: ["logistic", "majority"])
    table = noisy(200)
    warm_up = study(name="warm", datasets=[table], algorithms=["genetic_airs"], search={"trials": 1})
    run(warm_up, cpus=2)  # on a busy machine, starting the workers could take the whole time
    result = run({"name": "s", "datasets": [table], "search": {"timeout": 10}}, cpus=2)
    rows = result.summary
    assert {"logistic", "ensemble"} <= {row["algorithm"] for row in rows}
    assert (rows[-1]["recommended"], rows[-1]["test"], rows[-1]["test_rows"]) == (True, "holdout", 40)
    assert abs(sum(row["time_share"] for row in rows) - 1) < 1e-9
    assert result.best_estimator().score(table, table["label"]) > 0.7
