"""The built-in algorithms. Each is a YAML file beside this one, with a document for each task that it can do."""

import functools
from importlib.resources import files
from importlib.util import find_spec
from typing import Literal

from pydantic import Field, JsonValue
from ruamel.yaml import YAML

from paratope.errors import InputError, suggestion
from paratope.pipelines.spec.space import Section
from paratope.records import Direction

# Those with most to give for their time come first.
_BASELINES = ("catboost", "logistic", "lightgbm", "svc", "xgboost", "random_forest", "gradient_boosting")


class Entry(Section):
    summary: str
    factory: str = Field(alias="class")
    task: str
    library: str | None = None
    """An optional package that it needs."""
    revision: int = 1
    """Raised whenever stored settings give other results than they did, so that old and new trials are not mixed."""
    released: dict[str, JsonValue] = Field(default_factory=dict)
    """Values that a study stored by 0.1.0 keeps for parameters that have since been added or got another default."""
    own_decision: bool = False
    """It reproduces a published method, so a study tunes its decision only when asked to."""
    portfolio: list[dict[str, JsonValue]] = Field(default_factory=list)
    """Configurations that did well on other tables, to be tried first."""
    prediction_only: list[str] = Field(default_factory=list)
    """Parameters that `fit` ignores, so that trials which differ only in them can share their fits."""
    detectors: Literal["points", "tests", "other"] = "points"
    """What the rows of its detector table are, which decides how the report draws them."""
    metrics: dict[str, Direction] = Field(default_factory=dict)
    space: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def is_installed(self) -> bool:
        return self.library is None or find_spec(self.library) is not None


def names() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in files(__name__).iterdir() if file.name.endswith(".yaml"))


def installed_baselines() -> list[str]:
    """The classifiers among which a study with a time budget spends it, beside Genetic AIRS."""
    return [name for name in _BASELINES if entries(name)["classification"].is_installed]


@functools.cache
def entries(name: str) -> dict[str, Entry]:
    """An algorithm's entries by task, its usual task first."""
    if name not in names():
        raise InputError(f"There is no algorithm {name!r}. {suggestion(name, names())}")
    documents = YAML(typ="safe", pure=True).load_all(files(__name__).joinpath(f"{name}.yaml").read_bytes())
    return {entry.task: entry for entry in map(Entry.model_validate, documents)}
