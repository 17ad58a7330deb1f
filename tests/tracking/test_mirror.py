"""The mirror as a real process, with a SQLite database and with a real server that misbehaves."""

import base64
import itertools
import os
import socket
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import psutil
import pytest
from mlflow.entities import ViewType

from paratope.cli.mlflow import sync as sync_command
from paratope.errors import InputError, StudyError
from paratope.tracking.destination import Destination
from paratope.tracking.mirror import Mirror, SyncReport, sync, unsent
from paratope.tracking.store_writer import write_study
from paratope.workspace import Workspace
from tests.tracking.checks import Seen, assert_mirrored, has_ended, mirrors, wait_for
from tests.tracking.studies import MadeUpStudy

PASSWORD = "s3cr/et#p@ss"


def test_two_studies_and_a_sync_at_once_in_a_new_workspace(tmp_path):
    workspace = Workspace(tmp_path / "new?")
    with write_study(workspace.study("one")) as first, write_study(workspace.study("two")) as second:
        one, two = MadeUpStudy(first).add(5), MadeUpStudy(second).add(5)
        with Mirror(workspace, "one", None) as of_one, Mirror(workspace, "two", None) as of_two:
            wait_for(lambda: unsent(workspace, "one", None) == 0)
            assert sync(workspace, one.add(10).name, None).complete
            one.add(2).decide()
            assert of_one.finish() == of_two.finish() == SyncReport(0)
        assert not mirrors()
        assert_mirrored(workspace, one)
        assert_mirrored(workspace, two)


def test_mirror_killed_and_database_deleted_midway(workspace, study, tmp_path):
    with Mirror(workspace, study.add(30).name, None) as mirror:
        wait_for(lambda: len(list(workspace.root.glob("artifacts/*/*"))) > 3)
        mirrors()[0].kill()
        wait_for(lambda: unsent(workspace, study.name, None) == 0)
        assert len(list(workspace.root.glob("artifacts/*/*/artifacts/confusion_matrix.csv"))) == 30
        (workspace.root / "mlflow.db").unlink()
        study.add().decide()
        assert mirror.finish().complete
    assert_mirrored(workspace, study)


