"""The study file: its keys, its defaults, and its faults put into words."""

import dataclasses
import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from paratope.errors import InputError, suggestion
from paratope.pipelines.spec.space import Choice, Range, Section
from paratope.read_options import ReadOptions
from paratope.records import ENSEMBLE
from paratope.workspace import checked_name

DEFAULT_TRIALS = 50
MOST_TRIALS = 1_000_000
_MOST_BYTES = 1_000_000
# YAML's aliases let a small file stand for billions of values or characters.
_MOST_VALUES, _MOST_CHARACTERS = 200_000, 5_000_000

Name = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) in (int, float) else v), AfterValidator(checked_name)]
Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Label = Annotated[str, BeforeValidator(str)]
Seconds = Annotated[float, Field(gt=0)]
TaskName = Literal["classification", "clustering", "novelty", "selection"]


class DataSection(Section):
    source: Any
    name: Name | None = None
    normal: str | int | bool | None = None
    positive: str | int | float | bool | None = None
    weight: str | None = None
    test: Any = None
    """A file or a DataFrame of test rows."""
    fingerprint: str | None = None
    """What the table's must be. A workspace that has that table needs no source."""
    held_out: str | None = None
    """For parameters that were tuned on this table: the digest of the test rows that they never saw, or `none`."""
    options: ReadOptions

    @model_validator(mode="before")
    @classmethod
    def _gather_options(cls, written: Any) -> Any:
        given = dict(written) if isinstance(written, Mapping) else {"source": written}
        names = [field.name for field in dataclasses.fields(ReadOptions)]
        options = {name: given.pop(name) for name in names if name in given}
        own = [name for name in cls.model_fields if name != "options"]
        if unknown := given.keys() - set(own):
            key = str(min(unknown, key=str))
            raise ValueError(f"unknown key {key!r}. {suggestion(key, [*own, *names])}")
        return given | {"options": options}


class SearchSection(Section):
    trials: Annotated[int, Field(ge=1, le=MOST_TRIALS)] | None = None
    sampler: Literal["tpe", "random", "qmc", "grid", "cmaes", "nsga2", "one_at_a_time"] = "tpe"
    objectives: Names = Field(default_factory=list)
    pruner: Literal["auto", "none", "median", "wilcoxon"] = "auto"
    ties: Literal["proper", "earliest"] = "proper"
    portfolio: bool = True
    seed: int = Field(default=0, ge=0, lt=2**32)
    window: Annotated[int, Field(ge=0)] | None = None
    levels: int = Field(default=5, ge=2, le=1000)
    carry: bool = False
    queue: dict[str, list[dict[str, JsonValue]]] = Field(default_factory=dict)
    timeout: Seconds | None = None
    trial_timeout: Seconds | None = None

    @property
    def is_design(self) -> bool:
        """Whether the sampler has an end, and each of its points is a result."""
        return self.sampler in ("grid", "one_at_a_time")


class ValidationSection(Section):
    method: Literal["kfold", "holdout", "bootstrap", "time", "column"] = "kfold"
    folds: Annotated[int, Field(ge=2, le=10_000)] | None = None
    repeats: int = Field(default=1, ge=1, le=1000)
    fraction: float = Field(default=0.25, gt=0, lt=1)
    group: Annotated[str, BeforeValidator(lambda name: "auto" if name is None else name)] = "auto"
    order: str | None = None
    column: str | None = None


class TestSection(Section):
    method: Literal["auto", "holdout", "nested", "none"] = "auto"
    fraction: float = Field(default=0.2, gt=0, lt=1)
    folds: int = Field(default=5, ge=2, le=100)

    @model_validator(mode="before")
    @classmethod
    def _method_alone(cls, written: Any) -> Any:
        if not isinstance(written, Mapping):
            return {"method": written or "none"}
        return {"method": "holdout", **written} if "fraction" in written else written


class DecisionSection(Section):
    min_recall: Annotated[float, Field(gt=0, le=1)] | None = None
    costs: dict[Label, dict[Label, Annotated[float, Field(ge=0)]]] = Field(default_factory=dict)
    """By true class, then by the class that is predicted."""


class ClusterSection(Section):
    islands: Literal["auto"] | bool = "auto"
    cpus: float = Field(default=1, gt=0)
    gpus: float = Field(default=0, ge=0)
    memory_gb: float = Field(default=0, ge=0)


def _as_list(written: Any) -> Any:
    return written if isinstance(written, list | tuple) else [written]


def _as_sections(written: Any) -> Any:
    """`[airs, svc]` and `svc:` with nothing after it both mean the default space."""
    if isinstance(written, Mapping):
        return {name: {} if section is None else section for name, section in written.items()}
    entries: list[Any] = [{entry: {}} if isinstance(entry, str) else entry for entry in _as_list(written)]
    if not all(isinstance(entry, Mapping) for entry in entries):
        return written
    sections = [pair for entry in entries for pair in entry.items()]
    if len(dict(sections)) < len(sections):
        raise ValueError("a name is given twice; to compare two settings, name each and give it a `class`")
    return _as_sections(dict(sections))


