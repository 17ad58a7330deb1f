"""`paratope data`: the data sets of a workspace."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from paratope import workspace as places
from paratope.cli.common import AsJson, Reading, Workspace, Yes, confirm, console, errors, print_table
from paratope.errors import InputError
from paratope.read_options import DEFAULT_OPTIONS

if TYPE_CHECKING:
    from paratope.datasets import Dataset, DatasetStore

app = App(name="data", help="Add, list, inspect and delete data sets.")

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
    store, datasets = _store(workspace), []
    for name in store.names():
        try:
            datasets.append(store.get(name))
        except InputError as error:
            errors.print(str(error))
    if as_json:
        print(json.dumps([asdict(dataset) for dataset in datasets], default=str, indent=2))
    elif datasets:
        rows = [(d.name, f"{d.rows:,}", len(d.features), d.target or "", len(d.classes)) for d in datasets]
        print_table(["name", "rows", "features", "target", "classes"], rows)
    elif not store.names():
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


@app.command
def delete(name: str, *, yes: Yes = False, workspace: Workspace = places.DEFAULT_WORKSPACE) -> None:
    """Delete a stored data set, unless a study uses it. Your own file stays.

    Parameters
    ----------
    name
        The name that it was added under.
    """
    from paratope.pipelines.results.status import files_in_use

    store, used = _store(workspace), files_in_use(workspace)
    files = store.files_of(name)
    if files and (studies := used.get(files[0])):
        raise InputError(f"Data set {name!r} is kept, because studies use it: {', '.join(studies)}. Delete them first.")
    confirm(f"Delete the data set {name!r}?", yes)
    store.delete(name, spared=used)
    console.print(f"Deleted the data set {name!r}.")


def _store(workspace: Path) -> "DatasetStore":
    from paratope.datasets import DatasetStore

    return DatasetStore(places.Workspace(workspace).datasets)


def _print(dataset: "Dataset", as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(dataset), default=str, indent=2))
        return
    types = dict.fromkeys(dataset.text_features, "text") | dataset.time_features
    times = f", {len(dataset.time_features):,} of dates or durations" if dataset.time_features else ""
    console.print(
        f"{dataset.name}: {dataset.rows:,} rows, {len(dataset.features):,} features "
        f"({len(dataset.features) - len(types):,} numeric, {len(dataset.text_features):,} text{times}), "
        f"{sum(dataset.missing_cells.values()):,} missing cells, {dataset.duplicates:,} duplicate rows"
    )
    features = [(name, types.get(name, "numbers"), dataset.missing_cells.get(name, 0)) for name in dataset.features]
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
