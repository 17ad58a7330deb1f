"""Where code comes from: the user's own files, or an installed library."""

import ast
import functools
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path


def package_of(name: str) -> str:
    return name.replace(":", ".").partition(".")[0]


def is_local(name: str) -> bool:
    """Whether the module, class or function is the user's own, in a file or in the running script or notebook."""
    package = package_of(name)
    if package == "__main__":
        return True
    if package == "paratope" or package in sys.stdlib_module_names:
        return False
    spec = _spec(package)
    if spec is None:
        return False
    place = next(iter(spec.submodule_search_locations or []), spec.origin)
    return place is not None and not _holds_libraries(Path(place).parent)


def is_importable(name: str) -> bool:
    """Whether another process could find it by this name: not so for a notebook's class, a local one or a lambda."""
    package = package_of(name)
    return package != "__main__" and "<" not in name and _spec(package) is not None


def local_sources(names: Iterable[str]) -> dict[str, bytes]:
    """The user's files that define `names`, and those that they import, by their paths below the import root."""
    sources: dict[str, bytes] = {}
    waiting = [module for name in names for module in _with_parents(name)]
    seen = {"__main__"}
    while waiting:
        module = waiting.pop()
        if module in seen or not is_local(module):
            continue
        seen.add(module)
        spec = _spec(module)
        if spec is None or spec.origin is None or Path(spec.origin).suffix != ".py":
            continue
        path = module.replace(".", "/") + ("/__init__.py" if spec.submodule_search_locations else ".py")
        sources[path] = Path(spec.origin).read_bytes()
        waiting.extend(_imported_by(sources[path], spec.parent or ""))
    return dict(sorted(sources.items()))


def libraries(names: Iterable[str], sources: Iterable[bytes] = ()) -> list[str]:
    """The installed distributions that have `names` or that `sources` import, pinned as in a requirements file."""
    imported = [name for source in sources for name in _imported_by(source, "")]
    packages = {package_of(name) for name in (*names, *imported)} - {"paratope", "__main__", *sys.stdlib_module_names}
    installed = [package for package in packages if _spec(package) and not is_local(package)]
    return sorted({pin for package in installed for pin in _pins(package)})


@functools.cache
def _pins(package: str) -> list[str]:
    # Listing every distribution takes a second, so the likely names are tried first.
    likely = {"sklearn": ["scikit-learn"], "xgboost": ["xgboost", "xgboost-cpu"]}.get(package, [package])
    names = [name for name in likely if any(importlib.metadata.distributions(name=name))]
    names = names or importlib.metadata.packages_distributions().get(package, [])
    return [f"{name}=={importlib.metadata.version(name)}" for name in names]


@functools.cache
def _holds_libraries(folder: Path) -> bool:
    return any(folder.glob("*.dist-info"))


def _spec(module: str) -> ModuleSpec | None:
    try:
        return importlib.util.find_spec(module)
    except (ImportError, ValueError):  # the name of a class in a module, or a module that was made in memory
        return None


def _with_parents(name: str) -> list[str]:
    parts = name.replace(":", ".").split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts) + 1)]


def _imported_by(source: bytes, package: str) -> Iterator[str]:
    """Every name that may be a module, also where a function imports it. Relative imports need the `package`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _with_parents(alias.name)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield from _with_parents(f"{module}.{alias.name}")
