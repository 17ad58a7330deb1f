"""One contract for every executor, then what only workers can do, and when this process hands over to Ray."""

import asyncio
import ctypes
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from threadpoolctl import threadpool_info

from paratope.errors import InputError, StudyError
from paratope.pipelines.execution import executor as executors
from paratope.pipelines.execution import on_demand, worker
from paratope.pipelines.execution.concurrency import run_to_end, together
from paratope.pipelines.execution.in_process import InProcess
from paratope.pipelines.execution.on_demand import OnDemand
from paratope.pipelines.execution.pool import Pool
from paratope.pipelines.model.recipe import Recipe
from paratope.pipelines.spec.study_file import ClusterSection
from tests.pipelines.support import MOODY, outcome, study

# Both load in no time, so that a new worker is cheap.
RECIPE = Recipe("paratope.errors.InputError")
USERS_RECIPE = Recipe("fractions.Fraction")


pytestmark = pytest.mark.usefixtures("ray_session")


def pool():
    return Pool(ClusterSection(), is_embedded=True, can_grow=False, most_cpus=None)


def growing(cpus=2, at_once=False):
    async def start_ray():
        return pool()

    return OnDemand(start_ray, cpus, at_once)


every_executor = pytest.mark.parametrize("make", [InProcess, pool, growing])


def play(executor, scenario, recipe=RECIPE):
    """`scenario` gets a function that runs a task."""

    def run(function, *args, priority=0, seconds=None):
        return asyncio.ensure_future(executor.run(priority, recipe, seconds, function, *args))

    async def main():
        await executor.start([recipe], print)
        return await scenario(run)

    return run_to_end(main())


def ask(executor, function, *args, **options):
    return play(executor, lambda run: run(function, *args, **options))


def spinner(marks):
    """A task that never ends, and keeps showing that it runs."""

    def spin():
        while True:
            (marks / str(os.getpid())).touch()
            time.sleep(0.01)

    return spin


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)


@every_executor
def test_a_task_gives_its_value_and_its_time(make):
    reply = ask(make(), lambda a, b: time.sleep(0.05) or a + b, 2, 3)
    assert (reply.value, reply.failure) == (5, None)
    assert reply.seconds >= 0.05


@every_executor
@pytest.mark.parametrize("error", [ArithmeticError, SystemExit])
def test_what_a_task_raises_is_its_failure(make, error):
    def misbehave():
        raise error("not today")

    reply = ask(make(), misbehave)
    assert reply.failure == f"{error.__name__}: not today"
    assert "in misbehave" in reply.traceback


@every_executor
@pytest.mark.parametrize("resident", [False, True])
def test_what_is_shared_arrives_whole_and_read_only(make, resident):
    executor = make()
    content = {"numbers": np.arange(5.0), "frame": pd.DataFrame({"kind": pd.Categorical(["a", None]), "x": [1, 2]})}

    def inspect(shared, key):
        shared["cached"] = True
        return shared[key], shared["numbers"].flags.writeable

    frame, is_writeable = ask(executor, inspect, executor.share(content, resident), "frame").value
    assert frame.equals(content["frame"])
    assert not is_writeable
    assert "cached" not in content


@every_executor
def test_a_task_has_one_thread_of_blas_and_openmp(make):
    assert ask(make(), lambda: {library["num_threads"] for library in threadpool_info()}).value == {1}


@every_executor
def test_the_lowest_priority_number_goes_first(make):
    executor = make()

    async def scenario(run):
        executor.tasks.resize(1)
        return await together(run(time.time, priority=priority) for priority in (0, 3, 1, 2))

    times = [reply.value for reply in play(executor, scenario)]
    assert np.argsort(times).tolist() == [0, 2, 3, 1]


@every_executor
def test_a_task_is_stopped_when_its_time_is_up(make, tmp_path):
    reply = ask(make(), spinner(tmp_path), seconds=0.1)
    assert "out of time" in reply.failure
    assert reply.seconds >= 0.1