class StudyFile(Section):
    name: Name
    task: TaskName | None = None
    datasets: Annotated[list[DataSection], BeforeValidator(_as_list), Field(min_length=1)]
    algorithms: Annotated[dict[Name, dict[str, JsonValue]], BeforeValidator(_as_sections)] = Field(default_factory=dict)
    search: SearchSection = Field(default_factory=SearchSection)
    validation: ValidationSection = Field(default_factory=ValidationSection)
    test: TestSection = Field(default_factory=TestSection)
    decision: Literal["auto", "none"] | DecisionSection = "auto"
    ensemble: bool = True
    cluster: ClusterSection = Field(default_factory=ClusterSection)
    start_from: Name | None = None
    python_path: Names = Field(default_factory=list)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if "algorithms" in self.model_fields_set and not self.algorithms:
            raise ValueError("algorithms is empty; name one, or leave the key out for the default")
        if ENSEMBLE in self.algorithms and self.ensemble:
            raise ValueError(f"{ENSEMBLE!r} is the name of the study's own ensemble; rename it, or set ensemble: false")
        for name in self.search.queue.keys() - self.algorithms.keys():
            raise ValueError(
                f"search.queue names {name!r}, which is not in the study. {suggestion(name, self.algorithms)}"
            )
        if len(self.search.objectives) > 1 and self.search.pruner not in ("auto", "none"):
            raise ValueError("search.pruner works with one objective only")
        if len(self.search.objectives) > 1 and self.search.sampler == "cmaes":
            raise ValueError("cmaes works with one objective only; use tpe or nsga2")
        return self


def parse_study(written: Mapping[str, Any]) -> StudyFile:
    with explained(StudyFile):
        return StudyFile.model_validate(written)


def with_overrides(written: Mapping[str, Any], overrides: Iterable[str]) -> Mapping[str, Any]:
    """Each override is `dotted.key=value`, the value in YAML."""
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, such as search.trials=500; got {override!r}.")
        written = _with_value(written, key.strip().split("."), _parse_yaml(value, f"--set {key}"))
    return written


def with_defaults(written: Any, defaults: Any) -> Any:
    if written is None or written == []:
        return defaults
    if not (isinstance(written, Mapping) and isinstance(defaults, Mapping)):
        return written
    return dict(written) | {key: with_defaults(written.get(key), value) for key, value in defaults.items()}


def read_study(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path} is larger than a study file may be (1 MB).")
        written = _parse_yaml(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not isinstance(written, dict):
        raise InputError(f"{path} is not a study file: it needs the keys name and datasets.")
    return written


def as_yaml(written: Mapping[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.default_flow_style = False
    yaml.dump(written, text := io.StringIO())
    return text.getvalue()


@contextmanager
def explained(model: type[Section] | None = None, *place: str) -> Iterator[None]:
    """Turn pydantic's report into a sentence that names the key."""
    try:
        yield
    except ValidationError as failure:
        # A misspelt key is also a missing one, and the misspelling is the better clue.
        error = min(failure.errors(), key=lambda error: (error["type"] != "extra_forbidden", -len(error["loc"])))
        keys = [str(key) for key in error["loc"] if key != "options" and not _names_a_type(key)]
        where = ".".join([*place, *keys])
        if error["type"] == "extra_forbidden":
            raise InputError(f"Unknown key {where}. {suggestion(keys[-1], _keys_at(model, keys[:-1]))}") from None
        if error["type"] == "missing":
            raise InputError(f"The study needs {where}.") from None
        if error["type"] == "value_error":
            reason = str(error["ctx"]["error"])
        else:
            wanted = error["msg"].replace("Input should be a valid integer", "Input should be a number or whole number")
            reason = f"{wanted.replace('Input should', 'should')}; got {error['input']!r:.60}"
        raise InputError(f"{where}{': ' if where else ''}{reason}{'' if reason[-1] in '.?' else '.'}") from None


def _names_a_type(key: str | int) -> bool:
    """pydantic puts the member of a union that it tried into the error's path."""
    return key in ("int", "float", "str", "bool", "DecisionSection") or "[" in str(key)


def _keys_at(model: Any, keys: list[str]) -> list[str]:
    if model is None:
        return [*Range.model_fields, *Choice.model_fields]
    if not keys:
        return list(model.model_fields)
    return _keys_at(DecisionSection if keys[0] == "decision" else model.model_fields[keys[0]].annotation, keys[1:])


def _parse_yaml(text: str | bytes, source: str) -> Any:
    """YAML 1.2, in which `1e-3` is a number, `no` is a word and a repeated key is an error."""
    yaml = YAML(typ="safe", pure=True)
    yaml.constructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
    try:
        parsed = yaml.load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        if mark is None:
            raise InputError(f"{source} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
        problem = str(error.problem).split(" with value")[0]  # type: ignore[attr-defined]
        raise InputError(f"{source}, line {mark.line + 1}, column {mark.column + 1}: {problem}.") from None
    except (ValueError, TypeError) as error:
        raise InputError(f"{source} has a value that cannot be read: {str(error)[:100]}.") from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply.") from None
    _check_size(parsed, source)
    return parsed


def _check_size(parsed: Any, source: str) -> None:
    values, characters = [parsed], 0
    for value in values:
        if isinstance(value, dict):
            values.extend([*value, *value.values()])
        elif isinstance(value, list | tuple | set):
            values.extend(value)
        elif isinstance(value, str | bytes):
            characters += len(value)
        elif isinstance(value, int):
            characters += value.bit_length() // 3
        if len(values) > _MOST_VALUES or characters > _MOST_CHARACTERS:
            limits = f"{_MOST_VALUES:,} values or {_MOST_CHARACTERS:,} characters"
            raise InputError(f"{source} holds more than {limits}, once its aliases are written out.")


def _with_value(written: Any, keys: list[str], value: Any) -> Any:
    if not keys:
        return value
    key, *rest = keys
    if isinstance(written, list):
        if not key.isdecimal() or int(key) >= len(written):
            raise InputError(f"--set: {key!r} is not a position in that list, which has {len(written)} entries from 0.")
        return [_with_value(entry, rest, value) if n == int(key) else entry for n, entry in enumerate(written)]
    section = dict(written) if isinstance(written, Mapping) else {}
    inner = section.get(key)
    if key == "algorithms" and rest:
        inner = _as_sections(inner)
    return section | {key: _with_value(inner, rest, value)}
