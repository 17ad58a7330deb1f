"""`paratope bbdt`: diagnostic tests without a study."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Parameter, validators

from paratope import workspace as places
from paratope.cli.common import AsJson, Reading, Workspace, console, errors, print_table
from paratope.errors import InputError, suggestion
from paratope.read_options import DEFAULT_OPTIONS, ReadOptions

if TYPE_CHECKING:
    import pandas as pd

    from paratope.algorithms.bbdt import FoundTests

app = App(name="bbdt", help="Find and select diagnostic tests without a study.")

_COEFFICIENTS = ("weight", "cost", "risk")
_QUIET_SECONDS = 2

Costs = Annotated[
    Path | None, Parameter(help="A table with a row per feature: its name, then columns called cost, risk or weight.")
]
Shown = Annotated[int, Parameter(validator=validators.Number(gte=0), help="How many tests to print.")]
Out = Annotated[
    Path | None, Parameter(help="A file for the tests: a row each, with 1 under its features and 0 elsewhere.")
]


@Parameter(name="*", group="Finding tests")
@dataclass(frozen=True, kw_only=True)
class Finding:
    tolerance: float = 0.0
    """Numbers differ when further apart than this many of their column's standard deviations."""
    within: Annotated[dict[str, float], Parameter(negative="")] = field(default_factory=dict)
    """A column's tolerance in its own units, such as --within.age 5."""
    missing_is_value: Annotated[bool, Parameter(negative="")] = False
    """A missing cell differs from all others. By default it separates nothing."""
    limit: int | None = None
    """Past this many tests, take a sample. By default a million, or fewer on very large tables."""
    sample_size: int | None = None
    """The number of tests in such a sample. By default 1,000, or fewer on very large tables."""


