"""What a search's parent run holds: its data set, and its winner with the test score and the model."""

import json
import time
from pathlib import Path

from mlflow import MlflowException
from mlflow.entities import Dataset, DatasetInput, InputTag, LoggedModel, Run

from paratope.records import SearchRecord, Standing, StudyRecord, Trial
from paratope.tracking.connection import Connection
from paratope.tracking.contents import (
    DESCRIPTION,
    Contents,
    as_code,
    as_csv,
    as_text,
    files_of,
    milliseconds,
    params_of,
    points,
)
from paratope.tracking.ledger import REPORT_FILE
from paratope.tracking.model_folder import model_folder_files
from paratope.tracking.pareto import pareto_front
from paratope.tracking.store import StudyStore
from paratope.workspace import Workspace


def of_search(store: StudyStore, study: StudyRecord, standing: Standing) -> tuple[Contents, list[Trial]]:
    """The run, and the Pareto front if there are several objectives."""
    has_failed = standing.best is None and standing.finished >= standing.search.planned
    last = store.trial(standing.search.id, store.next_number(standing.search.id) - 1)
    run = Contents(
        ended=milliseconds(last.finished if last else time.time()),
        status="FINISHED" if standing.winner else "FAILED" if has_failed else "RUNNING",
        tags={DESCRIPTION: as_text(summary(study, standing))},
    )
    run.tags |= {f"version.{name}": version for name, version in study.versions.items()}
    if (report := store.folder / REPORT_FILE).exists():
        run.files[REPORT_FILE] = report.read_bytes()
    if (winner := standing.winner) is None:
        return run, []

    run.params = params_of(winner.params)
    run.tags["paratope.best_trial"] = str(winner.trial)
    scores = {"search_score": winner.search_score}
    if winner.test_score is not None:
        scores["test_score"] = winner.test_score
    if winner.test_interval:
        scores["test_score_low"], scores["test_score_high"] = winner.test_interval
    run.metrics = points(scores, "") + points(winner.test_metrics, "test.")
    run.files |= files_of(store.winner_evidence(winner), "Test rows")
    if model := store.model_files(winner):
        run.files |= {f"model/{name}": content for name, content in model_folder_files(model).items()}
    front = pareto_front(store.trials(standing.search.id)) if len(study.objectives) > 1 else []
    if front:
        run.tags["paratope.pareto_front"] = as_text([trial.number for trial in front])
        run.files["pareto_front.csv"] = _front_table(study, front)
    return run, front


def can_hold(run: Run, standing: Standing) -> bool:
    """Whether the run has no parameter but the winner's."""
    return standing.winner is None or run.data.params.items() <= params_of(standing.winner.params).items()


def summary(study: StudyRecord, standing: Standing) -> str:
    """In Markdown."""
    search, winner, data = standing.search, standing.winner, study.datasets[standing.search.dataset]
    size = f"{data.rows:,} rows, {len(data.features):,} features"
    subject = f"{as_code(search.algorithm)} on {as_code(search.dataset)} ({size})"
    if winner is None:
        if standing.best is None and standing.finished >= search.planned:
            return f"{subject}: no trial is complete. Each trial's run gives its reason."
        return f"{subject}: the search has not ended. Any scores here are from before it was extended."
    score = as_code(study.score_name)
    lines = [f"{subject}. The winner is trial {winner.trial}, of {winner.trials_seen:,}.", ""]
    if winner.test_score is None:
        lines.append("- **No test score**: no rows were kept from the search.")
    else:
        interval = " (95% interval {:.4g} to {:.4g})".format(*winner.test_interval) if winner.test_interval else ""
        lines.append(f"- **Test score: {winner.test_score:.4g}**{interval}, {score} on rows that the search never saw.")
    lines.append(f"- Search score: {winner.search_score:.4g}. The winner was chosen by it, so it is optimistic.")
    if others := [f"{count:,} {state}" for state, count in standing.counts.items() if state != "complete"]:
        lines.append(f"- Trials not complete: {', '.join(others)}.")
    return "\n".join(lines)


def dataset_input(folder: Path, study: StudyRecord, search: SearchRecord) -> DatasetInput:
    data = study.datasets[search.dataset]
    source = {"uri": str(Workspace(folder.parents[1]).datasets / data.file)}
    profile = {"num_rows": data.rows, "num_features": len(data.features), "target": data.target}
    dataset = Dataset(search.dataset, data.fingerprint[:32], "local", json.dumps(source), profile=json.dumps(profile))
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "study")])


def add_version(mlflow: Connection, name: str, model: LoggedModel, description: str) -> str:
    try:
        mlflow.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    version = mlflow.create_model_version(
        name, model.model_uri, model.source_run_id, description=description, model_id=model.model_id
    )
    return str(version.version)


def _front_table(study: StudyRecord, front: list[Trial]) -> bytes:
    names = list(dict.fromkeys(name for trial in front for name in trial.params))
    header = ["trial", *(f"search {name}" for name in study.objectives), *names]
    rows = [
        [
            t.number,
            *(t.metrics[name] for name in study.objectives),
            *(as_text(t.params.get(name, "")) for name in names),
        ]
        for t in front
    ]
    return as_csv([header, *rows])