@every_executor
def test_cancelled_tasks_stop_and_leave_their_processes_warm_for_the_next(make, tmp_path):
    executor = make()

    async def scenario(run):
        endless = [run(spinner(tmp_path)) for _ in range(6)]
        await until(lambda: len(list(tmp_path.iterdir())) == executor.tasks.size // 2 + executor.tasks.size % 2)
        for task in endless:
            task.cancel()
        return await run(os.getpid)

    assert (tmp_path / str(play(executor, scenario).value)).exists()


@pytest.mark.parametrize(("recipe", "holds_gil"), [(RECIPE, False), (USERS_RECIPE, True)])
def test_native_code_that_is_cancelled_makes_room(tmp_path, recipe, holds_gil):
    def hang():
        (tmp_path / str(os.getpid())).touch()
        while True:
            (ctypes.PyDLL if holds_gil else ctypes.CDLL)(None).sleep(600)

    async def scenario(run):
        stuck = [run(hang), run(hang)]
        await until(lambda: len(list(tmp_path.iterdir())) == 2)
        for task in stuck:
            task.cancel()
        return await asyncio.wait_for(run(os.getpid), 30)

    assert not (tmp_path / str(play(pool(), scenario, recipe).value)).exists()


def test_a_workers_restart_is_not_charged_to_the_task(tmp_path):
    def die_twice():
        if len(list(tmp_path.iterdir())) < 2:
            (tmp_path / str(os.getpid())).touch()
            os._exit(1)
        return "alive"

    reply = ask(pool(), die_twice, seconds=0.5)
    assert (reply.value, reply.failure) == ("alive", None)
    assert reply.seconds < 0.5


def test_a_worker_that_leaks_is_replaced():
    def leak():
        worker._LEAK_BYTES = 50 * 2**20
        hoard = vars(worker).setdefault("hoard", [])
        hoard.append(np.ones(20 * 2**20, np.uint8))
        return len(hoard)

    async def scenario(run):
        sizes = [0]
        while (size := (await run(leak)).value) > sizes[-1] and size < 10:
            sizes.append(size)
        return size

    assert play(pool(), scenario) == 1


@pytest.mark.skipif(not psutil.LINUX, reason="reads /proc")
def test_workers_map_a_table_from_shared_memory():
    executor = pool()
    frame = pd.DataFrame(np.ones((50_000, 4))).assign(kind=pd.Categorical(["a", "b"] * 25_000))

    def homes(frame):
        addresses = [array.ctypes.data for array in (frame[0].to_numpy(), frame["kind"].array.codes)]
        for line in Path("/proc/self/maps").read_text().splitlines():
            start, stop = (int(bound, 16) for bound in line.split()[0].split("-"))
            yield from (line for address in addresses if start <= address < stop)

    found = ask(executor, lambda frame: list(homes(frame)), executor.share(frame, resident=True)).value
    assert ["plasma" in line for line in found] == [True, True]


def test_an_edited_module_reaches_workers_that_had_the_old_one(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    recipe = Recipe("edited_module.answer")
    for answer in (1, 2):
        (tmp_path / "edited_module.py").write_text(f"def answer(): return {answer}")
        assert play(pool(), lambda run: run(lambda: recipe.load()()), recipe).value == answer


@pytest.mark.parametrize(
    ("misdeed", "seconds", "reason"),
    [("os._exit(1)", None, "worker died on each of 3"), ("ctypes.PyDLL(None).system(b'sleep 9')", 0.1, "out of time")],
)
def test_a_task_that_kills_its_worker_or_hangs_in_native_code_fails_alone(misdeed, seconds, reason):
    async def scenario(run):
        return await together([run(exec, f"import ctypes, os; {misdeed}", {}, seconds=seconds), run(int, "7")])

    bad, good = play(pool(), scenario)
    assert reason in bad.failure
    assert good.value == 7


def test_a_study_has_the_same_trials_here_and_on_ray(run, tmp_path, monkeypatch):
    written = study(datasets=["wine"], algorithms={"logistic": {}, "knn": {}})
    on_ray = run(written, cpus=2)
    monkeypatch.setattr(executors, "is_joined", lambda: False)
    monkeypatch.setattr(executors, "EmbeddedRay", None)
    assert outcome(run(written, workspace=tmp_path / "here")) == outcome(on_ray)


def test_a_trial_that_overruns_fails_alone(run):
    search = {"sampler": "grid", "trial_timeout": 1.5}
    space = {"class": MOODY, "mood": ["calm", "sleep"]}
    trials = run(study(algorithms={"mine": space}, search=search, validation={"method": "holdout"}), cpus=2).trials
    assert trials["state"].tolist() == ["complete", "failed"]
    assert "timeout" in trials["reason"][1]


def test_catboost_overruns_like_any_other(run):
    pytest.importorskip("catboost")
    space = {"max_rounds": [1, 10**6], "early_stopping": False}
    search = {"trials": 2, "queue": {"catboost": [{"max_rounds": 10**6}]}, "trial_timeout": 3}
    trials = run(study(algorithms={"catboost": space}, search=search, validation={"method": "holdout"}), cpus=2).trials
    assert trials["state"].tolist() == ["complete", "failed"]


def test_a_timeout_bounds_the_study_and_leaves_a_winner_to_export(run, tmp_path):
    written = study(algorithms={"mine": {"class": MOODY, "noise": {"low": 0, "high": 1}, "delay": 0.03}})
    run(written | {"name": "warm"}, cpus=2)
    result = run(written, overrides=["search.trials=100000", "search.timeout=4"], cpus=2)
    (row,) = result.summary
    assert 0 < row["trials"] < 1000
    assert (result.export(tmp_path / "out", optuna=False) / "iris/mine/model/MLmodel").exists()


def test_an_impossible_request_is_refused(run):
    with pytest.raises(InputError, match="64 CPU, and no node"):
        run(study(cluster={"cpus": 64}))


class TestOnDemand:
    @pytest.fixture(autouse=True)
    def hasty(self, monkeypatch):
        monkeypatch.setattr(on_demand, "_FIRST_LOOK_SECONDS", 0.05)
        monkeypatch.setattr(on_demand, "_RAY_SECONDS", 100)

    @pytest.mark.parametrize(("cpus", "fits"), [(2, 3), (1, 10**6)])
    def test_it_stays_here_when_ray_would_not_pay(self, cpus, fits):
        executor = growing(cpus)

        async def scenario(run):
            await run(time.sleep, 0.1)
            executor.expect(fits)
            await run(time.sleep, 0.5)
            return await run(os.getpid)

        assert play(executor, scenario).value == os.getpid()

    def test_a_long_first_fit_does_not_hold_ray_back(self, tmp_path):
        executor = growing()
        shared = executor.share(np.arange(4), resident=True)

        async def scenario(run):
            first = run(spinner(tmp_path))
            await asyncio.sleep(0.1)
            executor.expect(10**4)
            second = await run(lambda numbers: (os.getpid(), numbers.sum()), shared)
            assert not first.done()
            return second.value

        process, total = play(executor, scenario)
        assert [mark.name for mark in tmp_path.iterdir()] == [str(os.getpid())]
        assert process != os.getpid()
        assert total == 6

    def test_it_goes_on_here_if_ray_does_not_start(self, capsys):
        async def fail():
            raise StudyError("Ray did not start.")

        assert ask(OnDemand(fail, 2, at_once=True), os.getpid, seconds=60).value == os.getpid()
        assert "Ray did not start" in capsys.readouterr().out

    def test_a_task_with_a_time_limit_gets_a_worker(self):
        assert ask(growing(cpus=1), os.getpid, seconds=60).value != os.getpid()
