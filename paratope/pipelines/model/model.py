"""A fitted model: how its columns are read, its weighted members, and its decision."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.errors import InputError
from paratope.pipelines.model.contributions import Reference, contributions
from paratope.pipelines.model.decision import Gains, decide
from paratope.pipelines.model.joining import FORMAT_VERSION, MODEL, files_of_member
from paratope.pipelines.model.member import Member, Probabilities
from paratope.pipelines.model.member_files import read_member
from paratope.pipelines.model.migration import read_version_1

_REASONS = 3
_FAINTEST_REASON = 0.0005


@dataclass(frozen=True, repr=False)
class Model:
    """`features` are rows that have been read by the schema, as `conformed` does it."""

    task: str
    schema: Any
    members: list[Member]
    weights: list[float]
    gains: Gains | None = None
    reference: Reference | None = None

    def __repr__(self) -> str:
        names = [type(member.estimator).__name__ for member in self.members]
        terms = [f"{weight:.2f} {name}" for weight, name in zip(self.weights, names, strict=True)]
        return " + ".join(terms) if names[1:] else names[0]

    @classmethod
    def load(cls, folder: Path) -> Self:
        """`folder` holds model.json."""
        paths = [path for path in folder.rglob("*") if path.is_file()]
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        return cls.from_files(files, f"The model in {folder}")

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], name: str = "The model") -> Self:
        try:
            head = json.loads(files[MODEL])
            if head["format_version"] > FORMAT_VERSION:
                raise InputError(f"The model was written by the newer Paratope {head['paratope']}. Upgrade to use it.")
            if head["format_version"] == 1:
                task, schema, member = read_version_1(head, files)
                return cls(task, schema, [member], [1.0])
            read = [read_member(files_of_member(files, number)) for number in range(len(head["weights"]))]
            gains = None if head["gains"] is None else np.array(head["gains"])
            return cls(head["task"], head["schema"], [member for member, _ in read], head["weights"], gains, read[0][1])
        except InputError:
            raise
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{name} is damaged ({type(error).__name__}: {error}).") from None

    @property
    def classes_(self) -> NDArray[Any] | None:
        """A classifier's labels, in the order of its probabilities."""
        classes = self.members[0].classes
        return None if classes is None else classes.of_table

    def conformed(self, rows: Any) -> pd.DataFrame:
        """A caller's rows as the model's features, under the caller's index. Columns are matched by name."""
        from paratope.datasets import conform

        return conform(pd.DataFrame(rows), self.schema)

    def predict(self, rows: Any) -> NDArray[Any]:
        return self.answers(self.conformed(rows))[0]

    def answers(self, features: pd.DataFrame) -> tuple[NDArray[Any], Probabilities | None]:
        """Each row's label and, from a classifier, its probabilities."""
        answers = [member.answers(member.inputs(features)) for member in self.members]
        labels, probabilities = answers[0]
        if self.classes_ is None or probabilities is None or (len(answers) == 1 and self.gains is None):
            return labels, probabilities
        probabilities = np.average([own for _, own in answers], axis=0, weights=self.weights).astype(np.float32)
        gains = np.ones(len(self.classes_)) if self.gains is None else self.gains
        return self.classes_[decide(probabilities, gains)], probabilities

    def contributions(self, features: pd.DataFrame) -> pd.DataFrame:
        """How much each column raises the probability of each row's label, above that of a typical row.

        A model without probabilities counts 1 for the same answer and 0 for another.
        """
        labels = self.answers(features)[0]

        def support(variants: pd.DataFrame, rows: NDArray[np.intp]) -> NDArray[np.floating]:
            answered, probabilities = self.answers(variants)
            if self.classes_ is None or probabilities is None:
                return (answered == labels[rows]).astype(float)
            return probabilities[labels[rows, None] == self.classes_]

        amounts = contributions(support, features, self.reference or Reference.of_gaps(features.shape[1]))
        return pd.DataFrame(amounts, index=features.index, columns=features.columns)

    def explanations(self, features: pd.DataFrame) -> list[str]:
        """For each row, the columns that weigh most: `glucose = 148 (+0.21); smoker = no (-0.04)`."""
        texts = []
        for row, amounts in enumerate(self.contributions(features).to_numpy()):
            strongest = np.argsort(-np.abs(amounts), kind="stable")[:_REASONS]
            reasons = [
                f"{features.columns[column]} {_stated(features.iat[row, column])} ({amounts[column]:+.3f})"
                for column in strongest
                if abs(amounts[column]) >= _FAINTEST_REASON
            ]
            texts.append("; ".join(reasons) or "no column sets this row apart from a typical one")
        return texts


def _stated(value: Any) -> str:
    if pd.isna(value):
        return "is missing"
    return f"= {value:.10g}" if isinstance(value, float) else f"= {str(value).removesuffix(' 00:00:00')}"