def test_mirror_ends_with_its_driver_which_never_imports_mlflow(workspace, study):
    script = """
import sys, pathlib, paratope.tracking.model_folder as folder, paratope.tracking.mirror as m, paratope.tracking.ui
workspace = m.Workspace(pathlib.Path(sys.argv[1]))
with m.Mirror(workspace, sys.argv[2], None):
    folder.write_model({"model.json": b"{}"}, workspace.root / "model")
    print(m.unsent(workspace, sys.argv[2], None), "mlflow" in sys.modules, flush=True)
    input()
"""
    command = [sys.executable, "-c", script, workspace.root, study.name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as driver:
        assert driver.stdout.readline() == "0 False\n"
        (process,) = wait_for(lambda: mirrors(driver.pid))
        wait_for(lambda: process.nice() > os.nice(0) or os.nice(0) == 19)
        driver.kill()
    wait_for(lambda: has_ended(process), seconds=20)


def test_leaving_without_finishing_leaves_no_process(workspace, study):
    with pytest.raises(KeyboardInterrupt), Mirror(workspace, study.add().name, None):
        (process,) = wait_for(mirrors)
        raise KeyboardInterrupt
    assert has_ended(process)


def test_server_down_with_a_password(workspace, study, capfd):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(StudyError) as raised:
            sync_command(study.add(3).name, workspace=workspace.root, tracking_uri=f"http://me:{PASSWORD}@{address}")
    assert str(raised.value) == f"MLflow at http://{address} cannot be reached."
    printed = "".join(capfd.readouterr())
    assert "3 runs are not in MLflow yet" in printed and "s3cr" not in printed


def test_server_fails_drops_replies_and_recovers(workspace, study, server, proxy, capfd):
    uri, calls = proxy.uri.replace("//", f"//me:{PASSWORD}@"), Counter()
    study.add(6).decide()
    proxy.fault = lambda path: "500"
    report = sync(workspace, study.name, uri)
    assert report == SyncReport(6, f"MLflow at {proxy.uri} answers with HTTP status 500.")

    def flaky(path):
        calls[kind := "create" if path.endswith("runs/create") else "other"] += 1
        if kind == "create":
            return "drop" if calls[kind] % 2 else None
        return {0: "500", 3: "drop"}.get(calls[kind] % 7)

    proxy.fault = flaky
    with Mirror(workspace, study.name, uri) as mirror:
        (process,) = wait_for(mirrors)
        assert "s3cr" not in repr([process.cmdline(), process.environ()])
        assert mirror.finish().complete
    seen = assert_mirrored(workspace, study, server)
    runs = seen.client.search_runs([seen.experiment.experiment_id], run_view_type=ViewType.ALL)
    assert len(runs) == calls["create"] == 7
    assert proxy.authorizations == {f"Basic {base64.b64encode(f'me:{PASSWORD}'.encode()).decode()}"}
    assert "s3cr" not in repr([runs, seen.experiment, capfd.readouterr()])
    assert not any(b"s3cr" in file.read_bytes() for file in workspace.root.rglob("*") if file.is_file())


def test_slow_server_creates_a_run_after_we_gave_up_on_it(workspace, study, server, proxy, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "2")
    creations = itertools.count()
    proxy.fault = lambda path: "hold" if path.endswith("runs/create") and next(creations) == 1 else None
    with Mirror(workspace, study.add(2).name, proxy.uri) as mirror:
        wait_for(lambda: unsent(workspace, study.name, proxy.uri) == 0)
        proxy.release.set()
        proxy.landed.wait()
        assert len(Seen(workspace, study.name, server).children) == 3
        assert mirror.finish().complete
    assert_mirrored(workspace, study, server)


def test_server_that_never_answers(workspace, study, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert sync(workspace, study.add().name, uri) == SyncReport(1, f"MLflow at {uri} does not answer in time.")


def test_a_damaged_store_fails_alone_and_by_name(workspace, study, capfd):
    workspace.study("broken").mkdir()
    (workspace.study("broken") / "study.db").write_bytes(b"garbled" * 1000)
    study.add()
    with pytest.raises(StudyError, match="broken/study.db is damaged"):
        sync_command(workspace=workspace.root)
    assert f"{study.name}: MLflow is up to date." in capfd.readouterr().out


@pytest.mark.slow
def test_a_long_backlog_goes_to_a_server_in_several_processes(workspace, study, server):
    helpers = set()

    def note_helpers(_):
        with suppress(psutil.Error):
            helpers.update(helper for mirror in mirrors() for helper in mirror.children(recursive=True))

    assert sync(workspace, study.add(150).name, server, note_helpers).complete
    assert_mirrored(workspace, study, server)
    assert helpers or os.cpu_count() == 1
    wait_for(lambda: all(map(has_ended, helpers)), seconds=20)


def test_sync_of_an_unknown_study(workspace, study):
    with pytest.raises(InputError, match="has no study 'nope'"):
        sync_command("nope", workspace=workspace.root)


@pytest.mark.parametrize(
    ("uri", "label"),
    [
        ("https://me:hunter2@example.test/mlflow/", "https://example.test/mlflow"),
        ("https://hunter2@example.test", "https://example.test"),
        ("postgresql+psycopg://me:a/b?hunter2@c@example.test:5432/runs", "postgresql+psycopg://example.test:5432/runs"),
        ("postgresql://example.test/runs?user=me&password=hunter2", "postgresql://example.test/runs"),
        ("postgresql://example.test/runs?user=me@home&password=hunter2", "postgresql://example.test/runs"),
        ("postgresql://example.test:5432/runs?user=me@home&password=hunter2", "postgresql://example.test:5432/runs"),
        ("me:hunter2@example.test", "example.test"),
    ],
)
def test_passwords_are_kept_out_of_labels_and_messages(tmp_path, uri, label):
    destination = Destination.of(Workspace(tmp_path), uri)
    assert destination.label == label
    assert "hunter2" not in destination.redact(f"{uri} {destination.uri}") + repr(destination)


def test_the_variable_comes_before_the_workspace(tmp_path, monkeypatch):
    assert Destination.of(Workspace(tmp_path), None).database == tmp_path / "mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://127.0.0.1:1")
    assert Destination.of(Workspace(tmp_path), None).label == "http://127.0.0.1:1"
