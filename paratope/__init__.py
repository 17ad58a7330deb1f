"""Large hyperparameter studies of immune and evolutionary classifiers."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"
__all__ = ["StudyResult", "load_model", "run"]

# Imported on first use: the estimators and `paratope --help` need none of the pipeline.
_HOMES = {
    "load_model": "paratope.pipelines.model",
    "run": "paratope.pipelines.launch",
    "StudyResult": "paratope.pipelines.results.result",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
