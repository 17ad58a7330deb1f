"""Writing one run to MLflow. Every step but its creation can be repeated."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mlflow.entities import Metric, Param, Run, RunInfo, RunTag

from paratope.tracking.connection import Connection, unless_forbidden
from paratope.tracking.contents import Contents, Tags
from paratope.tracking.model_folder import write_files
from paratope.tracking.names import ROLE, RUN_NAME

_BYTES_PER_METRIC = 500  # stands for the server's work on it


def create(mlflow: Connection, experiment: str, contents: Contents) -> Run:
    """With its tags, by which it is found again if the answer is lost."""
    tags = {key: value for key, value in contents.tags.items() if value is not None}
    return mlflow.create_run(experiment, contents.started, tags, contents.name)


def fill(mlflow: Connection, info: RunInfo, contents: Contents, model_id: str | None = None) -> None:
    """The run is ended last, so one that has ended is whole."""
    data = contents.dataset.dataset
    of_model = {"model_id": model_id, "dataset_name": data.name, "dataset_digest": data.digest} if model_id else {}
    # With a timestamp of their own, metrics that are sent twice are merged.
    metrics = [Metric(key, value, contents.ended, step, **of_model) for key, step, value in contents.metrics]
    params = [Param(key, value) for key, value in contents.params.items()]
    mlflow.log_batch(info.run_id, metrics, params, synchronous=True)
    mlflow.log_inputs(info.run_id, [contents.dataset])
    put_files(contents.files, info.artifact_uri, partial(mlflow.log_artifacts, info.run_id))
    if contents.status == "RUNNING":
        mlflow.update_run(info.run_id, contents.status)
    else:
        mlflow.set_terminated(info.run_id, contents.status, contents.ended)


def size(contents: Contents) -> int:
    return sum(map(len, contents.files.values())) + _BYTES_PER_METRIC * len(contents.metrics)


def put_files(files: dict[str, bytes], location: str, upload: Callable[[str], object]) -> None:
    """`upload` sends a folder to `location`, unless that is on this machine."""
    if place := local_folder(location):
        write_files(files, place)
        return
    for name, content in files.items():  # one by one, so that a fault repeats only one
        with tempfile.TemporaryDirectory() as folder:
            write_files({name: content}, Path(folder))
            upload(folder)


def local_folder(location: str) -> Path | None:
    parts = urlsplit(location)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" else None


def retag(mlflow: Connection, run: Run, tags: Tags) -> None:
    changes = {key: value for key, value in tags.items() if run.data.tags.get(key) != value}
    for key in [key for key, value in changes.items() if value is None]:
        mlflow.delete_tag(run.info.run_id, key)
    if added := [RunTag(key, value) for key, value in changes.items() if value is not None]:
        mlflow.log_batch(run.info.run_id, tags=added, synchronous=True)


def discard(mlflow: Connection, run: Run) -> None:
    """Where the user may not delete runs, it is taken off the leaderboards instead."""
    with unless_forbidden():
        mlflow.delete_run(run.info.run_id)
        return
    mlflow.set_terminated(run.info.run_id, "KILLED")
    retag(mlflow, run, {ROLE: "superseded", "recommended": None, RUN_NAME: f"{run.info.run_name} (superseded)"})
