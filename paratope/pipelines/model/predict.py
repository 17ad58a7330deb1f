"""Labelling a file with a model, part by part, so that memory does not grow with the rows."""

import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.datasets import read_for_model, table_writer
from paratope.errors import InputError
from paratope.pipelines.model import Model
from paratope.read_options import ReadOptions
from paratope.values import TEXT


@dataclass
class Score:
    """Of the rows that have a label."""

    rows: Counter[str] = field(default_factory=Counter)
    hits: Counter[str] = field(default_factory=Counter)
    """Both are counted by true class."""

    def count(self, labels: pd.Categorical, predictions: NDArray[Any]) -> None:
        truth = pd.Series(labels, dtype=TEXT)
        self.rows.update(truth.value_counts().to_dict())
        self.hits.update(truth[truth == predictions.astype(str)].value_counts().to_dict())

    @property
    def accuracy(self) -> float:
        return self.hits.total() / self.rows.total()

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean([self.hits[label] / rows for label, rows in self.rows.items()]))


@dataclass(frozen=True)
class Labelled:
    rows: int
    score: Score | None
    notes: list[str]


def open_model(folder: Path) -> Model:
    if not (folder / "data" / "model.json").exists():
        below = [str(file.parents[1]) for file in sorted(folder.glob("*/*/model/data/model.json"))]
        hint = f"Try {' or '.join(below[:3])}." if below else "`paratope export` writes one as DATASET/ALGORITHM/model."
        raise InputError(f"{folder} is not a model's folder. {hint}")
    sys.path.append(str(Path.cwd()))  # for users' own classes
    return Model.load(folder / "data")


def predict_file(model: Model, source: Path, out: Path, options: ReadOptions, explain: bool = False) -> Labelled:
    """Write a row for each row of `source`: its identifiers, then the model's answers."""
    if out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"--out would overwrite {source}. Choose another file.")
    classes = [] if model.classes_ is None else [str(label) for label in model.classes_]
    schema: Any = model.schema | {"classes": classes} if classes else model.schema
    rows, score, notes = 0, Score(), []
    with table_writer(out) as append:
        for part in read_for_model(source, schema, options):
            predictions, probabilities = model.answers(part.features)
            answers: dict[str, Any] = {"prediction": predictions}
            if probabilities is not None:
                answers |= {f"probability.{label}": probabilities[:, i] for i, label in enumerate(classes)}
            if explain:
                answers["explanation"] = model.explanations(part.features)
            append(_beside(part.identifiers, answers))
            if classes and part.labels is not None:
                score.count(part.labels, predictions)
            rows, notes = rows + len(predictions), part.notes
    if unknown := sorted(score.rows.keys() - classes):
        count, examples = sum(score.rows[label] for label in unknown), ", ".join(map(repr, unknown[:3]))
        notes.append(f"Labels that the model does not know count as errors: {count:,} rows ({examples}).")
    return Labelled(rows, score if score.rows else None, notes)


def _beside(identifiers: pd.DataFrame, answers: dict[str, Any]) -> pd.DataFrame:
    """One of the user's columns that is named like an answer gains an underscore."""
    return identifiers.rename(columns=lambda name: f"{name}_" if name in answers else name).assign(**answers)
