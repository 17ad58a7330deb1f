"""Whatever became of an earlier attempt, or of MLflow since, every trial ends up there exactly once."""

import itertools
import shutil
import sqlite3
from contextlib import closing

import pytest
from mlflow import MlflowClient
from mlflow.entities import ViewType

from paratope.tracking.connection import Connection
from paratope.tracking.destination import Destination
from paratope.tracking.mirror import unsent
from paratope.tracking.store_writer import write_study
from paratope.workspace import Workspace
from tests.tracking.checks import Seen, assert_mirrored, send
from tests.tracking.studies import MadeUpStudy


class Died(BaseException):
    pass


def test_dying_after_each_write_to_mlflow(workspace, monkeypatch):
    real, writes_left = Connection.__getattr__, [0]

    def mortal(connection, name):
        def call(*args, **options):
            result = real(connection, name)(*args, **options)
            writes_left[0] -= not name.startswith(("get_", "search_"))
            if writes_left[0] == 0:
                raise Died
            return result

        return call

    monkeypatch.setattr(Connection, "__getattr__", mortal)
    for writes in itertools.count(1):
        writes_left[0] = writes
        with write_study(workspace.study(f"s{writes}")) as store:
            study = MadeUpStudy(store)
            for score in (0.6, 0.7):  # the second replaces the parent
                study.add(score=score).decide()
                try:
                    send(workspace, study.name)
                except Died:
                    writes_left[0] = -1
                    send(workspace, study.name)
            has_died, writes_left[0] = writes_left[0] < 0, -1
            seen = assert_mirrored(workspace, study)
        assert len(seen.client.search_runs([seen.experiment.experiment_id], "", ViewType.DELETED_ONLY)) == 1
        if not has_died:
            break
    assert writes > 20


@pytest.mark.parametrize("damage", ["experiment", "parent", "child", "ledger", "garbled ledger", "artifacts"])
def test_what_is_deleted_is_rebuilt(workspace, study, damage):
    study.add(2).decide()
    send(workspace, study.name)
    seen, (ledger,) = Seen(workspace, study.name), study.store.folder.glob("mirror-*.db")
    {
        "experiment": lambda: seen.client.delete_experiment(seen.experiment.experiment_id),
        "parent": lambda: seen.client.delete_run(seen.parent.info.run_id),
        "child": lambda: seen.client.delete_run(seen.children[0].info.run_id),
        "ledger": ledger.unlink,
        "garbled ledger": lambda: ledger.write_bytes(b"garbled" * 1000),
        "artifacts": lambda: shutil.rmtree(workspace.root / "artifacts"),
    }[damage]()
    assert unsent(workspace, study.name, None) == (2 if "ledger" in damage else 0)
    send(workspace, study.name, audit=damage == "child")
    assert_mirrored(workspace, study)


def test_mlflow_rolled_back(workspace, study, tmp_path):
    send(workspace, study.add().name)
    with closing(sqlite3.connect(workspace.root / "mlflow.db")) as live, closing(sqlite3.connect(":memory:")) as backup:
        live.backup(backup)
        send(workspace, study.add().name)
        backup.backup(live)
    send(workspace, study.name)
    assert_mirrored(workspace, study)


def test_trials_lost_in_a_power_cut_and_computed_again(workspace, study):
    send(workspace, study.add(3).name)
    with closing(sqlite3.connect(study.store.folder / "study.db")) as store, store:
        store.execute("DELETE FROM trials WHERE number > 0")
        store.execute("DELETE FROM evidence WHERE number > 0")
    assert unsent(workspace, study.name, None) == 0
    assert unsent(workspace, study.add(3).name, None) == 1
    send(workspace, study.name)
    assert_mirrored(workspace, study)


@pytest.mark.parametrize("keeps_original", [True, False])
def test_copied_or_moved_workspace(workspace, study, tmp_path, keeps_original):
    send(workspace, study.add(2).name)
    other = Workspace(shutil.copytree(workspace.root, tmp_path / "other"))
    files = set(workspace.root.glob("artifacts/**/*"))
    if not keeps_original:
        shutil.rmtree(workspace.root)
    with write_study(other.study(study.name)) as store:
        copy = MadeUpStudy(store).add()
        assert unsent(other, study.name, None) == 3
        send(other, study.name)
        seen = assert_mirrored(other, copy)
    assert all(run.info.artifact_uri.startswith(other.root.as_uri()) for run in seen.children)
    assert set(workspace.root.glob("artifacts/**/*")) == (files if keeps_original else set())
    if not keeps_original:
        assert {experiment.name for experiment in seen.client.search_experiments()} == {"Default", study.name}
        assert len(list(other.root.glob("artifacts/*/*/artifacts"))) == 3


@pytest.mark.parametrize("is_deleted", [False, True])
def test_new_study_under_an_old_name(workspace, is_deleted):
    with write_study(workspace.study("again")) as store:
        send(workspace, MadeUpStudy(store).add(2).name)
    old = Seen(workspace, "again")
    if is_deleted:
        old.client.delete_experiment(old.experiment.experiment_id)
    shutil.rmtree(workspace.study("again"))
    with write_study(workspace.study("again")) as store:
        study = MadeUpStudy(store).add(score=0.99)
        send(workspace, "again")
        assert_mirrored(workspace, study)
    assert old.client.get_experiment(old.experiment.experiment_id).lifecycle_stage == (
        "deleted" if is_deleted else "active"
    )


def test_a_shared_mlflow_keeps_others_experiments(workspace, study, tmp_path):
    uri = Destination.of(workspace, None).uri
    prepared = MlflowClient(uri).create_experiment(study.name, str(tmp_path / "chosen"))
    send(workspace, study.add().name, uri)
    colleague = Workspace(tmp_path / "colleague")
    with write_study(colleague.study(study.name)) as store:
        theirs = MadeUpStudy(store).add(2)
        send(colleague, study.name, uri)
        assert_mirrored(colleague, theirs, uri, name=f"{study.name} ({store.study().uid[:8]})")
    assert assert_mirrored(workspace, study, uri).experiment.experiment_id == prepared
