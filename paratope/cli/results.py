"""`paratope export` and `report`."""

from pathlib import Path

from paratope.cli.common import TrackingUri, Workspace, console, errors
from paratope.pipelines.results.result import StudyResult
from paratope.workspace import DEFAULT_WORKSPACE


def export(
    name: str,
    /,
    *,
    out: Path,
    trial: int | None = None,
    optuna: bool = True,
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
    trial
        Also export this trial, such as one from the Pareto front.
    optuna
        Write optuna.db, which takes some milliseconds a trial.
    register
        Put the winner in MLflow's model registry under this name.
    """
    result = StudyResult(name, workspace)
    result.export(out, trial=trial, optuna=optuna)
    console.print(f"Wrote {out}, with summary.json, trials.parquet, results.csv/.md/.tex, a copy of the data, and:")
    for best in sorted(out.glob("*/*/**/best.yaml")):
        console.print(f"  {best}" + (f" and {best.parent / 'model'}" if (best.parent / "model").exists() else ""))
    if register:
        for registered in result.register(register, tracking_uri):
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
