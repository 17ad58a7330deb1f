"""Untuned Genetic AIRS beside untuned CatBoost and LightGBM, what its parts add, and its time on large tables.

Each table of the suite is split into three stratified folds. A time is the CPU time of the fits, on one thread. The
boosters get the categories as such. Brier scores and times are geometric means of ratios.
"""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score

from benchmarks import suite
from benchmarks.automl import scores
from benchmarks.automl_report import geometric_mean
from benchmarks.box_searches import GreedyBoxes, RandomBoxes
from benchmarks.harness import cpu_seconds, folds_of, parser, show
from paratope.algorithms import GeneticAIRS

TOO_SLOW_FOR_CATBOOST = ["arrhythmia", "mfeat-zernike", "plants-texture"]
LARGE = {
    "200,000 × 30": {"n_samples": 200_000, "n_features": 30, "n_classes": 2},
    "500 × 5,000": {"n_samples": 500, "n_features": 5000, "n_classes": 2},
    "2,000 × 20, 500 classes": {"n_samples": 2000, "n_features": 20, "n_classes": 500, "n_clusters_per_class": 1},
}


def catboost(X, y, **settings):
    from catboost import CatBoostClassifier

    text = list(X.select_dtypes(exclude="number"))
    blanks = dict.fromkeys(text, "")
    model = CatBoostClassifier(cat_features=text, thread_count=1, verbose=False, allow_writing_files=False, **settings)
    model.fit(X.fillna(blanks), y)
    return lambda X: model.predict_proba(X.fillna(blanks), thread_count=1)


def lightgbm(X, y):
    from lightgbm import LGBMClassifier

    kinds = {name: pd.CategoricalDtype(X[name].dropna().unique()) for name in X.select_dtypes(exclude="number")}

    def typed(X):
        return X.astype(kinds).set_axis(range(X.shape[1]), axis=1)

    model = LGBMClassifier(n_jobs=1, verbose=-1).fit(typed(X), y)
    return lambda X: model.predict_proba(typed(X))


def ours(model):
    def fit(X, y):
        return clone(model).set_params(random_state=0).fit(X, y).predict_proba

    return fit


PEERS = {"CatBoost": catboost, "LightGBM": lightgbm, "Genetic AIRS": ours(GeneticAIRS())}
PARTS = {
    "The default": ours(GeneticAIRS()),
    "Spheres alone": ours(GeneticAIRS(shapes="spheres")),
    "Boxes alone": ours(GeneticAIRS(shapes="boxes")),
    "Ten boxes alone": ours(GeneticAIRS(shapes="boxes", max_rules=10)),
}
SEARCHES = {
    "The GA": ours(GeneticAIRS(shapes="boxes")),
    "Random search": ours(RandomBoxes(shapes="boxes")),
    "Greedy search": ours(GreedyBoxes(shapes="boxes")),
    "Greedy search, four times the candidates": ours(GreedyBoxes(shapes="boxes", box_generations=32)),
}


def measured(fit, folds):
    """The scores of all held-out rows together, and the seconds of a fit."""
    classes, seconds, answers = np.unique(folds[0][1]), [], []
    for X_train, y_train, X_test, _ in folds:
        spent, predict = cpu_seconds(lambda X=X_train, y=y_train: fit(X, y), 1)
        seconds.append(spent)
        answers.append(pd.DataFrame(predict(X_test), columns=np.unique(y_train)).add_prefix("probability."))
    answers, y = pd.concat(answers), np.concatenate([fold[3] for fold in folds])
    areas = [roc_auc_score(y == label, answers[f"probability.{label}"]) for label in classes]
    return scores(answers, y, classes) | {"auc": np.mean(areas), "seconds": np.mean(seconds)}


def on_table(folder, name, models):
    X, y = suite.load(folder, name)
    rows = []
    with warnings.catch_warnings(action="ignore"):
        for model, fit in models.items():
            if model != "CatBoost" or name not in TOO_SLOW_FOR_CATBOOST:
                fit(pd.DataFrame({"x": np.arange(40.0)}), np.arange(40) % 2)  # loads or compiles its code
                rows.append({"table": name, "model": model} | measured(fit, folds_of(X, y, 3)))
    return rows


def compare(title, models, folder, names):
    """Each model beside the first."""
    found = Parallel(-1, batch_size=1)(delayed(on_table)(folder, name, models) for name in names)
    found = pd.DataFrame([row for rows in found for row in rows]).pivot(index="table", columns="model")
    for measure in "brier", "seconds":
        cells = found[measure][list(models)].map("{:.4g}".format)
        show(f"{title}: {measure}", cells.reset_index().to_dict("records"))
    found, first, rows = found.dropna(), next(iter(models)), []
    for model in models:
        ratios = {measure: found[measure, model] / found[measure, first] for measure in ("brier", "seconds")}
        row = {"model": model, "accuracy": f"{100 * found['accuracy', model].mean():.2f}"}
        row["AUC"] = f"{100 * found['auc', model].mean():.2f}"
        row["Brier"] = "{:.3f} ± {:.3f}".format(*geometric_mean(ratios["brier"]))
        rows.append(row | {"tables won": (ratios["brier"] < 1).sum(), "time": geometric_mean(ratios["seconds"])[0]})
    show(f"{title}, on {len(found)} tables", rows)


def large(catboost_share):
    """Generated tables. CatBoost may get a share of its thousand trees, and its time is then a lower bound."""
    rows = []
    for name, shape in LARGE.items():
        n_train = shape["n_samples"]
        X, y = make_classification(**shape | {"n_samples": 2 * n_train}, n_informative=15, flip_y=0, random_state=0)
        X = pd.DataFrame(X).add_prefix("x")
        trees = {} if n_train > 10_000 else {"iterations": round(1000 * catboost_share)}
        for model, fit in (PEERS | {"CatBoost": lambda X, y, trees=trees: catboost(X, y, **trees)}).items():
            if model != "LightGBM":
                seconds, predict = cpu_seconds(lambda fit=fit, X=X, y=y, n=n_train: fit(X[:n], y[:n]), 1)
                labels = np.unique(y[:n_train])[predict(X[n_train:]).argmax(axis=1)]
                accuracy = 100 * np.mean(labels == y[n_train:])
                rows.append({"table": name, "model": model, "seconds": seconds, "accuracy": f"{accuracy:.2f}"})
    show("Large tables", rows)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", action="append", choices=["peers", "parts", "searches", "large"])
    arguments.add_argument("--development", action="store_true", help="the tables that the defaults were chosen on")
    arguments.add_argument("--catboost-share", type=float, default=0.05, help="on the wide and many-class tables")
    options = arguments.parse_args()
    folder = suite.beside(options.data)
    names = suite.development(folder) if options.development else suite.SET_ASIDE
    for part, models in {"peers": PEERS, "parts": PARTS, "searches": SEARCHES}.items():
        if part in (options.only or [part]):
            compare(part.capitalize(), models, folder, names)
    if "large" in (options.only or ["large"]):
        large(options.catboost_share)
