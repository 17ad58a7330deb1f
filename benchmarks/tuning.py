"""What a default study gains over its algorithm's defaults, and what racing saves.

A third of each table that is set aside is held out. On the rest, a study of 50 trials runs with and without racing. It
has the five folds of a default study's main search and no test, which would change nothing in its models. Each cell is
measured on the held-out rows; times are the workers' seconds in the search's fits.
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from sklearn.model_selection import train_test_split

import paratope
from benchmarks import suite
from benchmarks.harness import parser, show
from paratope.tracking.store import StudyStore


def study_of(train, algorithm, workspace, name, **search):
    study = {
        "name": name,
        "datasets": [{"source": train, "target": "label"}],
        "algorithms": [algorithm],
        "search": {"objectives": ["accuracy"]} | search,
        "validation": {"folds": 5},
        "test": "none",
    }
    result = paratope.run(study, workspace=workspace, sync=False, quiet=True)
    with StudyStore(Path(workspace, "studies", name)) as store:
        return result, sum(standing.seconds for standing in store.standings())


def scores(model, held):
    with warnings.catch_warnings(action="ignore"):  # about values that are new to it
        probabilities, labels = model.predict_proba(held), model.predict(held).astype(str)
    errors = probabilities - (held["label"].to_numpy(str)[:, None] == model.classes_.astype(str))
    return np.square(errors).sum(axis=1).mean(), 100 * np.mean(labels == held["label"])


def measure(folder, name, options):
    X, y = suite.load(folder, name)
    train, held = train_test_split(X.copy().assign(label=y), test_size=1 / 3, stratify=y, random_state=0)
    train = train[: options.rows]
    with tempfile.TemporaryDirectory() as workspace:
        default, _ = study_of(train, options.algorithm, workspace, "default", trials=1)
        raced, seconds = study_of(train, options.algorithm, workspace, "raced")
        models = {"winner": raced.best_estimator(algorithm=options.algorithm), "recommended": raced.best_estimator()}
        row = {"table": name}
        if not options.raced_only:
            whole, whole_seconds = study_of(train, options.algorithm, workspace, "whole", pruner="none")
            models["without racing"], row["racing's time"] = whole.best_estimator(), seconds / whole_seconds
        base_brier, base_accuracy = scores(default.best_estimator(), held)
    for label, model in models.items():
        brier, accuracy = scores(model, held)
        row |= {f"{label}: Brier ratio": brier / base_brier, f"{label}: accuracy gain": accuracy - base_accuracy}
    print(row, flush=True)
    return row


def with_uncertainty(rows):
    """Ratios get their geometric mean."""
    mean, error = {"table": "mean"}, {"table": "standard error"}
    for column in list(rows[0])[1:]:
        is_ratio = not column.endswith("gain")
        values = np.array([np.log(row[column]) if is_ratio else row[column] for row in rows])
        mean[column] = float(np.exp(values.mean()) if is_ratio else values.mean())
        error[column] = float(values.std(ddof=1) / np.sqrt(len(values)) * (mean[column] if is_ratio else 1))
    return [*rows, mean, error]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("tables", nargs="*", default=suite.SET_ASIDE)
    arguments.add_argument("--algorithm", default="genetic_airs")
    arguments.add_argument("--rows", type=int, help="train on at most so many")
    arguments.add_argument("--raced-only", action="store_true")
    options = arguments.parse_args()
    rows = [measure(suite.beside(options.data), name, options) for name in options.tables]
    show(f"{options.algorithm}, against its defaults", with_uncertainty(rows))
