"""`paratope ui`, as a process and in a browser."""

import itertools
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import urllib.request
from types import SimpleNamespace

import psutil
import pytest

from paratope.cli.mlflow import ui as ui_command
from paratope.tracking.destination import PRIVATE_ENVIRONMENT
from paratope.tracking.store_writer import write_study
from paratope.workspace import Workspace
from tests.tracking.checks import assert_mirrored, has_ended, wait_for
from tests.tracking.studies import HOSTILE_CLASSES, MadeUpStudy

DATASET = "![x](y)<img src=x>"

# Every Python process of the command notes that it ran, and notes and refuses any attempt to reach a host.
WATCH = """
import os, sys

def watch(event, args):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print(event, args, file=open(os.environ["CONTACTS"], "a"))
        raise OSError("refused by the test")

sys.addaudithook(watch)
print("watching", file=open(os.environ["CONTACTS"], "a"))
"""
# MLflow turns its telemetry off by itself when it sees one of these.
QUIETING = {*PRIVATE_ENVIRONMENT, "DO_NOT_TRACK", "CI", "GITHUB_ACTIONS", "PYTEST_CURRENT_TEST", "MLFLOW_TRACKING_URI"}


def start(workspace, port, environment=os.environ):
    script = "from paratope.cli import main; main()"
    command = [sys.executable, "-u", "-c", script, "ui", "--workspace", workspace.root, "--port", str(port)]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


@pytest.fixture(scope="module")
def ui(tmp_path_factory, empty_database):
    folder = tmp_path_factory.mktemp("ui")
    workspace = Workspace(folder / "work?space")
    with write_study(workspace.study("shown")) as store:
        study = MadeUpStudy(store, classes=HOSTILE_CLASSES, dataset=DATASET)
        study.add(score=0.61).add(score=0.83).add(score=0.72).decide()
    workspace.study("damaged").mkdir()
    (workspace.study("damaged") / "study.db").write_bytes(b"garbled" * 1000)
    shutil.copy(empty_database, workspace.root)
    (folder / "sitecustomize.py").write_text(WATCH)
    environment = {name: value for name, value in os.environ.items() if name not in QUIETING}
    environment |= {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path]), "CONTACTS": str(folder / "contacts")}
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        start(workspace, taken.getsockname()[1], environment) as command,
    ):
        try:
            printed = "".join(itertools.takewhile(lambda line: "Ctrl-C" not in line, command.stdout))
            trials, winners = re.findall(r"http\S+", printed)
            (server,) = psutil.Process(command.pid).children(recursive=True)
            address = trials.partition("/#")[0]
            assert address != f"http://127.0.0.1:{taken.getsockname()[1]}"
            yield SimpleNamespace(
                trials=trials, winners=winners, server=server, address=address, contacts=folder / "contacts"
            )
        finally:
            command.send_signal(signal.SIGINT)
        assert command.wait() == 0
        assert has_ended(server)


def test_leaderboards_and_runs_in_a_browser(ui, page):
    requested, dialogs = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("dialog", dialogs.append)

    def expect_column(column, texts):
        cells = page.locator(f".ag-cell[col-id$='`{column}`']")
        by_row = "cells => cells.map(c => [+c.parentNode.getAttribute('row-index'), c.innerText.trim()])"
        wait_for(lambda: [text for _, text in sorted(cells.evaluate_all(by_row))] == texts)

    page.goto(ui.trials)
    expect_column("search_score", ["0.83", "0.72", "0.61"])
    assert page.locator(".ag-header-cell[col-id$='`rate`']").is_visible()
    expect_column("dataset", [DATASET] * 3)
    page.goto(ui.winners)
    expect_column("test_score", ["0.625"])
    page.get_by_role("link", name="airs on").click()
    page.get_by_text("on the test rows").wait_for()
    page.goto(f"{page.url.partition('?')[0]}/artifacts/confusion_matrix.svg")
    wait_for(lambda: page.evaluate("[...document.images].some(i => i.src.startsWith('blob') && i.naturalWidth > 300)"))
    page.get_by_text("detectors", exact=True).click()
    page.get_by_text("detectors_preview.csv").click()
    page.get_by_text("Previewing the first 2 rows").wait_for()
    assert not dialogs
    assert all(url.startswith((ui.address, "blob:", "data:")) for url in requested)
    assert not any(url.endswith(("/x", "/y")) for url in requested)


def test_loopback_only_and_no_contact(ui):
    assert b"autoOpenedOnFirstLoad" in urllib.request.urlopen(ui.address).read()  # no chat panel opens
    assert urllib.request.urlopen(f"{ui.address}/ajax-api/3.0/mlflow/ui-telemetry").status == 200
    with pytest.raises(urllib.error.HTTPError, match="403"):  # as a page elsewhere would ask, by rebinding its name
        urllib.request.urlopen(urllib.request.Request(ui.address, headers={"Host": "example.test"}))
    with pytest.raises(urllib.error.HTTPError, match="404"):
        urllib.request.urlopen(f"{ui.address}/ajax-api/3.0/mlflow/assistant/config")
    assert {connection.laddr.ip for connection in ui.server.net_connections()} == {"127.0.0.1"}
    assert ui.contacts.read_text().splitlines() == ["watching"] * 3  # the command, the mirror and the server


def test_a_killed_command_leaves_no_process(workspace, study):
    with start(workspace, 0) as command:
        children = wait_for(lambda: len(found := psutil.Process(command.pid).children()) == 2 and found)
        command.kill()
    wait_for(lambda: all(map(has_ended, children)), seconds=20)


def test_a_server_is_updated_and_linked_to(workspace, study, server, capsys):
    ui_command(study.add().name, workspace=workspace.root, tracking_uri=server.replace("//", "//me:hunter2@"))
    experiment = assert_mirrored(workspace, study, server).experiment.experiment_id
    assert f" {server}/#/experiments/{experiment}/runs?" in capsys.readouterr().out