@app.command(name="enumerate")
def enumerate_tests(
    source: str,
    *,
    costs: Costs = None,
    out: Out = None,
    show: Shown = 20,
    seed: int = 0,
    finding: Finding = Finding(),
    options: Reading = DEFAULT_OPTIONS,
    workspace: Workspace = places.DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """List the irredundant tests of a table: the sets of features that just suffice to tell its classes apart.

    Parameters
    ----------
    source
        A file of labelled cases, or a stored or built-in name.
    seed
        Decides the sample, if there are too many tests to list.
    """
    import numpy as np

    cases, labels = _cases(source, options, workspace)
    coefficients = _read_costs(costs, list(cases.columns))
    tests, found = _find(cases, labels, finding, seed)
    if "cost" in coefficients:
        tests = tests.iloc[np.argsort(_sums(tests, coefficients["cost"]), kind="stable")]
    _write(tests, out)
    if as_json:
        print(json.dumps(_facts(tests, found) | {"tests": _described(tests[:show], coefficients)}, indent=2))
    else:
        _print_facts(tests, found)
        _print_tests(tests, coefficients, show, "cheapest" if "cost" in coefficients else "shortest")


@app.command
def select(
    source: str,
    *,
    n_select: Annotated[int, Parameter(name=["--tests", "-n", "--n-select"])],
    costs: Costs = None,
    priorities: tuple[float, float, float, float, float] = (40, 30, 15, 10, 5),
    method: Literal["auto", "genetic"] = "auto",
    out: Out = None,
    show: Shown = 20,
    seed: int = 0,
    finding: Finding = Finding(),
    options: Reading = DEFAULT_OPTIONS,
    workspace: Workspace = places.DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Choose the best set of tests.

    Parameters
    ----------
    source
        A matrix of tests as `enumerate --out` writes it, or labelled cases: a stored or built-in name, or a file
        with --target or a column called class, label or target.
    n_select
        How many tests to choose.
    priorities
        How much these matter: many shared features, few features in all, high weight, low cost, low risk.
    method
        The column search, which can prove its result the best, or the genetic algorithm.
    seed
        Decides the genetic algorithm's run, and the sample if there are too many tests to list.
    """
    from paratope.algorithms.bbdt import select_tests

    tests, found = _matrix(source, options), None
    if tests is None:
        cases, labels = _cases(source, options, workspace)
        coefficients = _read_costs(costs, list(cases.columns))
        tests, found = _find(cases, labels, finding, seed)
        coefficients = {"weight": dict(zip(cases.columns, found.weights.tolist(), strict=True))} | coefficients
    else:
        coefficients = _read_costs(costs, list(tests.columns))
    if found and not as_json:
        _print_facts(tests, found)
    with errors.status("Selecting"):
        best = select_tests(tests, n_select, priorities=priorities, method=method, random_state=seed, **coefficients)
    chosen, shared = tests.iloc[best.rows], list(tests.columns[best.pseudo_obligatory])
    _write(chosen, out)
    if as_json:
        result = {
            "fitness": best.fitness,
            "proven": best.proven,
            "criteria": best.criteria,
            "pseudo_obligatory": shared,
        }
        result |= {"rows": best.rows.tolist(), "tests": _described(chosen, coefficients)}
        print(json.dumps((_facts(tests, found) if found else {}) | result, indent=2))
        return
    verdict = "proven the best among them" if best.proven else "the best found, not proven"
    console.print(f"Chose {len(chosen):,} of {len(tests):,} tests with fitness {best.fitness:.4f}: {verdict}.")
    console.print(f"Pseudo-obligatory features: {_listed(shared)}")
    console.print(f"Features used: {_listed(tests.columns[chosen.any()])}")
    print_table(["criterion", "value"], [(name.replace("_", " "), f"{v:,.6g}") for name, v in best.criteria.items()])
    _print_tests(chosen, coefficients, show, "first")


def _cases(source: str, options: ReadOptions, workspace: Path) -> "tuple[pd.DataFrame, pd.Series]":
    from paratope.datasets import DatasetStore

    with TemporaryDirectory() as scratch:  # Reading a file should leave no workspace behind.
        store = DatasetStore(scratch if Path(source).is_file() else places.Workspace(workspace).datasets)
        dataset = store.add(source, options)
        table = dataset.load()
    errors.print(f"{dataset.rows:,} cases, {len(dataset.features):,} features, classes from {dataset.target!r}.")
    for note in dataset.notes:
        errors.print(note)
    return table[dataset.features], table[dataset.target]


def _matrix(source: str, options: ReadOptions) -> "pd.DataFrame | None":
    """The tests in a file, or None if the source holds cases."""
    from paratope.algorithms.bbdt import as_tests
    from paratope.datasets import read_table
    from paratope.datasets.raw import TARGET_NAMES

    if options.target is not None or not Path(source).is_file():
        return None
    table = read_table(source, options)
    if any(name.casefold() in TARGET_NAMES for name in table.columns):
        return None
    try:
        return type(table)(as_tests(table), columns=table.columns)
    except InputError as error:
        raise InputError(f"{source}: {error} If it is a table of cases, name its labels with --target.") from None


def _read_costs(path: Path | None, features: list[str]) -> dict[str, Any]:
    """For each coefficient that the table has, its value by feature."""
    from paratope.algorithms.bbdt.coefficients import per_feature
    from paratope.datasets import read_table
    from paratope.datasets.raw import match_name

    if path is None:
        return {}
    titles = read_table(path, ReadOptions(header=True)).columns
    kinds = {name: next((k for k in _COEFFICIENTS if name.casefold().startswith(k)), None) for name in titles}
    names = next((name for name, kind in kinds.items() if not kind), titles[0])
    del kinds[names]
    table = read_table(path, ReadOptions(header=True, text=(names,)))
    headers = {kind: name for name, kind in kinds.items() if kind}
    if not headers or len(headers) < sum(map(bool, kinds.values())):
        raise InputError(
            f"{path} needs a column of the features' names, and at most one column each for cost, risk "
            f"and weight. Its columns are: {_listed(table.columns)}."
        )
    written = [" ".join(str(name).split()) for name in table[names]]
    table.index = [match_name(name, features) or name for name in written]
    others = [name for name in table.index if name not in features]
    for twice in table.index[table.index.duplicated() & table.index.isin(features)]:
        raise InputError(f"{path} has two rows for {twice!r}.")
    if absent := [name for name in features if name not in table.index]:
        hint = f" It has {others[0]!r}, which is no feature. {suggestion(others[0], absent)}" if others else ""
        raise InputError(f"{path} has no row for: {_listed(absent)}.{hint}")
    for what, unused in ("rows", others), ("columns", [name for name, kind in kinds.items() if not kind]):
        if unused:
            errors.print(f"These {what} of {path} are not used: {_listed(unused)}.")
    numbers = read_table(path, ReadOptions(header=True, numbers=tuple(headers.values()))).set_axis(table.index)
    columns = {kind: per_feature(kind, numbers.loc[features, name], features, 0) for kind, name in headers.items()}
    return {kind: dict(zip(features, values.tolist(), strict=True)) for kind, values in columns.items()}


def _find(cases: "pd.DataFrame", labels: "pd.Series", finding: Finding, seed: int) -> "tuple[pd.DataFrame, FoundTests]":
    from paratope.algorithms.bbdt import find_tests

    found = find_tests(
        cases,
        labels,
        tolerance=finding.tolerance,
        within=finding.within,
        missing="value" if finding.missing_is_value else "ignore",
        limit=finding.limit,
        sample_size=finding.sample_size,
        random_state=seed,
        progress=_progress(),
    )
    if not found.tests.any():
        raise InputError("No feature separates any two cases of different classes, so there is no test.")
    return type(cases)(found.tests, columns=cases.columns), found


def _progress() -> Callable[[str, int], None]:
    """A line every few seconds, which suits a log as well as a terminal."""
    last = time.monotonic()

    def report(what: str, count: int) -> None:
        nonlocal last
        if time.monotonic() > last + _QUIET_SECONDS:
            errors.print(f"{count:,} {what} so far")
            last = time.monotonic()

    return report


def _facts(tests: "pd.DataFrame", found: "FoundTests") -> dict[str, Any]:
    return {
        "count": len(tests),
        "complete": found.complete,
        "obligatory": list(tests.columns[found.obligatory]),
        "inseparable_pairs": found.inseparable_pairs,
    }


def _print_facts(tests: "pd.DataFrame", found: "FoundTests") -> None:
    extent = "all there are" if found.complete else "a sample; a higher --limit may list them all"
    console.print(f"Irredundant tests: {len(tests):,} ({extent})")
    console.print(f"Obligatory features: {_listed(tests.columns[found.obligatory])}")
    if found.inseparable_pairs:
        console.print(f"Skipped pairs of cases that differ in class but in no feature: {found.inseparable_pairs:,}")


def _print_tests(tests: "pd.DataFrame", coefficients: dict[str, Any], show: int, order: str) -> None:
    if described := _described(tests[:show], coefficients):
        rows = [(*(f"{test[kind]:,.6g}" for kind in coefficients), ", ".join(test["features"])) for test in described]
        title = f"The {show} {order}; --out writes all" if show < len(tests) else None
        print_table([*coefficients, "features"], rows, title)


def _described(tests: "pd.DataFrame", coefficients: dict[str, Any]) -> list[dict[str, Any]]:
    sums = {kind: _sums(tests, values) for kind, values in coefficients.items()}
    return [
        {"features": list(tests.columns[test])} | {kind: float(values[row]) for kind, values in sums.items()}
        for row, test in enumerate(tests.to_numpy())
    ]


def _sums(tests: "pd.DataFrame", by_feature: dict[str, float]) -> Any:
    import numpy as np

    return np.einsum("ij,j->i", tests.to_numpy(), list(by_feature.values()))


def _write(tests: "pd.DataFrame", out: Path | None) -> None:
    from paratope.datasets import write_table

    if out:
        write_table(tests.astype("int8"), out)
        errors.print(f"Wrote {len(tests):,} tests to {out}")


def _listed(names: Iterable[object]) -> str:
    shown = list(map(str, names))
    return ", ".join(shown[:40]) + (f" and {len(shown) - 40:,} more" if len(shown) > 40 else "") or "none"
