"""Default Genetic AIRS: its accuracy beside k-NN and a random forest, what each part adds, and its time.

Accuracy is 10-fold on the same folds, with the same encoding for all. k-NN tunes k and its weights by an inner 5-fold
cross-validation. The tables that were set aside played no part in choosing the defaults.
"""

import resource
import time
import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from benchmarks.harness import cpu_seconds, folds_of, load, parser, show, with_mean
from benchmarks.tables import DEVELOPMENT, SET_ASIDE, small_table
from paratope.algorithms import GeneticAIRS
from paratope.algorithms.evolution import Outcome
from paratope.algorithms.shared.preprocessing import Preprocessor


class WithoutGA(GeneticAIRS):
    """One individual gets all the steps of refinement that the GA would spend."""

    def fit(self, X, y):
        (search,) = self.prepare(X, y)
        problem, ga = search.problem, search.settings
        steps = problem.steps * (ga.population_size + ga.generations * (ga.population_size - ga.elite_count))
        traits = np.concatenate(problem.pilot(steps, np.random.default_rng(0)).traits, axis=None)
        return self.finish([Outcome(problem._genes(traits), 0.0, np.empty((0, 1)), 0)])


USUAL = {"regularisation": 0.04, "sharpness": 2.5, "screening": 0.03, "detectors": 0.12}
PARTS = {
    "The thesis": GeneticAIRS.thesis(),
    "12% detectors from rows, refined by k-medians": GeneticAIRS(objective="hinge", detectors=0.12),
    "The discriminative objective, by the GA alone (20 × 100)": GeneticAIRS(
        feature_map="none", ranking=0, refine=False, population_size=20, generations=100, **USUAL
    ),
    "With refinement (3 × 3)": GeneticAIRS(feature_map="none", ranking=0, **USUAL),
    "+ ranking": GeneticAIRS(feature_map="none", **USUAL),
    "+ feature weights": GeneticAIRS(feature_map="weights", **USUAL),
    "+ the linear map": GeneticAIRS(**USUAL),
    "+ automatic choices: the default": GeneticAIRS(),
    "The default without the GA": WithoutGA(),
    "The default with expansion=0.7": GeneticAIRS(expansion=0.7),
    "The default with max_features=0.5": GeneticAIRS(max_features=0.5),
}


def scored(model, X, y):
    """Accuracy, detectors as a share of the rows, and CPU seconds for a fit."""
    rows = []
    for X_train, y_train, X_test, y_test in folds_of(X, y):
        with warnings.catch_warnings(action="ignore"):
            seconds, fitted = cpu_seconds(lambda X=X_train, y=y_train: clone(model).fit(X, y), 1)
        rows.append(
            [100 * fitted.score(X_test, y_test), len(getattr(fitted, "detectors_", ())) / len(y_train), seconds]
        )
    return np.mean(rows, axis=0)


def on_tables(model, folder, names):
    return np.array(Parallel(-1)(delayed(scored)(model, *small_table(folder, name)) for name in names))


def accuracy(folder):
    grid = {"n_neighbors": [1, 3, 5, 7, 11, 15, 25], "weights": ["uniform", "distance"]}
    models = {
        "Genetic AIRS": GeneticAIRS(random_state=0),
        "k-NN": make_pipeline(Preprocessor(), GridSearchCV(KNeighborsClassifier(), grid)),
        "forest": make_pipeline(Preprocessor(), RandomForestClassifier(random_state=0)),
    }
    for title, names in (("Development tables", DEVELOPMENT), ("Tables set aside", SET_ASIDE)):
        found = {name: on_tables(model, folder, names) for name, model in models.items()}
        columns = {name: values[:, 0] for name, values in found.items()} | {"% kept": 100 * found["Genetic AIRS"][:, 1]}
        show(title, with_mean([{"data": name} | {c: v[i] for c, v in columns.items()} for i, name in enumerate(names)]))


def parts(folder):
    rows = []
    for name, model in PARTS.items():
        found = on_tables(model.set_params(random_state=0), folder, DEVELOPMENT).mean(axis=0)
        rows.append({"model": name, "accuracy": found[0], "CPU s a fit": found[2]})
    show("What each part adds, on the development tables", rows)


def speed(folder):
    def made(rows, features):
        return make_classification(rows, features, n_informative=15, n_classes=3, flip_y=0, random_state=0)

    rows = []
    for name, table, n_train in (
        ("1,000 × 60", lambda: made(3000, 60), 1000),
        ("letter, 16,000 × 16", lambda: load(folder, "letter"), 16_000),
        ("1,000,000 × 30", lambda: made(1_020_000, 30), 1_000_000),
    ):
        X, y = table()
        for kind in GeneticAIRS, WithoutGA:
            kind(random_state=0).fit(X[:50], y[:50])
            start = time.perf_counter()
            model = kind(random_state=0).fit(X[:n_train], y[:n_train])
            row = {"data": name, "model": kind.__name__, "seconds": time.perf_counter() - start}
            row |= {"accuracy": 100 * model.score(X[n_train:], y[n_train:]), "detectors": len(model.detectors_)}
            rows.append(row | {"process's peak, GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6})
    show("One fit", rows)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", action="append", choices=["speed", "accuracy", "parts"])
    options = arguments.parse_args()
    for part in speed, accuracy, parts:
        if part.__name__ in (options.only or [part.__name__]):
            part(options.data)
