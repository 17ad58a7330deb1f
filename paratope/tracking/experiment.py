"""A study's experiment: found or made whatever has become of it or of its name, and renamed or deleted with it."""

import json
import shutil
import socket
import uuid
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from mlflow.entities import Experiment, LifecycleStage, ViewType

from paratope.records import StudyRecord
from paratope.tracking.board import board_tags
from paratope.tracking.connection import Connection, unless_forbidden
from paratope.tracking.destination import Destination
from paratope.tracking.names import ROLE, SEARCH
from paratope.tracking.runs import local_folder
from paratope.workspace import Workspace

_STUDY = "paratope.study"
_NAME = "paratope.name"
_HOME = "paratope.home"
_OWN_FILES = ("confusion_matrix.*", "folds.csv", "pareto_front.csv", "report.html")
_OWN_FOLDERS = ("curves", "detectors", "model")


def open_experiment(
    mlflow: Connection, workspace: Workspace, study: StudyRecord, destination: Destination
) -> Experiment:
    """With its name and its leaderboards up to date."""
    artifacts = destination.artifacts(workspace, study.uid)
    experiment = _find(mlflow, study, artifacts) or _adopt(mlflow, study)
    if artifacts:
        artifacts.mkdir(parents=True, exist_ok=True)

    tags = {_STUDY: study.uid, _NAME: study.name, _HOME: _home(workspace, study)} | board_tags(study)
    tags["mlflow.experimentKind"] = "custom_model_development"
    if experiment is None:
        name = _claim_name(mlflow, workspace, study)
        return mlflow.get_experiment(mlflow.create_experiment(name, artifacts and artifacts.as_uri(), tags))
    if study.name not in (experiment.name, experiment.tags.get(_NAME)):  # the study was renamed
        mlflow.rename_experiment(experiment.experiment_id, _claim_name(mlflow, workspace, study))
    for key, value in tags.items() - experiment.tags.items():
        mlflow.set_experiment_tag(experiment.experiment_id, key, value)
    return experiment


def rename_experiment(mlflow: Connection, workspace: Workspace, study: StudyRecord, destination: Destination) -> None:
    if _experiments_of(mlflow, study, ViewType.ACTIVE_ONLY):
        open_experiment(mlflow, workspace, study, destination)


def delete_experiment(mlflow: Connection, workspace: Workspace, study: StudyRecord, destination: Destination) -> None:
    for experiment in _experiments_of(mlflow, study, ViewType.ACTIVE_ONLY):
        _delete(mlflow, experiment, destination.artifacts(workspace, study.uid))


def _experiments_of(mlflow: Connection, study: StudyRecord, view: int) -> list[Experiment]:
    return list(mlflow.search_experiments(view, filter_string=f"tags.`{_STUDY}` = '{study.uid}'"))


def _find(mlflow: Connection, study: StudyRecord, artifacts: Path | None) -> Experiment | None:
    """MLflow keeps absolute paths for good, so a workspace that was moved or copied needs a new experiment."""
    usable = None
    for experiment in _experiments_of(mlflow, study, ViewType.ALL):
        folder = local_folder(experiment.artifact_location)
        is_ours = artifacts and folder and folder.name == artifacts.name  # else someone chose where its files go
        if not (folder and is_ours) or (folder == artifacts and folder.exists()):
            with unless_forbidden():
                if not _is_active(experiment):
                    mlflow.restore_experiment(experiment.experiment_id)
                usable = experiment
        elif _is_active(experiment) and not folder.exists():
            _set_aside(mlflow, experiment, "moved")
            mlflow.set_experiment_tag(experiment.experiment_id, _STUDY, "")
            _delete(mlflow, experiment, artifacts)
        elif _is_active(experiment) and experiment.name == study.name:
            _set_aside(mlflow, experiment, "original")  # if it were deleted, `mlflow gc` would remove live files
    return usable


def _adopt(mlflow: Connection, study: StudyRecord) -> Experiment | None:
    """One that was made beforehand, perhaps to choose its permissions or where its files go."""
    with unless_forbidden():
        namesake = mlflow.get_experiment_by_name(study.name)
        if namesake and _is_active(namesake) and _STUDY not in namesake.tags:
            mlflow.set_experiment_tag(namesake.experiment_id, _STUDY, study.uid)
            return namesake
    return None


def _claim_name(mlflow: Connection, workspace: Workspace, study: StudyRecord) -> str:
    """The study's own name, unless it is another's on a shared MLflow."""
    with unless_forbidden():
        namesake = mlflow.get_experiment_by_name(study.name)
        if namesake is None:
            return study.name
        if not _is_active(namesake):  # it keeps its name, and cannot be renamed as it is
            mlflow.restore_experiment(namesake.experiment_id)
            _set_aside(mlflow, namesake, "deleted")
            mlflow.delete_experiment(namesake.experiment_id)
            return study.name
        uid = namesake.tags.get(_STUDY)
        has_files_here = uid and (workspace.root / "artifacts" / uid).exists()
        if has_files_here or namesake.tags.get(_HOME) == _home(workspace, study):
            _set_aside(mlflow, namesake, "replaced")
            return study.name
    return f"{study.name} ({study.uid[:8]})"


def _home(workspace: Workspace, study: StudyRecord) -> str:
    """Stands for the study's folder, without giving its path away."""
    place = json.dumps([socket.gethostname(), str(workspace.study(study.name))])
    return sha256(place.encode()).hexdigest()[:16]


def _is_active(experiment: Experiment) -> bool:
    return bool(experiment.lifecycle_stage == LifecycleStage.ACTIVE)


def _set_aside(mlflow: Connection, experiment: Experiment, why: str) -> None:
    mlflow.rename_experiment(experiment.experiment_id, f"{experiment.name} ({why}, {uuid.uuid4().hex[:4]})")


def _delete(mlflow: Connection, experiment: Experiment, artifacts: Path | None) -> None:
    if artifacts:
        _remove_files(mlflow, experiment.experiment_id, artifacts)
    mlflow.delete_experiment(experiment.experiment_id)


def _remove_files(mlflow: Connection, experiment: str, artifacts: Path) -> None:
    """Only those that the mirror wrote, and that no registered model needs."""
    registered = " ".join(version.source for version in mlflow.search_model_versions())
    for run in mlflow.runs(experiment, f"tags.`{ROLE}` LIKE '%'"):
        if run.info.run_id not in registered:
            folder = artifacts / run.info.run_id / "artifacts"
            for pattern in _OWN_FILES:
                for file in folder.glob(pattern):
                    file.unlink()
            for name in _OWN_FOLDERS:
                shutil.rmtree(folder / name, ignore_errors=True)
    for model in mlflow.search_logged_models([experiment]):
        if SEARCH in model.tags and model.model_id not in registered:
            shutil.rmtree(artifacts / "models" / model.model_id, ignore_errors=True)
    for folder in sorted(artifacts.glob("**/"), reverse=True):
        with suppress(OSError):  # it is not empty
            folder.rmdir()
