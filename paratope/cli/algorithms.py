"""`paratope algorithms`."""

import inspect
import json
from typing import Any

from paratope.cli.common import console, print_table
from paratope.pipelines.model.recipe import Recipe
from paratope.pipelines.spec import catalog


def algorithms(name: str | None = None, /) -> None:
    """List the algorithms, or show one's parameters and the space that studies search by default.

    Parameters
    ----------
    name
        An algorithm.
    """
    if name is None:
        print_table(["name", "task", "what it is"], [_listed(name) for name in catalog.names()])
        console.print("For one's parameters and search space: paratope algorithms NAME")
        return
    for entry in catalog.entries(name).values():
        defaults = Recipe(entry.factory).defaults()
        names = [*entry.space, *(name for name in defaults if name not in entry.space)]
        rows = [(n, _yaml(defaults[n]), _yaml(entry.space[n]) if n in entry.space else "") for n in names]
        console.print(f"{name} ({entry.task}): {entry.summary}\n{entry.factory}")
        print_table(["parameter", "default", "searched by default"], rows)


def _listed(name: str) -> tuple[str, str, str]:
    entries = catalog.entries(name)
    usual = next(iter(entries.values()))
    lack = "" if usual.is_installed else f" (needs {usual.library}, from the extra boosting)"
    return name, ", ".join(entries), usual.summary + lack


def _yaml(value: Any) -> str:
    return "" if value is inspect.Parameter.empty else json.dumps(value, default=repr).replace('"', "")
