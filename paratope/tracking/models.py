"""Winners in MLflow's Models tab, and in its model registry."""

import re
from functools import partial
from hashlib import sha256

from mlflow import MlflowException
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus, RunInfo

from paratope.tracking.connection import Connection
from paratope.tracking.contents import Contents
from paratope.tracking.names import SEARCH
from paratope.tracking.parents import MODEL_FOLDER
from paratope.tracking.runs import put_files

_FILES = "paratope.files"
_SUPERSEDED = "superseded"


def log_winner(mlflow: Connection, parent: RunInfo, contents: Contents) -> str | None:
    """The id of the run's model, if it has one. Earlier winners stay, marked: someone may have registered them."""
    files = {
        name.removeprefix(MODEL_FOLDER): content
        for name, content in contents.files.items()
        if name.startswith(MODEL_FOLDER)
    }
    checksum = sha256(b"".join(content for name, content in files.items() if name.startswith("data/"))).hexdigest()[:16]
    tags = {key: contents.tags[key] or "" for key in (SEARCH, "dataset", "algorithm", "caveat")}
    tags |= {_FILES: checksum, "recommended": contents.tags["recommended"] or "false", _SUPERSEDED: "false"}

    model = None
    for found in _models_of(mlflow, parent.experiment_id, tags[SEARCH]):
        if model is None and (found.source_run_id, found.tags[_FILES]) == (parent.run_id, checksum):
            model = found
        elif found.tags[_SUPERSEDED] == "false":
            mlflow.set_logged_model_tags(found.model_id, {"recommended": "false", _SUPERSEDED: "true"})
    if not files:
        return None
    if model is None:
        name = re.sub(r"[^\w -]", "_", contents.name)
        model = mlflow.create_logged_model(parent.experiment_id, name, parent.run_id, tags, contents.params, "paratope")
    elif not tags.items() <= model.tags.items():
        mlflow.set_logged_model_tags(model.model_id, tags)
    if model.status != LoggedModelStatus.READY:
        _complete(mlflow, model, files)
    return str(model.model_id)


def register(mlflow: Connection, experiment: str, search: int, name: str, description: str) -> str:
    """Returns the URI of the new version."""
    (model,) = (found for found in _models_of(mlflow, experiment, str(search)) if found.tags[_SUPERSEDED] == "false")
    try:
        mlflow.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    version = mlflow.create_model_version(
        name, model.model_uri, model.source_run_id, description=description, model_id=model.model_id
    )
    return f"models:/{name}/{version.version}"


def _models_of(mlflow: Connection, experiment: str, search: str) -> list[LoggedModel]:
    """The latest first."""
    return list(mlflow.search_logged_models([experiment], f"tags.`{SEARCH}` = '{search}'"))


def _complete(mlflow: Connection, model: LoggedModel, files: dict[str, bytes]) -> None:
    put_files(files, model.artifact_location, partial(mlflow.log_model_artifacts, model.model_id))
    outputs = mlflow.get_run(model.source_run_id).outputs.model_outputs
    if model.model_id not in [output.model_id for output in outputs]:
        mlflow.log_outputs(model.source_run_id, [LoggedModelOutput(model.model_id, step=0)])
    mlflow.finalize_logged_model(model.model_id, "READY")
