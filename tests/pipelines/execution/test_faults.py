"""Whatever happens to its processes, a study ends with the trials of an undisturbed run, each once in MLflow."""

import os
import random
import resource
import signal
import time

import psutil
import pytest

from paratope import StudyResult
from paratope.errors import InputError
from tests.pipelines.support import (
    MOODY,
    assert_mirrored_once,
    finish,
    outcome,
    refused,
    saved,
    start,
    stored_trials,
    study,
    wait_for,
)

TRIALS = 50
SPACE = {"class": MOODY, "k": {"low": 1, "high": 20}, "noise": {"low": 0, "high": 1}, "delay": 0.03}
STUDY = study(algorithms={"mine": SPACE}, search={"trials": TRIALS})


def launch(folder, *more):
    return start("run", saved(folder, STUDY), "--workspace", folder / "ws", *more)


def launch_slowly(folder, *more):
    """So that trials are left to disturb, even on a machine too busy to do so at once."""
    slow = os.environ | {"MOODY_DELAY": "0.1"}
    return start("run", saved(folder, STUDY), "--workspace", folder / "ws", "--cpus", "2", *more, env=slow)


def let_it_work(driver, folder, trials):
    """Wait for some more trials, and return every process of the run."""
    goal = stored_trials(folder / "ws") + trials
    wait_for(lambda: stored_trials(folder / "ws") >= goal or driver.poll() is not None)
    assert driver.poll() is None, driver.communicate()[0]
    return psutil.Process(driver.pid).children(recursive=True)


def assert_all_end(processes):
    def is_running(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_for(lambda: not any(map(is_running, processes)), seconds=10)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    finish(launch(folder, "--cpus", "1", "--no-sync"))
    return outcome(StudyResult("s", folder / "ws"))


def assert_whole(folder, undisturbed):
    result = StudyResult("s", folder / "ws")
    assert outcome(result) == undisturbed
    assert_mirrored_once(folder / "ws", result.trials)


def test_the_driver_is_killed_at_random_moments(tmp_path, undisturbed):
    moments = random.Random(0)
    for trials in (0, 4, 12):
        driver = launch_slowly(tmp_path)
        wait_for(lambda driver=driver: psutil.Process(driver.pid).children())
        processes = let_it_work(driver, tmp_path, trials)
        time.sleep(moments.uniform(0, 0.3))
        driver.kill()
        finish(driver, -signal.SIGKILL)
        assert_all_end(processes)
    assert "Resuming" in finish(launch(tmp_path, "--cpus", "2"))
    assert_whole(tmp_path, undisturbed)


def test_signals_a_second_driver_a_full_disk_and_killed_workers(tmp_path, capsys, undisturbed):
    for stop in (signal.SIGINT, signal.SIGTERM):
        driver = launch_slowly(tmp_path)
        processes = let_it_work(driver, tmp_path, 2)
        driver.send_signal(signal.SIGSTOP)  # so that the study is still running after the second attempt
        assert "already running" in refused(capsys, "run", tmp_path / "study.yaml", "--workspace", tmp_path / "ws")
        driver.send_signal(signal.SIGCONT)
        driver.send_signal(stop)
        driver.wait(15)
        output = finish(driver, 1)
        assert "same command again" in output
        assert "Traceback" not in output
        assert_all_end(processes)

    driver = launch_slowly(tmp_path, "--no-sync")
    processes = let_it_work(driver, tmp_path, 2)
    psutil.Process(driver.pid).rlimit(resource.RLIMIT_FSIZE, (0, 0))
    output = finish(driver, 1)
    assert "free some space" in output
    assert "Traceback" not in output
    assert_all_end(processes)

    driver = launch_slowly(tmp_path)
    workers = [process for process in let_it_work(driver, tmp_path, 2) if process.name().startswith("ray::")]
    assert any("serve" in worker.name() for worker in workers)
    for worker in workers:
        if "Agent" not in " ".join(worker.cmdline()):
            worker.kill()
    finish(driver)
    assert_whole(tmp_path, undisturbed)


@pytest.mark.parametrize(("mood", "reason"), [("sleep", "timeout"), ("hang", "timeout"), ("crash", "worker died")])
def test_a_trial_that_hangs_or_kills_its_worker_fails_alone(run, mood, reason):
    space = {"class": MOODY, "mood": ["calm", mood]}
    search = {"sampler": "grid"} | ({"trial_timeout": 1.5} if reason == "timeout" else {})
    trials = run(study(algorithms={"mine": space}, search=search, validation={"method": "holdout"})).trials
    assert trials["state"].tolist() == ["complete", "failed"]
    assert reason in trials["reason"][1]


def test_a_timeout_bounds_the_study_and_leaves_a_winner_to_export(run, tmp_path):
    run(study(name="warm", algorithms={"mine": SPACE}))
    result = run(STUDY, overrides=["search.trials=100000", "search.timeout=4"])
    (row,) = result.summary
    assert 0 < row["trials"] < 1000
    assert (result.export(tmp_path / "out", optuna=False) / "iris/mine/model/MLmodel").exists()


def test_an_impossible_request_is_refused(run):
    with pytest.raises(InputError, match="64 CPU, and no node"):
        run(study(cluster={"cpus": 64}))
