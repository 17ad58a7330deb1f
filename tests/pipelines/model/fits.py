"""A small clinical table, and fits on it as a worker makes them."""

import numpy as np
import pandas as pd

from paratope.pipelines.execution.evaluation import Job, evaluate
from paratope.pipelines.model import Model
from paratope.pipelines.model.joining import model_files
from paratope.pipelines.spec.algorithm import resolve, tasks_of
from paratope.pipelines.spec.objects import split_objects
from paratope.pipelines.tasks.splits import Split
from paratope.pipelines.tasks.table import SplitId, Table

FOLD, FINAL = SplitId("validation"), SplitId("final")
TRAINING_ROWS = 120


def clinic(classes=("sick", "well"), rows=180, seed=0):
    """The class follows from `glucose` and, less, from `smoker`. The other columns are noise."""
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(
        {
            "glucose": rng.normal(120, 25, rows).round(1),
            "age": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(20, 80, rows)),
            "smoker": pd.Categorical(rng.choice(["no", "yes"], rows)),
            "noise": rng.normal(size=rows),
        }
    )
    risk = features["glucose"] + 15 * (features["smoker"] == "yes") + rng.normal(0, 5, rows)
    return features, np.array(classes)[pd.qcut(-risk, len(classes), labels=False)]


def table_of(features, labels, training_rows=TRAINING_ROWS, **more):
    classes, truth = np.unique(labels, return_inverse=True)
    rows = np.arange(len(features), dtype=np.int32)
    splits = {
        FOLD: Split(rows[:training_rows], rows[training_rows:], 1),
        FINAL: Split(rows[:training_rows], rows[:0], 1),
    }
    return Table(
        **{"groups": None} | more, features=features, classes=classes, truth=truth.astype(np.int32), splits=splits
    )


def algorithm_of(section):
    """`section` is a catalog name, or as `paratope.run` takes it."""
    sections, objects = split_objects({"it": {"class": section} if isinstance(section, str) else section})
    task = tasks_of("it", sections["it"], objects.get("it"))[0]
    algorithm = resolve("it", sections["it"], task, live=objects.get("it"))
    algorithm.check_values()
    return algorithm


def results(section, table, splits=(FOLD,), **params):
    algorithm = algorithm_of(section)
    job = Job(algorithm.entry.task, algorithm.recipe, [algorithm.queued(params)])
    return [variants[0] for variants in evaluate(table, job, list(splits))]


def saved(section, table):
    snapshot = results(section, table, [FINAL])[0].snapshot
    assert "unsaved" not in snapshot.description, snapshot.description["unsaved"]
    return snapshot.member


def model_of(table, *sections, weights=None, gains=None):
    members = zip(weights or [1] * len(sections), (saved(section, table) for section in sections), strict=True)
    return Model.from_files(model_files(list(members), gains))
