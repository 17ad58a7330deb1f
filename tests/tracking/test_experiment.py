"""An experiment's life: left by version 0.1, renamed and deleted with its study, and on a server that is not ours."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from mlflow import MlflowClient

from paratope.tracking import experiment
from paratope.tracking.connection import Connection
from paratope.tracking.destination import Destination
from paratope.tracking.ledger import ledger_path
from paratope.tracking.mirror import Mirror, delete_experiment, rename_experiment
from paratope.tracking.sender import Sender
from paratope.workspace import Workspace
from tests.tracking.checks import Seen, assert_mirrored, send

RELEASED_LEDGER = """
CREATE TABLE visits (token TEXT, experiment TEXT, doubt_since INTEGER);
CREATE TABLE sent (search INTEGER, number INTEGER, run TEXT, PRIMARY KEY (search, number)) WITHOUT ROWID;
CREATE TABLE parents (search INTEGER PRIMARY KEY, stamp TEXT);
"""


@pytest.mark.parametrize("has_ledger", [True, False])
def test_what_the_released_version_sent_is_not_sent_again(workspace, study, has_ledger):
    destination, uid = Destination.of(workspace, None), study.add(2).store.study().uid
    client = MlflowClient(destination.uri)
    (artifacts := workspace.root / "artifacts" / uid).mkdir(parents=True)
    old = client.create_experiment(study.name, artifacts.as_uri(), {"paratope.study": uid, "paratope.visit": "token"})
    parent = client.create_run(old, 0, {"paratope.role": "search", "paratope.search": "0"}).info.run_id
    tags = {"paratope.role": "trial", "paratope.search": "0", "paratope.trial": "0", "mlflow.parentRunId": parent}
    child = client.create_run(old, 0, tags).info.run_id
    client.set_terminated(child)
    if has_ledger:
        with closing(sqlite3.connect(ledger_path(study.store.folder, destination))) as ledger, ledger:
            ledger.executescript(RELEASED_LEDGER)
            ledger.execute("INSERT INTO visits VALUES ('token', ?, NULL)", (old,))
            ledger.execute("INSERT INTO sent VALUES (0, 0, ?)", (child,))

    send(workspace, study.name)
    seen = Seen(workspace, study.name)
    first, second = seen.children
    assert (seen.parent.info.run_id, first.info.run_id, second.info.run_name) == (parent, child, "airs #1")
    assert [given.dataset.name for given in first.inputs.dataset_inputs] == ["wine"]


def test_renaming_and_deleting_spare_what_is_registered_or_the_users_own(workspace, study, monkeypatch):
    destination = Destination.of(workspace, None)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", destination.uri)  # where the registry looks for models
    study.add().decide()
    sender = Sender(workspace, study.name, destination, audit=False)
    sender.catch_up(is_last=True)
    sender.register(0, "best")
    before = Seen(workspace, study.name)
    before.client.log_text(before.children[0].info.run_id, "mine", "notes.txt")

    renamed = replace(study.store.study(), name="renamed")
    experiment.rename_experiment(Connection(destination), workspace, renamed, destination)
    assert Seen(workspace, "renamed").experiment.experiment_id == before.experiment.experiment_id

    assert delete_experiment(workspace, study.name, None) is None
    assert [found.name for found in before.client.search_experiments()] == ["Default"]
    left = [file for file in workspace.root.glob("artifacts/**/*") if file.is_file()]
    assert [file.name for file in left if "models" not in file.parts] == ["notes.txt"]
    assert "MLmodel" in [file.name for file in left]


def test_a_damaged_study_can_still_be_deleted(workspace):
    workspace.study("broken").mkdir(parents=True)
    (workspace.study("broken") / "study.db").write_bytes(b"garbled" * 1000)
    assert "damaged" in delete_experiment(workspace, "broken", None)


def test_a_workspace_without_mlflow_gets_none_by_renaming(tmp_path):
    assert rename_experiment(Workspace(tmp_path), "any", None) is None
    assert not list(tmp_path.iterdir())


def test_a_user_who_may_neither_read_the_name_nor_delete(workspace, study, server, proxy):
    proxy.fault = lambda path: "403" if "get-by-name" in path or path.endswith("runs/delete") else None
    for score in (0.6, 0.7):
        study.add(score=score).decide(recommended=True)
        send(workspace, study.name, proxy.uri)
    client = MlflowClient(server)
    found = client.get_experiment_by_name(f"{study.name} ({study.store.study().uid[:8]})").experiment_id
    (winner,) = client.search_runs([found], "tags.recommended = 'true'")
    assert (winner.data.tags["paratope.role"], winner.data.metrics["search_score"]) == ("search", 0.7)
    assert len(client.search_runs([found], f"tags.`mlflow.parentRunId` = '{winner.info.run_id}'")) == 2
    assert len(client.search_runs([found], "tags.`paratope.role` = 'superseded'")) == 1


def test_a_large_file_gets_more_time_and_training_rows_are_announced(workspace, study, server, proxy, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    study.add().decide({"description": {"training_rows_kept": "41 of its 150 training rows"}})
    (study.store.folder / "report.html").write_bytes(b" " * 500_000)
    proxy.fault = lambda path: "slow" if path.endswith("report.html") else None
    send(workspace, study.name, proxy.uri)
    assert_mirrored(workspace, study, server)

    with Mirror(workspace, study.add().name, proxy.uri) as late:
        study.decide({"description": {"training_rows_kept": "41 of its 150 training rows"}})
        report = late.finish(deadline=0.001)
    assert (report.unsent, report.problem) == (1, "The study's time was up.")
    assert report.notes == (f"The model airs on wine holds 41 of its 150 training rows, and was sent to {proxy.uri}.",)
