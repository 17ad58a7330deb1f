"""A model's files as a folder that MLflow loads and serves.

This is MLflow's documented storage format. Importing MLflow to write it would take longer than the rest of an export.
"""

import functools
import io
import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from paratope import __version__
from paratope.tracking.wheel import own_wheel

PROBABILITIES = "probabilities"
"""The parameter of MLflow's `predict` that asks for them."""

# What predicting imports. Ray and Optuna are not among them.
_REQUIRED = (
    *("charset-normalizer", "filelock", "mlflow", "numba", "numpy", "pandas", "pyarrow", "pydantic"),
    *("python-calamine", "ruamel.yaml", "scikit-learn", "scipy", "skops"),
)
_MADE_UP = {"numbers": 0.0, "text": "text", "dates": "2000-01-01", "durations": "01:00:00"}


def write_model(files: dict[str, bytes], folder: Path) -> None:
    write_files(model_folder_files(files), folder)


def model_folder_files(files: dict[str, bytes]) -> dict[str, bytes]:
    """`files` are a model's, of any version."""
    head = json.loads(files["model.json"])
    columns = head.get("schema", {}).get("columns", [])
    code = {name: content for name, content in files.items() if name.startswith("code/")}
    data = {f"data/{name}": content for name, content in files.items() if name not in code}
    manifest = {"MLmodel": _yaml(_manifest(columns, head.get("classes"), has_code=bool(code)))}
    return manifest | _examples(columns) | _environment(tuple(head.get("requirements", ()))) | code | data


def write_files(files: dict[str, bytes], folder: Path) -> None:
    paths = [folder / name for name in files]
    for parent in sorted({path.parent for path in paths}):
        parent.mkdir(parents=True, exist_ok=True)
    for path, content in zip(paths, files.values(), strict=True):
        path.write_bytes(content)


def _manifest(columns: list[dict[str, Any]], classes: list[Any] | None, has_code: bool) -> dict[str, Any]:
    flavor = {
        "loader_module": "paratope.pipelines.model",
        "data": "data",
        "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
        "python_version": platform.python_version(),
    }
    return {
        "flavors": {"python_function": flavor | ({"code": "code"} if has_code else {})},
        "mlflow_version": version("mlflow"),
        "metadata": {"paratope": __version__},
        "signature": _signature(columns, classes),
        "saved_input_example_info": {
            "artifact_path": "input_example.json",
            "serving_input_path": "serving_input_example.json",
            "type": "dataframe",
            "pandas_orient": "split",
        },
    }


def _signature(columns: list[dict[str, Any]], classes: list[Any] | None) -> dict[str, str | None]:
    """It names the columns and leaves their types to the model: MLflow would refuse whole numbers for real ones."""
    inputs = [{"type": "any", "name": column["name"], "required": True} for column in columns]
    # MLflow drops columns that it has no name for, but a table without a header is read by position.
    is_named = any(column["name"] != f"column_{number}" for number, column in enumerate(columns, 1))
    label_type = {str: "string", bool: "boolean", float: "double"}.get(type(classes[0]), "long") if classes else "any"
    params = [{"name": PROBABILITIES, "type": "boolean", "default": False, "shape": None}]
    return {
        "inputs": json.dumps(inputs) if is_named else None,
        "outputs": json.dumps([{"type": label_type, "name": "prediction", "required": True}]),
        "params": json.dumps(params),
    }


def _examples(columns: list[dict[str, Any]]) -> dict[str, bytes]:
    table = {"columns": [column["name"] for column in columns], "data": [list(map(_made_up, columns))]}
    return {
        "input_example.json": json.dumps(table).encode(),
        "serving_input_example.json": json.dumps({"dataframe_split": table}).encode(),
    }


def _made_up(column: dict[str, Any]) -> Any:
    """A value that the model finds ordinary, though no row need have had it."""
    if column["type"] == "numbers" and column.get("low") is not None:
        return column["low"] / 2 + column["high"] / 2
    return next(iter(column.get("categories", [])), _MADE_UP[column["type"]])


@functools.cache
def _environment(further: tuple[str, ...]) -> dict[str, bytes]:
    """Paratope comes from the folder's own wheel, whose local version no package index can offer."""
    python, wheel = platform.python_version(), own_wheel()
    libraries = sorted({f"{name}=={version(name)}" for name in _REQUIRED}.union(further))
    requirements = [*libraries, "--find-links wheels", f"paratope=={wheel.version}"]
    conda = {
        "name": "model",
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": requirements}],
    }
    virtualenv = {"python": python, "build_dependencies": ["pip"], "dependencies": ["-r requirements.txt"]}
    return {
        "conda.yaml": _yaml(conda),
        "python_env.yaml": _yaml(virtualenv),
        "requirements.txt": "".join(f"{line}\n" for line in requirements).encode(),
        f"wheels/{wheel.name}": wheel.content,
    }


def _yaml(document: dict[str, Any]) -> bytes:
    yaml, file = YAML(), io.BytesIO()
    yaml.width = 2**30  # folding the signature of a wide table takes seconds
    yaml.dump(document, file)
    return file.getvalue()
