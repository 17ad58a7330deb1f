"""`paratope export` and `report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from paratope.cli.common import TrackingUri, Workspace, console, errors
from paratope.pipelines.results.result import StudyResult
from paratope.workspace import DEFAULT_WORKSPACE


def export(
    name: str,
    /,
    *,
    out: Path,
    dataset: str | None = None,
    algorithm: str | None = None,
    trial: int | None = None,
    with_data: Annotated[bool, Parameter(negative="")] = False,
    optuna: bool = True,
    figures: bool = True,
    register: str | None = None,
    tracking_uri: TrackingUri = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Write a study's tables, and the best configuration and model of each data set and algorithm.

    Parameters
    ----------
    name
        The study.
    out
        The folder to write.
    dataset
        Export only this data set.
    algorithm
        Export only this algorithm, or ensemble.
    trial
        Also export this trial, such as one from the Pareto front.
    with_data
        Add a copy of the data, so that the study files run anywhere.
    optuna
        Write optuna.db, which takes some milliseconds a trial.
    figures
        Write each figure as SVG and PDF, which takes about a second a winner.
    register
        Put the recommended model in MLflow's model registry under this name.
    """
    from paratope.pipelines.results.export_folder import exported_files

    result = StudyResult(name, workspace)
    result.export(
        out, dataset=dataset, algorithm=algorithm, trial=trial, with_data=with_data, optuna=optuna, figures=figures
    )
    more = (", figures" if figures else "") + (", a copy of the data" if with_data else "")
    console.print(f"Wrote {out}, with study.yaml, summary.json, trials.parquet, tables{more}, and:")
    for best in (out / file for file in exported_files(out) if file.endswith("/best.yaml")):
        console.print(f"  {best}" + (f" and {best.parent / 'model'}" if (best.parent / "model").exists() else ""))
    if register:
        for registered in result.register(register, tracking_uri, dataset=dataset, algorithm=algorithm):
            console.print(f"Registered {registered}.")


def report(
    name: str,
    /,
    *,
    out: Path | None = None,
    sync: bool = True,
    tracking_uri: TrackingUri = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Write a study's report as one HTML page that works offline.

    Parameters
    ----------
    name
        The study.
    out
        The file to write, besides report.html in the study's folder.
    sync
        Log the report to MLflow too.
    """
    from paratope.tracking import mirror

    result = StudyResult(name, workspace)
    console.print(f"Wrote {result.report(out)}")
    if sync and not (sent := mirror.sync(result.workspace, name, tracking_uri)).complete:
        errors.print(f"It is not in MLflow yet; `paratope sync` sends it. {sent.problem or ''}")
