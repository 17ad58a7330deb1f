"""Sending the user's modules to workers, as they were when the study started."""

import hashlib
import importlib.util
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from paratope.pipelines.model.recipe import Recipe
from paratope.pipelines.model.sources import is_local, local_sources, package_of

_LARGEST_DATA_FILE = 100 * 2**20
_installed: dict[str, tuple[str, tempfile.TemporaryDirectory[str]]] = {}


@dataclass(frozen=True)
class Module:
    """A top-level module or package, compiled or not."""

    name: str
    digest: str
    files: dict[str, NDArray[np.uint8]]


def read_modules(recipes: Iterable[Recipe]) -> list[Module]:
    """The user's modules that define the recipes, those that they name, and those imported from beside them."""
    names = [name for recipe in recipes for name in (recipe.factory, *(recipe.live.modules if recipe.live else ()))]
    named = _places([*names, *(path.replace("/", ".") for path in local_sources(names))])
    folders = {place.parent for place in named.values()}
    beside = {name: place for name, place in _places(list(sys.modules)).items() if place.parent in folders}
    return [_read(name, place) for name, place in sorted((named | beside).items())]


def is_outdated(modules: list[Module]) -> bool:
    """Whether this worker got other code under one of these names from an earlier study."""
    return any(module.name in _installed and _installed[module.name][0] != module.digest for module in modules)


def install(modules: list[Module]) -> None:
    """Make the modules importable in this worker."""
    for module in modules:
        if module.name not in _installed:
            folder = tempfile.TemporaryDirectory(prefix="paratope-code-")
            for name, content in module.files.items():
                Path(folder.name, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder.name, name).write_bytes(content.data)
            sys.path.insert(0, folder.name)
            importlib.invalidate_caches()
            _installed[module.name] = module.digest, folder


def _places(names: list[str]) -> dict[str, Path]:
    """The file or folder of each of the user's own top-level modules among those that hold `names`."""
    packages = set(map(package_of, names)) - {"__main__", "__mp_main__"}
    specs = [importlib.util.find_spec(package) for package in packages if is_local(package)]
    return {spec.name: _place(spec) for spec in specs if spec}


def _place(spec: ModuleSpec) -> Path:
    return Path(next(iter(spec.submodule_search_locations or []), str(spec.origin)))


def _files_in(place: Path) -> list[Path]:
    """All but hidden ones and caches."""
    if place.is_file():
        return [place]
    entries = [entry for entry in sorted(place.glob("[!.]*")) if entry.name != "__pycache__"]
    return [file for entry in entries for file in _files_in(entry)]


def _read(name: str, place: Path) -> Module:
    wanted = [file for file in _files_in(place) if file.suffix == ".so" or file.stat().st_size <= _LARGEST_DATA_FILE]
    files = {str(file.relative_to(place.parent)): np.fromfile(file, np.uint8) for file in wanted}
    digest = hashlib.sha256(repr(list(files)).encode())
    for content in files.values():
        digest.update(content.data)
    return Module(name, digest.hexdigest(), files)
