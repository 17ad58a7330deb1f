"""A fitted model as files, and back. No pickle is written or read.

model.json and arrays.npz hold the columns, the preprocessor and any estimator of ours; estimator.skops holds another's.
"""

import inspect
import io
import json
import pkgutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope import __version__
from paratope.algorithms.shared.preprocessing import Preprocessor
from paratope.errors import InputError
from paratope.pipelines.model.plain_state import decode, encode

FORMAT_VERSION = 1
_TRUSTED_PACKAGES = ("sklearn", "numpy", "scipy", "collections")


@dataclass(frozen=True)
class Model:
    estimator: Any
    preprocessor: Preprocessor | None
    """For an estimator that is not ours."""
    schema: Any
    """The columns that it was trained on."""

    @classmethod
    def of(cls, estimator: Any, preprocessor: Preprocessor | None, features: pd.DataFrame, missing: list[str]) -> Self:
        from paratope.datasets import schema_of

        return cls(estimator, preprocessor, schema_of(features, missing))

    def predict(self, model_input: Any) -> NDArray[Any]:
        """One label per row. Columns are matched by name."""
        from paratope.datasets import conform

        features = conform(pd.DataFrame(model_input), self.schema)
        return np.asarray(
            self.estimator.predict(self.preprocessor.transform(features) if self.preprocessor else features)
        )

    def files(self) -> dict[str, bytes]:
        arrays: dict[str, NDArray[Any]] = {}
        files = {}
        record = {"format_version": FORMAT_VERSION, "paratope": __version__, "schema": self.schema}
        if self.preprocessor is None:
            record["estimator"] = encode(self.estimator, arrays)
        else:
            import skops.io

            files["estimator.skops"] = skops.io.dumps(self.estimator, compression=zipfile.ZIP_DEFLATED)
            record["preprocessor"] = encode(self.preprocessor, arrays)
            record["estimator_class"] = f"{type(self.estimator).__module__}:{type(self.estimator).__qualname__}"
            record["trusted_types"] = skops.io.get_untrusted_types(data=files["estimator.skops"])
        np.savez_compressed(packed := io.BytesIO(), allow_pickle=False, **arrays)
        return files | {"model.json": json.dumps(record).encode(), "arrays.npz": packed.getvalue()}

    @classmethod
    def load(cls, folder: Path) -> Self:
        """`folder` holds the files."""
        try:
            record = json.loads((folder / "model.json").read_bytes())
            if record["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"The model was written by the newer Paratope {record['paratope']}. Upgrade to use it."
                )
            with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
                if "estimator" in record:
                    return cls(decode(record["estimator"], arrays), None, record["schema"])
                return cls(_load_skops(folder, record), decode(record["preprocessor"], arrays), record["schema"])
        except InputError:
            raise
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"The model in {folder} is damaged ({type(error).__name__}: {error}).") from None


def _load_skops(folder: Path, record: dict[str, Any]) -> Any:
    """The folder's own list of trusted types counts only for well-known packages and the estimator's."""
    import skops.io

    path = record["estimator_class"]
    try:
        kind = pkgutil.resolve_name(path)
    except (ImportError, AttributeError):
        raise InputError(f"The model needs {path}. Run this from the folder that has it, or set PYTHONPATH.") from None
    is_estimator = inspect.isclass(kind) and hasattr(kind, "fit") and hasattr(kind, "predict")
    packages = (*_TRUSTED_PACKAGES, *([kind.__module__.partition(".")[0]] if is_estimator else []))
    trusted = [name for name in record["trusted_types"] if name.partition(".")[0] in packages]
    try:
        return skops.io.load(folder / "estimator.skops", trusted=trusted)
    except skops.io.exceptions.UntrustedTypesFoundException as error:
        raise InputError(f"The model holds types that Paratope will not load: {error}") from None


def _load_pyfunc(data_path: str) -> Model:
    """MLflow's way in."""
    return Model.load(Path(data_path))
