"""What a study may ask of an estimator, whoever wrote it."""

from collections.abc import Callable, Sized
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

if TYPE_CHECKING:
    import pandas as pd

    from paratope.algorithms.shared.columns import Columns


@runtime_checkable
class Predicts(Protocol):
    def fit(self, X: Any, y: Any) -> Any: ...

    def predict(self, X: Any) -> Any: ...


@runtime_checkable
class Parameterised(Protocol):
    def get_params(self, deep: bool = True) -> dict[str, Any]: ...

    def set_params(self, **params: Any) -> Any: ...


@runtime_checkable
class ChecksParameters(Protocol):
    def check_params(self) -> None:
        """Raise ValueError for an invalid parameter, without data."""


@runtime_checkable
class Tagged(Protocol):
    def __sklearn_tags__(self) -> Any: ...


@runtime_checkable
class Evolves(Protocol):
    """Its fit is split around its searches, whose islands a study can run as tasks."""

    def prepare(self, X: Any, y: Any) -> list[Any]: ...

    def finish(self, outcomes: list[Any]) -> Any: ...


@runtime_checkable
class ShowsDetectors(Protocol):
    def detector_table(self) -> "pd.DataFrame": ...


@runtime_checkable
class ShowsRules(Protocol):
    def rule_table(self) -> "pd.DataFrame": ...


@runtime_checkable
class Explains(Protocol):
    def explain(self, X: Any) -> "pd.DataFrame": ...


@runtime_checkable
class MeasuresItself(Protocol):
    def study_metrics(self) -> dict[str, float]: ...


@runtime_checkable
class KeepsRows(Protocol):
    def training_rows_kept(self) -> int:
        """How many training rows can be read back from it."""


@runtime_checkable
class HasClasses(Protocol):
    classes_: Any


@runtime_checkable
class HasColumns(Protocol):
    columns_: "Columns"


@runtime_checkable
class HasDetectors(Protocol):
    detectors_: Sized


@runtime_checkable
class HasPrototypes(Protocol):
    """Its detectors stand for rows."""

    detector_labels_: Any


@runtime_checkable
class HasHistory(Protocol):
    fitness_history_: list[Any]


def offered(estimator: Any, method: str) -> Callable[..., Any] | None:
    """For scikit-learn's methods that come and go with the parameters, which a Protocol would always find."""
    return getattr(estimator, method, None)
