"""A model's files as a folder that `mlflow.pyfunc.load_model` opens.

This is MLflow's documented storage format. Importing MLflow to write it would take longer than the rest of an export.
"""

import functools
import io
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from paratope import __version__

# Not Paratope itself: a tool that asked PyPI for that name could be handed a stranger's package.
_REQUIRED = ("mlflow", "numba", "numpy", "pandas", "pyarrow", "pydantic", "scikit-learn", "scipy", "skops")


def write_model(files: dict[str, bytes], folder: Path) -> None:
    write_files(model_folder_files(files), folder)


def model_folder_files(files: dict[str, bytes]) -> dict[str, bytes]:
    return _wrapping() | {f"data/{name}": content for name, content in files.items()}


def write_files(files: dict[str, bytes], folder: Path) -> None:
    paths = [folder / name for name in files]
    for parent in sorted({path.parent for path in paths}):
        parent.mkdir(parents=True, exist_ok=True)
    for path, content in zip(paths, files.values(), strict=True):
        path.write_bytes(content)


@functools.cache
def _wrapping() -> dict[str, bytes]:
    python, requirements = platform.python_version(), [f"{name}=={version(name)}" for name in _REQUIRED]
    flavor = {
        "loader_module": "paratope.pipelines.model",
        "data": "data",
        "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
        "python_version": python,
    }
    model = {
        "flavors": {"python_function": flavor},
        "mlflow_version": version("mlflow"),
        "metadata": {"paratope": __version__},
    }
    conda = {
        "name": "model",
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": requirements}],
    }
    return {
        "MLmodel": _yaml(model),
        "conda.yaml": _yaml(conda),
        "python_env.yaml": _yaml(
            {"python": python, "build_dependencies": ["pip"], "dependencies": ["-r requirements.txt"]}
        ),
        "requirements.txt": "".join(f"{line}\n" for line in requirements).encode(),
    }


def _yaml(document: dict[str, Any]) -> bytes:
    YAML().dump(document, file := io.BytesIO())
    return file.getvalue()
