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
        entries = {name: catalog.entries(name) for name in catalog.names()}
        rows = [(name, ", ".join(tasks), next(iter(tasks.values())).summary) for name, tasks in entries.items()]
        print_table(["name", "task", "what it is"], rows)
        console.print("For one's parameters and search space: paratope algorithms NAME")
        return
    for entry in catalog.entries(name).values():
        defaults = Recipe(entry.factory).defaults()
        names = [*entry.space, *(name for name in defaults if name not in entry.space)]
        rows = [(n, _yaml(defaults[n]), _yaml(entry.space[n]) if n in entry.space else "") for n in names]
        console.print(f"{name} ({entry.task}): {entry.summary}\n{entry.factory}")
        print_table(["parameter", "default", "searched by default"], rows)


def _yaml(value: Any) -> str:
    return "" if value is inspect.Parameter.empty else json.dumps(value, default=repr).replace('"', "")
