"""Objects of other libraries and of the user's, stored by skops. A file cannot vouch for the types that it names."""

import copy
import inspect
import pkgutil
import zipfile
from typing import Any

from paratope.errors import InputError
from paratope.pipelines.model import stored_classes
from paratope.pipelines.model.abilities import offered
from paratope.pipelines.model.sources import is_local, package_of

_TRUSTED_PACKAGES = {"catboost", "collections", "datetime", "lightgbm", "numpy", "scipy", "sklearn", "xgboost"}
_TRUSTED_TYPES = {
    *("builtins.bytearray", "builtins.bytes", "builtins.frozenset", "builtins.object", "builtins.range"),
    *("functools.partial", "pathlib.PosixPath"),
}
_CONTAINERS = {"ColumnTransformer", "FeatureUnion", "Pipeline"}
# What scikit-learn's estimators remember of each training row or of the fit, and never predict with.
UNUSED = ("affinity_matrix_", "labels_", "oob_decision_function_", "transduction_")


def dumps(value: Any) -> bytes:
    import skops.io

    if package_of(type(value).__module__) == "sklearn":
        value = copy.copy(value)
        for name in UNUSED:
            vars(value).pop(name, None)
    return bytes(skops.io.dumps(value, compression=zipfile.ZIP_DEFLATED))


def imports(content: bytes) -> list[str]:
    """The classes and functions that it names, but for those that skops itself trusts."""
    import skops.io

    return list(skops.io.get_untrusted_types(data=content))


def untrusted(names: list[str]) -> list[str]:
    """Trust goes to well-known packages, to the user's own modules, and to the packages of the estimators named."""
    known = _TRUSTED_TYPES | {stored.path.replace(":", ".") for stored in stored_classes.by_name().values()}
    others = [name for name in names if name not in known and package_of(name) not in _TRUSTED_PACKAGES]
    packages = {package_of(name) for name in others if is_local(name) or _is_estimator(imported(name))}
    return [name for name in others if package_of(name) not in packages]


def loads(content: bytes) -> Any:
    import skops.io

    names = imports(content)
    if refused := untrusted(names):
        raise InputError(f"The model holds types that Paratope will not load: {', '.join(refused)}.")
    for name in filter(is_local, names):
        imported(name)
    return skops.io.loads(content, trusted=names)


def is_container(kind: type) -> bool:
    """An estimator whose attributes are stored one by one: they may be ours, or pandas's, which skops refuses."""
    if not _is_estimator(kind):
        return False
    return kind.__name__ in _CONTAINERS if package_of(kind.__module__) == "sklearn" else is_local(kind.__module__)


def imported(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        raise InputError(
            f"The model needs {name}. Install it, run this from the folder that has it, or set PYTHONPATH: "
            "the model's folder lists libraries in requirements.txt, and has a copy of your own modules in code/."
        ) from None


def _is_estimator(kind: Any) -> bool:
    return inspect.isclass(kind) and offered(kind, "fit") is not None
