"""From an estimator to a fitted model, to its files and back. Stored models name this module as MLflow's loader."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paratope.pipelines.model.estimator import as_estimator, load_model
    from paratope.pipelines.model.model import Model

__all__ = ["Model", "as_estimator", "load_model"]

# Imported on first use: whoever only joins files or makes a decision needs neither pandas nor scikit-learn.
_HOMES = {"Model": "model", "as_estimator": "estimator", "load_model": "estimator"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def _load_pyfunc(data_path: str) -> Any:
    from paratope.pipelines.model.model import Model
    from paratope.tracking.served_model import ServedModel

    return ServedModel(Model.load(Path(data_path)))
