"""Whatever happens to its processes or its disk, a study ends with the trials of an undisturbed run."""

import os
import random
import re
import resource
import shutil
import signal
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from paratope import StudyResult
from paratope.cli import main
from paratope.pipelines.execution import executor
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

SPACE = {"class": MOODY, "k": {"low": 1, "high": 20}, "noise": {"low": 0, "high": 1}}
STUDY = study(algorithms={"mine": SPACE}, search={"trials": 60, "pruner": "none"})


def launch(folder, *more, delay=0.3):
    """The delay leaves trials to disturb, even on a machine too busy to do so at once."""
    slow = os.environ | {"MOODY_DELAY": str(delay)}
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


def assert_stops(driver, processes, advice="same command again"):
    driver.wait(15)
    output = finish(driver, 1)
    assert advice in output
    assert "Traceback" not in output
    assert "SIGTERM" not in output
    assert_all_end(processes)


def kill(driver, folder, trials):
    wait_for(lambda: psutil.Process(driver.pid).children())
    processes = let_it_work(driver, folder, trials)
    time.sleep(random.Random(trials).uniform(0, 0.3))
    driver.kill()
    finish(driver, -signal.SIGKILL)
    assert_all_end(processes)


def lose_the_disk(folder):
    driver = launch(folder, "--backup", folder / "backup", "--no-sync")
    let_it_work(driver, folder, 2)
    manifest = folder / "backup/studies/s/manifest.json"
    for _ in range(2):  # the first may have been begun before those trials
        earlier = manifest.exists() and manifest.read_text()
        wait_for(lambda earlier=earlier: manifest.exists() and manifest.read_text() != earlier)
    kill(driver, folder, 0)
    shutil.rmtree(folder / "ws")
    main(["restore", str(folder / "backup"), "--workspace", str(folder / "ws")])
    assert stored_trials(folder / "ws") >= 2


def refuse_a_second_driver_and_press_ctrl_c(folder, capsys):
    driver = launch(folder)
    processes = let_it_work(driver, folder, 2)
    driver.send_signal(signal.SIGSTOP)  # so that the study is still running after the second attempt
    assert "already running" in refused(capsys, "run", folder / "study.yaml", "--workspace", folder / "ws")
    driver.send_signal(signal.SIGCONT)
    driver.send_signal(signal.SIGINT)
    assert_stops(driver, processes)


def fill_the_disk(folder):
    driver = launch(folder, "--no-sync")
    processes = let_it_work(driver, folder, 1)
    psutil.Process(driver.pid).rlimit(resource.RLIMIT_FSIZE, (0, 0))
    assert_stops(driver, processes, "free some space")


def kill_the_workers(folder):
    driver = launch(folder, delay=0.05)
    workers = [process for process in let_it_work(driver, folder, 2) if process.name().startswith("ray::")]
    assert any("serve" in worker.name() for worker in workers)
    for worker in workers:
        if "Agent" not in " ".join(worker.cmdline()):
            worker.kill()
    assert "Resuming" in finish(driver)


@pytest.mark.slow
def test_one_study_survives_every_fault(tmp_path, capsys, monkeypatch, run):
    """One after another, since each start of a driver costs seconds."""
    lose_the_disk(tmp_path)
    kill(launch(tmp_path), tmp_path, trials=0)
    kill(launch(tmp_path), tmp_path, trials=4)
    refuse_a_second_driver_and_press_ctrl_c(tmp_path, capsys)
    fill_the_disk(tmp_path)
    kill_the_workers(tmp_path)

    result = StudyResult("s", tmp_path / "ws")
    assert_mirrored_once(tmp_path / "ws", result.trials)
    monkeypatch.setattr(executor, "is_well_behaved", lambda recipe: True)  # so that this one needs no Ray
    assert outcome(result) == outcome(run(STUDY, workspace=tmp_path / "undisturbed"))


@pytest.mark.slow
def test_a_long_first_fit_here_neither_holds_ray_back_nor_delays_sigterm(tmp_path):
    noise = np.random.default_rng(0)
    table = pd.DataFrame(noise.normal(size=(2000, 5)), columns=list("abcde")).assign(y=noise.choice(["u", "v"], 2000))
    table.to_csv(tmp_path / "noise.csv", index=False)
    endless = {"class": "sklearn.svm.SVC", "kernel": "linear", "C": {"low": 1e8, "high": 1e9}}
    path = saved(tmp_path, study(datasets=[str(tmp_path / "noise.csv")], algorithms={"endless": endless}))
    driver = start("run", path, "--workspace", tmp_path / "ws", "--cpus", "2", "--no-sync")

    def processes():
        return psutil.Process(driver.pid).children(recursive=True)

    def is_serving(process):
        try:
            return bool(re.match("ray::.*serve", " ".join(process.cmdline())))
        except psutil.NoSuchProcess:
            return False

    try:
        wait_for(lambda: any(map(is_serving, processes())))
        running = processes()
    finally:
        driver.terminate()
    assert_stops(driver, running)
