"""Several nodes on loopback, the launcher's file, and what the embedded Ray may touch."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import paratope
from paratope.errors import StudyError
from paratope.pipelines.execution.ray_hooks import kept_private, private_environment
from tests.pipelines.support import (
    ROOT,
    assert_mirrored_once,
    finish,
    outcome,
    saved,
    start,
    stored_trials,
    study,
    wait_for,
)

OWN_MODULE = """
import os, time
from sklearn.neighbors import KNeighborsClassifier
from own_settings import DELAY

class Own(KNeighborsClassifier):
    def fit(self, X, y):
        import ray
        open(os.path.join({visits!r}, ray.get_runtime_context().get_node_id()), "w").close()
        time.sleep(DELAY)
        return super().fit(X, y)
"""


@pytest.fixture
def cluster(monkeypatch):
    with kept_private(private_environment()), tempfile.TemporaryDirectory(dir="/tmp") as folder:
        from ray.cluster_utils import Cluster

        monkeypatch.setenv("RAY_TMPDIR", folder)
        quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
        cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "_system_config": quick_to_notice})
        yield cluster
        cluster.shutdown()


def test_nodes_join_and_are_lost_and_users_modules_reach_them(cluster, tmp_path):
    (visits := tmp_path / "visits").mkdir()
    (tmp_path / "own_classifier.py").write_text(OWN_MODULE.format(visits=str(visits)))
    (tmp_path / "own_settings.py").write_text("DELAY = 0.1")
    space = {"class": "own_classifier.Own", "n_neighbors": {"low": 1, "high": 60}}
    path = saved(tmp_path, study(algorithms={"own": space}, search={"trials": 12, "sampler": "qmc"}))
    first = cluster.add_node(num_cpus=1)
    driver = start("run", path, "--workspace", tmp_path / "ws", "--address", cluster.address, cwd="/")
    wait_for(lambda: stored_trials(tmp_path / "ws") or driver.poll() is not None)
    cluster.remove_node(first, allow_graceful=False)
    late = cluster.add_node(num_cpus=2)
    finish(driver)
    assert {visit.name for visit in visits.iterdir()} == {first.node_id, late.node_id}
    result = paratope.StudyResult("s", tmp_path / "ws")
    assert_mirrored_once(tmp_path / "ws", result.trials)
    finish(start("run", path, "--workspace", tmp_path / "calm", "--address", cluster.address, "--no-sync"))
    assert outcome(result) == outcome(paratope.StudyResult("s", tmp_path / "calm"))


def test_a_node_with_another_paratope_is_refused(cluster, tmp_path, monkeypatch):
    other = shutil.copytree(ROOT / "paratope", tmp_path / "other/paratope", ignore=shutil.ignore_patterns("*.nb?"))
    (other / "__init__.py").write_text((other / "__init__.py").read_text().replace(paratope.__version__, "0.0.9"))
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(other.parent))
        cluster.add_node(num_cpus=1)
    command = [Path(sys.executable).with_name("paratope"), "run", "iris", "--algorithm", "knn", "--no-sync"]
    done = subprocess.run([*command, "--address", cluster.address], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    assert "it has Paratope 0.0.9" in done.stderr
    assert stored_trials(tmp_path / "paratope-workspace", "iris") == 0


def test_a_dead_address_is_reported_at_once(tmp_path):
    with pytest.raises(StudyError, match="No Ray answers"):
        paratope.run(study(), workspace=tmp_path, address="127.0.0.1:1", sync=False, quiet=True)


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
    command = [sys.executable, "-m", "paratope", "run", "iris", "--algorithm", "knn", "--trials", "2"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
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
