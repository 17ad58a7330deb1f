"""Finding a study's experiment, or making one, whatever has become of it or of its name."""

import json
import socket
import uuid
from hashlib import sha256
from pathlib import Path

from mlflow.entities import Experiment, LifecycleStage, ViewType

from paratope.records import StudyRecord
from paratope.tracking.connection import Connection

VISIT = "paratope.visit"
_STUDY = "paratope.study"
_HOME = "paratope.home"


def open_experiment(mlflow: Connection, study: StudyRecord, folder: Path, artifacts: Path | None) -> Experiment:
    """`artifacts` is the folder for the study's files, unless a server decides that."""
    home = sha256(json.dumps([socket.gethostname(), str(folder)]).encode()).hexdigest()[:16]
    found = mlflow.search_experiments(ViewType.ALL, filter_string=f"tags.`{_STUDY}` = '{study.uid}'")
    for experiment in found:
        if experiment.lifecycle_stage == LifecycleStage.DELETED:
            mlflow.restore_experiment(experiment.experiment_id)
        if not _has_lost_its_files(experiment, artifacts):
            return experiment
        _set_aside(mlflow, experiment, "old files")
        mlflow.set_experiment_tag(experiment.experiment_id, _STUDY, "")

    name, tags = study.name, {_HOME: home, "mlflow.experimentKind": "custom_model_development", _STUDY: study.uid}
    if namesake := mlflow.get_experiment_by_name(name):
        if namesake.lifecycle_stage == LifecycleStage.DELETED:  # it keeps its name, and cannot be renamed as it is
            mlflow.restore_experiment(namesake.experiment_id)
            _set_aside(mlflow, namesake, "deleted")
            mlflow.delete_experiment(namesake.experiment_id)
        elif namesake.tags.get(_HOME) == home or (artifacts and _is_in(namesake, folder.parents[1])):
            _set_aside(mlflow, namesake, "replaced")
        elif _STUDY in namesake.tags:  # another's study, on a shared MLflow
            name = f"{name} ({study.uid[:8]})"
        else:  # made beforehand, perhaps to choose its permissions or where its files go
            for key, value in tags.items():
                mlflow.set_experiment_tag(namesake.experiment_id, key, value)
            return namesake
    if artifacts:
        artifacts.mkdir(parents=True, exist_ok=True)
    return mlflow.get_experiment(mlflow.create_experiment(name, artifacts and artifacts.as_uri(), tags))


def _is_in(experiment: Experiment, workspace: Path) -> bool:
    """Whether it is a study's whose files this workspace holds, wherever the workspace was then."""
    return (
        _STUDY in experiment.tags and (workspace / "artifacts" / experiment.artifact_location.split("/")[-1]).exists()
    )


def _has_lost_its_files(experiment: Experiment, artifacts: Path | None) -> bool:
    """MLflow keeps absolute paths for good, so a copied workspace would write into the original."""
    if artifacts is None or not experiment.artifact_location.endswith(f"/artifacts/{artifacts.name}"):
        return False
    return experiment.artifact_location != artifacts.as_uri() or not artifacts.exists()


def _set_aside(mlflow: Connection, experiment: Experiment, why: str) -> None:
    """It is not deleted: users may have added to it, and `mlflow gc` would remove files that a copy shares."""
    mlflow.rename_experiment(experiment.experiment_id, f"{experiment.name} ({why}, {uuid.uuid4().hex[:4]})")
