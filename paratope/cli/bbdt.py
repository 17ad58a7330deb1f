"""`paratope bbdt`: diagnostic tests without a study."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Parameter, validators

from paratope import workspace as places
from paratope.cli.common import AsJson, Reading, Workspace, console, errors, print_table
from paratope.pipelines.bbdt.wording import listing
from paratope.read_options import DEFAULT_OPTIONS

if TYPE_CHECKING:
    from paratope.pipelines.bbdt.matrix import Choice, Tests

app = App(name="bbdt", help="Find and select diagnostic tests without a study.")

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

    def settings(self, seed: int) -> dict[str, Any]:
        """As `find_tests` takes them."""
        settings = asdict(self)
        missing = "value" if settings.pop("missing_is_value") else "ignore"
        return settings | {"missing": missing, "random_state": seed}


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
    from paratope.pipelines.bbdt.sources import Source

    tests = Source(source, options, workspace, costs, errors.print).find(**finding.settings(seed))
    has_costs = "cost" in tests.coefficients
    if has_costs:
        tests = tests.cheapest_first()
    _write(tests, out)
    if as_json:
        print(json.dumps(_facts(tests) | {"tests": tests.take(slice(show)).described()}, indent=2))
    else:
        _print_facts(tests)
        _print_tests(tests, show, "cheapest" if has_costs else "shortest")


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
    from paratope.pipelines.bbdt.sources import Source

    tests = Source(source, options, workspace, costs, errors.print).read_or_find(**finding.settings(seed))
    if not as_json:
        _print_facts(tests)
    with errors.status("Selecting"):
        choice = tests.select(n_select, priorities=priorities, method=method, random_state=seed)
    _write(choice.tests, out)
    if as_json:
        print(json.dumps(_facts(tests) | _outcome(choice), indent=2))
    else:
        _print_outcome(choice, len(tests))
        _print_tests(choice.tests, show, "first")


def _facts(tests: "Tests") -> dict[str, Any]:
    if tests.found is None:
        return {}
    return {
        "count": len(tests),
        "complete": tests.found.complete,
        "obligatory": tests.names(tests.found.obligatory),
        "inseparable_pairs": tests.found.inseparable_pairs,
    }


def _outcome(choice: "Choice") -> dict[str, Any]:
    best = choice.selection
    return {
        "fitness": best.fitness,
        "proven": best.proven,
        "criteria": best.criteria,
        "pseudo_obligatory": choice.tests.names(best.pseudo_obligatory),
        "rows": best.rows.tolist(),
        "tests": choice.tests.described(),
    }


def _print_facts(tests: "Tests") -> None:
    found = tests.found
    if found is None:
        return
    extent = "all there are" if found.complete else "a sample; a higher --limit may list them all"
    console.print(f"Irredundant tests: {len(tests):,} ({extent})")
    console.print(f"Obligatory features: {listing(tests.names(found.obligatory))}")
    if found.inseparable_pairs:
        console.print(f"Skipped pairs of cases that differ in class but in no feature: {found.inseparable_pairs:,}")


def _print_outcome(choice: "Choice", n_tests: int) -> None:
    chosen, best = choice.tests, choice.selection
    verdict = "proven the best among them" if best.proven else "the best found, not proven"
    console.print(f"Chose {len(chosen):,} of {n_tests:,} tests with fitness {best.fitness:.4f}: {verdict}.")
    console.print(f"Pseudo-obligatory features: {listing(chosen.names(best.pseudo_obligatory))}")
    console.print(f"Features used: {listing(chosen.features_used())}")
    criteria = [(name.replace("_", " "), f"{value:,.6g}") for name, value in best.criteria.items()]
    print_table(["criterion", "value"], criteria)


def _print_tests(tests: "Tests", show: int, order: str) -> None:
    rows = []
    for test in tests.take(slice(show)).described():
        sums = [f"{test[kind]:,.6g}" for kind in tests.coefficients]
        rows.append([*sums, ", ".join(test["features"])])
    if rows:
        title = f"The {show} {order}; --out writes all" if show < len(tests) else None
        print_table([*tests.coefficients, "features"], rows, title)


def _write(tests: "Tests", out: Path | None) -> None:
    if out:
        tests.write(out)
        errors.print(f"Wrote {len(tests):,} tests to {out}")
