"""`paratope data`: the data sets of a workspace."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from paratope import workspace as places
from paratope.cli.common import AsJson, Reading, Workspace, console, errors, print_table
from paratope.read_options import DEFAULT_OPTIONS

if TYPE_CHECKING:
    from paratope.datasets import Dataset, DatasetStore

app = App(name="data", help="Add, list and inspect data sets.")

_MOST_SHOWN = 40


@app.command
def add(
    source: str,
    *,
    name: str | None = None,
    options: Reading = DEFAULT_OPTIONS,
    unlabelled: Annotated[bool, Parameter(negative="")] = False,
    workspace: Workspace = places.DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Store a table, and print what was understood of it.

    Parameters
    ----------
    source
        A file, a folder of Parquet files, a stored or built-in name, or openml:ID.
    name
        What studies call the data set. By default, the name of the file.
    unlabelled
        The table need not have a target, as for clustering.
    """
    store = _store(workspace)
    dataset = store.add(source, options, name=name, need_target=not unlabelled)
    if replaced := store.assign(dataset):
        errors.print(f"The name {dataset.name!r} now refers to this table. The earlier one stays at {replaced.path}.")
    _print(dataset, as_json)


@app.command(name="list")
def list_all(*, workspace: Workspace = places.DEFAULT_WORKSPACE, as_json: AsJson = False) -> None:
    """List the stored data sets."""
    datasets = _store(workspace).list()
    if as_json:
        print(json.dumps([asdict(dataset) for dataset in datasets], default=str, indent=2))
    elif datasets:
        rows = [(d.name, f"{d.rows:,}", len(d.features), d.target or "", len(d.classes)) for d in datasets]
        print_table(["name", "rows", "features", "target", "classes"], rows)
    else:
        console.print("There are no data sets yet. Add one with: paratope data add FILE")


@app.command
def show(name: str, *, workspace: Workspace = places.DEFAULT_WORKSPACE, as_json: AsJson = False) -> None:
    """Describe a stored data set.

    Parameters
    ----------
    name
        The name that it was added under.
    """
    _print(_store(workspace).get(name), as_json)


def _store(workspace: Path) -> "DatasetStore":
    from paratope.datasets import DatasetStore

    return DatasetStore(places.Workspace(workspace).datasets)


def _print(dataset: "Dataset", as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(dataset), default=str, indent=2))
        return
    text = set(dataset.text_features)
    console.print(
        f"{dataset.name}: {dataset.rows:,} rows, {len(dataset.features):,} features "
        f"({len(dataset.features) - len(text):,} numeric, {len(text):,} text), "
        f"{sum(dataset.missing_cells.values()):,} missing cells, {dataset.duplicates:,} duplicate rows"
    )
    features = [(f, "text" if f in text else "numbers", dataset.missing_cells.get(f, 0)) for f in dataset.features]
    _print_some(["feature", "type", "missing"], features)
    if dataset.target is not None:
        console.print(f"Target: {dataset.target}, with {len(dataset.classes):,} classes")
        _print_some(["class", "rows"], list(zip(dataset.classes, dataset.class_counts, strict=True)))
    if dataset.left_out:
        console.print(f"Left out: {', '.join(dataset.left_out)}")
    for note in dataset.notes:
        console.print(note)
    console.print(f"Stored at {dataset.path}")


def _print_some(headers: list[str], rows: list[tuple]) -> None:
    if len(rows) > _MOST_SHOWN:
        rows = [*rows[: _MOST_SHOWN - 1], (f"… {len(rows) - _MOST_SHOWN + 1:,} more in --json",)]
    print_table(headers, rows)
