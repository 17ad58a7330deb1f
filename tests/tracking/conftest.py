import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request

import pytest

from paratope.tracking.destination import PRIVATE_ENVIRONMENT
from paratope.tracking.store_writer import write_study
from paratope.workspace import Workspace
from tests.tracking.proxy import Proxy
from tests.tracking.studies import MadeUpStudy

os.environ.update(PRIVATE_ENVIRONMENT)  # the tests import MLflow themselves


@pytest.fixture(autouse=True)
def no_tracking_uri(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Copying it saves each test the seconds that MLflow takes to create one."""
    from paratope.tracking.connection import Connection
    from paratope.tracking.destination import Destination

    file = tmp_path_factory.mktemp("empty") / "mlflow.db"
    Connection(Destination.sqlite(file)).close()
    return file


@pytest.fixture
def workspace(tmp_path, empty_database):
    root = tmp_path / "a work?space 100% #1"
    root.mkdir()
    shutil.copy(empty_database, root)
    return Workspace(root)


@pytest.fixture
def study(workspace, request):
    """Named after the test, as several share one server."""
    with write_study(workspace.study(request.node.originalname[:90])) as store:
        yield MadeUpStudy(store)


@pytest.fixture(scope="session")
def server(tmp_path_factory, empty_database):
    folder = tmp_path_factory.mktemp("server")
    shutil.copy(empty_database, folder)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = f"-m mlflow server --backend-store-uri sqlite:///mlflow.db --host 127.0.0.1 --port {port} --workers 1"
    process = subprocess.Popen(
        [sys.executable, *command.split()],
        cwd=folder,
        env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    )
    try:
        while True:
            assert process.poll() is None
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
                break
            except OSError:
                time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def proxy(server):
    with Proxy(server) as proxy:
        yield proxy
