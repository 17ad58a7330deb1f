"""Immune and evolutionary methods as scikit-learn estimators. They need neither Ray, Optuna nor MLflow."""

from importlib import import_module
from typing import Any

# Imported on first use, so that a worker or a prediction loads one method only.
_HOMES = {
    "AIRS": "airs",
    "AVOClustering": "avo",
    "AiNet": "ainet",
    "AiNetClassifier": "ainet",
    "BBDT": "bbdt",
    "Clonalg": "clonalg",
    "GAHyperplanes": "ga_hyperplanes",
    "GAWeightedKNN": "ga_wknn",
    "GeneticAIRS": "genetic_airs",
    "NegativeSelection": "negative_selection",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
