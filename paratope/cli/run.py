"""`paratope run`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from paratope.cli.common import Reading, TrackingUri, Workspace, console, errors
from paratope.cli.status import print_leaderboard
from paratope.errors import InputError
from paratope.read_options import DEFAULT_OPTIONS, ReadOptions
from paratope.workspace import DEFAULT_WORKSPACE

Several = Annotated[tuple[str, ...], Parameter(negative="")]


def run(
    study: str,
    /,
    *,
    algorithm: Several = (),
    trials: int | None = None,
    name: str | None = None,
    normal: str | None = None,
    overrides: Annotated[Several, Parameter(name="--set")] = (),
    address: str | None = None,
    cpus: int | None = None,
    tracking_uri: TrackingUri = None,
    sync: bool = True,
    workspace: Workspace = DEFAULT_WORKSPACE,
    options: Reading = DEFAULT_OPTIONS,
) -> None:
    """Run a study. Run it again to resume it, or with more trials to extend it.

    Parameters
    ----------
    study
        A study file (.yaml), or a data set to study with defaults: a file, or a stored or built-in name.
    algorithm
        For a data set, what to search (genetic_airs by default). Can be repeated.
    trials
        Trials for each data set and algorithm.
    name
        The study's name.
    normal
        For a data set, the normal class of a novelty study.
    overrides
        Change a key of the study, as in search.trials=500. Can be repeated.
    address
        A Ray cluster's HOST:PORT. By default RAY_ADDRESS, else a private Ray on this machine.
    cpus
        Use at most this many CPUs.
    sync
        Mirror the trials to MLflow now; otherwise `paratope sync` does it later.
    """
    import paratope

    given = {key: value for key, value in vars(options).items() if value != getattr(ReadOptions, key)}
    given |= {"normal": normal} if normal else {}
    written: Any = study
    if Path(study).suffix.lower() not in (".yaml", ".yml"):
        from paratope.datasets import default_name

        algorithms = [one.strip() for names in algorithm or ["genetic_airs"] for one in names.split(",")]
        written = {"name": default_name(study), "datasets": [{"source": study} | given], "algorithms": algorithms}
    elif flags := [*given, *(["algorithm"] if algorithm else [])]:
        raise InputError(f"--{flags[0].replace('_', '-')} goes with a data set; for a study file, set it in the file.")
    overrides += (f"search.trials={trials}",) if trials is not None else ()
    overrides += ("name='{}'".format(name.replace("'", "''")),) if name else ()
    try:
        result = paratope.run(
            written,
            workspace=workspace,
            overrides=overrides,
            address=address,
            cpus=cpus,
            tracking_uri=tracking_uri,
            sync=sync,
        )
    except KeyboardInterrupt:
        errors.print("Stopped. Every finished trial is stored; run the same command again to resume.")
        sys.exit(1)
    print_leaderboard(result.name, summary := result.summary)
    place = (
        ""
        if result.workspace.root == DEFAULT_WORKSPACE.absolute()
        else f" --workspace {shlex.quote(str(result.workspace.root))}"
    )
    study_name, out = shlex.quote(result.name), f"{result.name}-best"
    console.print("Next:", style="bold")
    console.print(f"  paratope ui {study_name}{place}{' --tracking-uri URI' if tracking_uri else ''}")
    console.print(f"  paratope report {study_name}{place}")
    console.print(f"  paratope export {study_name} --out {shlex.quote(out)}{place}")
    if summary[0]["metric"] != "fitness":
        model = shlex.quote(f"{out}/{summary[0]['dataset']}/{summary[0]['algorithm']}/model")
        console.print(f"  paratope predict {model} NEW.csv --out predictions.csv")
