"""Several nodes on loopback, the launcher's file, and what the embedded Ray may touch."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest
from ruamel.yaml import YAML

import paratope
from paratope.errors import InputError, StudyError
from paratope.pipelines.execution import pool
from paratope.pipelines.execution.embedded import EmbeddedRay
from paratope.pipelines.execution.ray_hooks import environment, kept_private, private_environment
from paratope.pipelines.execution.user_code import read_modules
from paratope.pipelines.model.recipe import Recipe
from tests.pipelines.support import MOODY, ROOT, finish, outcome, saved, start, stored_trials, study, wait_for

OWN_MODULE = """
import os, sys, time
from sklearn.neighbors import KNeighborsClassifier
import xxlimited
from own_settings import DELAY

class Own(KNeighborsClassifier):
    def fit(self, X, y):
        import ray
        assert "paratope-code" in xxlimited.__file__
        open(os.path.join({visits!r}, f"{{ray.get_runtime_context().get_node_id()}}.{{os.getpid()}}"), "w").close()
        time.sleep(DELAY)
        return super().fit(X, y)
"""


@pytest.fixture(scope="module")
def cluster():
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        kept_private(private_environment() | {"RAY_TMPDIR": folder, "TMPDIR": folder}),
    ):
        from ray.cluster_utils import Cluster

        quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
        head = {"num_cpus": 0, "no_monitor": True, "include_log_monitor": False, "_system_config": quick_to_notice}
        cluster = Cluster(initialize_head=True, head_node_args=head)
        yield cluster
        cluster.shutdown()


@contextmanager
def node(cluster, variables=None, **resources):
    with environment(variables or {}):
        added = cluster.add_node(**resources)
    try:
        yield added
    finally:
        cluster.remove_node(added, allow_graceful=False)


@pytest.mark.skipif(not importlib.util.find_spec("xxlimited"), reason="needs Python's sample of a compiled module")
@pytest.mark.slow
def test_nodes_with_gpus_are_awaited_and_lost_and_users_modules_reach_them(cluster, tmp_path, run, request):
    (visits := tmp_path / "visits").mkdir()
    (tmp_path / "own_classifier.py").write_text(OWN_MODULE.format(visits=str(visits)))
    (tmp_path / "own_settings.py").write_text("DELAY = 0.1")
    (tmp_path / ".gitignore").write_text("*.so")
    shutil.copy(importlib.util.find_spec("xxlimited").origin, tmp_path)
    space = {"class": "own_classifier.Own", "n_neighbors": {"low": 1, "high": 60}}
    written = study(algorithms={"own": space}, search={"trials": 12, "sampler": "qmc"})
    path = saved(tmp_path, written | {"cluster": {"gpus": 1}})
    with node(cluster, num_cpus=1):
        far = ["--workspace", tmp_path / "far", "--address", cluster.address, "--no-sync"]
        driver = start("run", path, *far, cwd="/", env=os.environ | {"PYTHONPATH": str(tmp_path)})  # before Python's
        request.addfinalizer(driver.kill)
        assert any("1 GPU, and no node of the cluster has that. Waiting" in line for line in driver.stdout)
    with node(cluster, num_cpus=1, num_gpus=1) as first:
        wait_for(lambda: stored_trials(tmp_path / "far") or driver.poll() is not None)
    with node(cluster, num_cpus=1, num_gpus=1) as late:
        finish(driver)
    assert sorted(visit.stem for visit in visits.iterdir()) == sorted([first.node_id, late.node_id])  # a process each
    calm = run(written | {"algorithms": {"own": space | {"class": "sklearn.neighbors.KNeighborsClassifier"}}})
    assert outcome(paratope.StudyResult("s", tmp_path / "far")) == outcome(calm)


def test_a_node_with_another_paratope_is_refused(cluster, tmp_path):
    other = shutil.copytree(ROOT / "paratope", tmp_path / "other/paratope", ignore=shutil.ignore_patterns("*.nb?"))
    (other / "__init__.py").write_text((other / "__init__.py").read_text().replace(paratope.__version__, "0.0.9"))
    with node(cluster, {"PYTHONPATH": str(other.parent)}, num_cpus=1):
        driver = start("run", "iris", "--algorithm", "knn", "--no-sync", "--address", cluster.address, cwd=tmp_path)
        assert "it has Paratope 0.0.9" in finish(driver, 2)
    assert stored_trials(tmp_path / "paratope-workspace", "iris") == 0


@contextmanager
def ray_with_memory_limit(share):
    with environment({"RAY_memory_usage_threshold": str(share)}), EmbeddedRay(cpus=1) as ray:
        ray.join()
        yield


@pytest.mark.slow  # Ray may wait minutes for a worker that it killed as it started
@pytest.mark.skipif(not psutil.LINUX, reason="Ray watches memory only on Linux")
def test_no_trial_fails_because_its_node_is_full(run, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "_SHORTAGES_TO_STOP", 4)
    monkeypatch.setattr(pool, "_SHORTAGE_SECONDS", 0)
    with ray_with_memory_limit(0.001), pytest.raises(StudyError, match="no memory to spare"):
        run(study(algorithms={"mine": {"class": MOODY, "delay": 5}}))
    assert stored_trials(tmp_path / "ws") == 0


@pytest.mark.slow
def test_a_trial_that_fills_its_node_fails_alone(run):
    memory = psutil.virtual_memory()
    limit = 1 - (memory.available - 3 * 2**30) / memory.total
    space = {"class": "tests.pipelines.execution.glutton.Glutton", "gigabytes": [0, 6]}
    written = study(algorithms={"mine": space}, search={"sampler": "grid"}, validation={"method": "holdout"})
    with ray_with_memory_limit(limit):
        trials = run(written).trials
    assert trials["state"].tolist() == ["complete", "failed"]
    assert "ran out of memory" in trials["reason"][1]


def test_a_dead_address_is_reported_at_once(tmp_path):
    with pytest.raises(StudyError, match="No Ray answers"):
        paratope.run(study(), workspace=tmp_path, address="127.0.0.1:1", sync=False, quiet=True)


def test_a_web_server_such_as_the_dashboard_is_not_taken_for_the_head(run):
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request).start()
        with pytest.raises(InputError, match="may be its dashboard"):
            run(study(), address=f"127.0.0.1:{server.server_port}")


def test_libraries_are_not_sent_wherever_they_are_installed(tmp_path, monkeypatch):
    files = {
        "libraries/some_library/__init__.py": "",
        "libraries/some_library-1.0.dist-info/RECORD": "",
        "project/my_package/__init__.py": "import some_library\ndef build(): import my_helper",
        "project/my_package/table.txt": "",
        "project/my_helper.py": "",
        "project/unused.py": "",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.syspath_prepend(tmp_path / "libraries")
    monkeypatch.syspath_prepend(tmp_path / "project")
    modules = read_modules([Recipe("my_package.build"), Recipe("some_library.Classifier")])
    sent = {name for module in modules for name in module.files}
    assert sent == {"my_package/__init__.py", "my_package/table.txt", "my_helper.py"}


@pytest.mark.parametrize("hook", ["node.Node.start_api_server", "ray_constants.ENABLE_RAY_CLUSTER"])
def test_a_ray_that_lacks_a_hook_is_never_started(monkeypatch, hook):
    with kept_private({}):
        pass
    monkeypatch.delattr(f"ray._private.{hook}")
    with pytest.raises(AttributeError, match=hook.rpartition(".")[2]), kept_private({}):
        pass


def test_a_submitted_jobs_workspace_outlives_the_job(tmp_path, monkeypatch, run):
    (job := tmp_path / "ray/session/runtime_resources/working_dir_files/_ray_pkg_1").mkdir(parents=True)
    monkeypatch.chdir(job)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert run(study(), workspace="paratope-workspace").workspace.root == tmp_path / "paratope-workspace"


@pytest.mark.skipif(not shutil.which("strace") or os.geteuid() != 0, reason="needs strace and a network namespace")
def test_a_default_run_uses_loopback_only_and_leaves_nothing_at_home(tmp_path):
    """It runs in a namespace with an address and a default route that lead nowhere, and a plain environment."""
    (home := tmp_path / "home").mkdir()
    steps = ["link set lo up", "link add v0 type veth peer name v1", "addr add 192.0.2.7/24 dev v0", "link set v0 up"]
    network = "; ".join(f"ip {step}" for step in [*steps, "route add default dev v0"])
    isolated = ["unshare", "--net", "sh", "-ec", f'{network}; exec "$@"', "sh"]
    traced = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-e",
        "trace=bind,connect,sendto,listen",
        "-o",
        tmp_path / "calls",
    ]
    needs_ray = ["--cpus", "1", "--set", "search.trial_timeout=100"]
    command = [sys.executable, "-m", "paratope", "run", "iris", "--algorithm", "knn", "--trials", "2", *needs_ray]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "PYTHONPATH": str(ROOT)}
    subprocess.run([*isolated, *traced, *command], cwd=tmp_path, env=environment, check=True, capture_output=True)
    calls = re.findall(r'(\w+)\(\d+, .*?sin6?_port=htons\((\d+)\).*?"([^"]+)"', (tmp_path / "calls").read_text())
    assert {"bind", "connect"} <= {call for call, _, _ in calls}
    outside = {(call, port, address) for call, port, address in calls if not re.search(r"127\.0\.0\.1$|^::1$", address)}
    assert not outside
    assert not list(home.iterdir())


def test_cluster_yaml_is_valid_closed_and_installs_this_checkout():
    from ray.autoscaler._private.util import validate_config

    config = YAML(typ="safe").load(ROOT / "cluster.yaml")
    validate_config(config)
    head, worker = (config["available_node_types"][name]["node_config"] for name in ("head", "worker"))
    assert head["SecurityGroupIds"] == worker["SecurityGroupIds"]  # or Ray makes a group with SSH open to all
    assert ("IamInstanceProfile" in head, "IamInstanceProfile" in worker) == (True, False)
    assert any("pip install -c ~/paratope/constraints.txt ~/paratope" in line for line in config["setup_commands"])
    for commands in (config["head_start_ray_commands"], config["worker_start_ray_commands"]):
        assert "RAY_AUTH_MODE=token" in commands[-1]
        assert "--disable-usage-stats" in commands[-1]
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert all((ROOT / source).exists() for source in config["file_mounts"].values() if not source.startswith("~"))
