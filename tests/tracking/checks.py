"""Looking at MLflow as a user would."""

import time
from contextlib import suppress
from pathlib import Path

import psutil
from mlflow import MlflowClient
from mlflow.artifacts import list_artifacts, load_text

from paratope.tracking.destination import Destination
from paratope.tracking.sender import Sender


class Seen:
    """A study's experiment."""

    def __init__(self, workspace, name, uri=None):
        self.uri = Destination.of(workspace, uri).uri
        self.client = MlflowClient(self.uri, self.uri)
        self.experiment = self.client.get_experiment_by_name(name)
        runs = self.client.search_runs([self.experiment.experiment_id])
        self.children = [run for run in runs if "paratope.trial" in run.data.tags]
        self.children.sort(
            key=lambda run: (int(run.data.tags["paratope.search"]), int(run.data.tags["paratope.trial"]))
        )
        (self.parent,) = (run for run in runs if "paratope.trial" not in run.data.tags)

    def files(self, run, folder=""):
        found = list_artifacts(f"{run.info.artifact_uri}/{folder}".rstrip("/"), tracking_uri=self.uri)
        return {Path(file.path).name for file in found}

    def text(self, run, path):
        return load_text(f"{run.info.artifact_uri}/{path}")


def send(workspace, name, uri=None, audit=False):
    """What the mirror's process does, without the seconds that it takes to start."""
    sender = Sender(workspace, name, Destination.of(workspace, uri), audit)
    sender.catch_up(is_last=True)
    sender.close()


def assert_mirrored(workspace, study, uri=None, name=None):
    """Every trial is there exactly once, whole, under one parent that shows the winner."""
    seen = Seen(workspace, name or study.name, uri)
    trials = [trial for search in study.searches for trial in study.store.trials(search.id)]
    assert [int(run.data.tags["paratope.trial"]) for run in seen.children] == [trial.number for trial in trials]
    for run, trial in zip(seen.children, trials, strict=True):
        assert run.data.tags["mlflow.parentRunId"] == seen.parent.info.run_id
        if trial.state == "complete":
            assert run.info.status == "FINISHED"
            assert run.data.metrics["accuracy"] == trial.metrics["accuracy"]
            assert len(seen.client.get_metric_history(run.info.run_id, "fold.accuracy")) == 10
            assert seen.files(run) == {"confusion_matrix.csv", "confusion_matrix.svg", "detectors", "folds.csv"}
            assert seen.files(run, "detectors") == {"detectors.parquet", "detectors_preview.csv", "model.json"}
    if winner := study.store.standing(study.searches[0]).winner:
        assert seen.parent.info.status == "FINISHED"
        assert seen.parent.data.params["rate"] == str(winner.params["rate"])
        assert seen.parent.data.metrics["search_score"] == winner.search_score
        assert "MLmodel" in seen.files(seen.parent, "model")
    return seen


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def mirrors(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            found += [child] if "paratope.tracking.mirror_process" in child.cmdline() else []
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
