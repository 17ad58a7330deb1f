"""A model as MLflow's `predict` and its scoring server call it."""

from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import INVALID_PARAMETER_VALUE

from paratope.errors import InputError
from paratope.tracking.model_folder import PROBABILITIES


class Answering(Protocol):
    @property
    def classes_(self) -> Any: ...

    def conformed(self, rows: Any) -> pd.DataFrame: ...

    def answers(self, features: pd.DataFrame) -> tuple[Any, Any]: ...


class RefusedInput(MlflowException, InputError):
    """The server passes on the message of an MlflowException, and hides any other."""


@dataclass(frozen=True)
class ServedModel:
    model: Answering

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """The labels or, with the parameter `probabilities`, a table as `paratope predict` writes it."""
        try:
            features = self.model.conformed(model_input)
            labels, probabilities = self.model.answers(features)
        except InputError as error:
            raise RefusedInput(str(error), INVALID_PARAMETER_VALUE) from None
        if not (params or {}).get(PROBABILITIES):
            return labels
        table = {"prediction": labels}
        if probabilities is not None:
            table |= {f"probability.{label}": probabilities[:, n] for n, label in enumerate(self.model.classes_)}
        return pd.DataFrame(table, index=features.index)

    def get_raw_model(self) -> Answering:
        return self.model
