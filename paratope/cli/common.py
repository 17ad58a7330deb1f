"""What the commands share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from rich import box
from rich.console import Console
from rich.table import Table

from paratope.errors import InputError
from paratope.read_options import ReadOptions

Workspace = Annotated[Path, Parameter(name="--workspace", help="The folder that keeps data sets, studies and MLflow.")]
AsJson = Annotated[bool, Parameter(name="--json", negative="", help="Print JSON instead of a table.")]
Yes = Annotated[bool, Parameter(name=["--yes", "-y"], negative="", help="Do not ask first.")]
Reading = Annotated[ReadOptions, Parameter(name="*", negative_iterable="", group="Reading")]
TrackingUri = Annotated[str | None, Parameter(help="An MLflow. By default MLFLOW_TRACKING_URI, else the workspace's.")]

# Markup is off, so that users' names print as they are.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def confirm(question: str, is_confirmed: bool) -> None:
    """Go on only after a yes."""
    if is_confirmed:
        return
    try:
        answer = input(f"{question} [y/N] ")
    except (EOFError, OSError):
        answer = ""
    if answer.strip().lower() not in ("y", "yes"):
        raise InputError("Nothing was deleted. Answer yes, or give --yes.")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    table = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    # A pipe or a log has no width to fit into.
    wide = console if console.is_terminal else Console(markup=False, highlight=False, emoji=False, width=240)
    wide.print(table, soft_wrap=False)
