"""`paratope run`."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from paratope import workspace as places
from paratope.cli.common import Reading, TrackingUri, Workspace, console, errors
from paratope.cli.imports import quick_imports
from paratope.cli.leaderboard import print_leaderboard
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
    timeout: float | None = None,
    objective: Several = (),
    group: str | None = None,
    test: str | None = None,
    positive: str | None = None,
    weight: str | None = None,
    normal: str | None = None,
    name: str | None = None,
    start_from: str | None = None,
    overrides: Annotated[Several, Parameter(name="--set")] = (),
    address: str | None = None,
    cpus: int | None = None,
    tracking_uri: TrackingUri = None,
    sync: bool = True,
    backup: str | None = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
    options: Reading = DEFAULT_OPTIONS,
) -> None:
    """Run a study. Run it again to resume it, or with more trials to extend it.

    Parameters
    ----------
    study
        A study file (.yaml), a stored study, or a data set to study with defaults: a file or a name.
    algorithm
        For a data set, what to search (genetic_airs by default). Can be repeated.
    trials
        Trials for each data set and algorithm.
    timeout
        Seconds for this run. Without --algorithm and --trials, they go where they gain most, baselines included.
    objective
        What to optimise, such as roc_auc. Can be repeated.
    group
        The column of subjects that no split may divide: auto (the default), none, or its name.
    test
        For a data set, a file of test rows.
    positive
        For a data set, the class of the cases. By default, the rarer.
    weight
        For a data set, the column of row weights.
    name
        The study's name.
    start_from
        A stored study whose best points are tried first.
    normal
        For a data set, the normal class of a novelty study.
    overrides
        Change a key of the study, as in search.trials=500. Can be repeated.
    address
        A Ray cluster's HOST:PORT. By default RAY_ADDRESS, else this machine.
    cpus
        Use at most this many CPUs.
    sync
        Mirror the trials to MLflow now; otherwise `paratope sync` does it later.
    backup
        Keep a copy of the workspace in this folder or at s3://BUCKET/PATH, at most a minute old.
    """
    with quick_imports():
        from paratope.pipelines import launch

    data = {key: value for key, value in vars(options).items() if value != getattr(ReadOptions, key)}
    roles = {"normal": normal, "positive": positive, "weight": weight, "test": test}
    data |= {key: value for key, value in roles.items() if value is not None}
    keys = {
        "name": name,
        "start_from": start_from,
        "search.trials": trials,
        "search.timeout": timeout,
        "search.objectives": list(objective) or None,
        "validation.group": group,
    }
    overrides += tuple(
        f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in keys.items() if value is not None
    )
    is_stored = study in places.Workspace(workspace).study_names() and not (data or algorithm or name)
    try:
        result = launch.run(
            study if is_stored and not Path(study).is_file() else _written(study, data, algorithm),
            workspace=workspace,
            overrides=overrides,
            address=address,
            cpus=cpus,
            tracking_uri=tracking_uri,
            sync=sync,
            backup=backup,
        )
    except KeyboardInterrupt:
        errors.print("Stopped. Every finished trial is stored; run the same command again to resume.")
        sys.exit(1)
    summary = result.summary
    print_leaderboard(result.name, summary)
    _print_next(result.name, summary, result.workspace.root, tracking_uri)


def _written(study: str, data: dict[str, Any], algorithms: tuple[str, ...]) -> Any:
    """The study file, or a study of the data set with defaults."""
    if Path(study).suffix.lower() in (".yaml", ".yml"):
        for flag in [*data, *(["algorithm"] if algorithms else [])]:
            raise InputError(f"--{flag.replace('_', '-')} goes with a data set; for a study file, set it in the file.")
        return study
    from paratope.datasets import default_name

    written = {"name": default_name(study), "datasets": [{"source": study} | data]}
    names = [name.strip() for listed in algorithms for name in listed.split(",")]
    return written | ({"algorithms": names} if names else {})


def _print_next(name: str, summary: list[dict[str, Any]], workspace: Path, tracking_uri: str | None) -> None:
    place = "" if workspace == DEFAULT_WORKSPACE.absolute() else f" --workspace {shlex.quote(str(workspace))}"
    study, out = shlex.quote(name), f"{name}-best"
    console.print("Next:", style="bold")
    console.print(f"  paratope ui {study}{place}{' --tracking-uri URI' if tracking_uri else ''}")
    console.print(f"  paratope report {study}{place}")
    console.print(f"  paratope export {study} --out {shlex.quote(out)}{place}")
    best = next((row for row in summary if row["recommended"] and row["metric"] != "fitness"), None)
    if best:
        model = shlex.quote(f"{out}/{best['dataset']}/{best['algorithm']}/model")
        console.print(f"  paratope predict {model} NEW.csv --out predictions.csv")
