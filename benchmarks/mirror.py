"""The mirror's cost: a stored study sent whole to a new SQLite MLflow. `--trials 10000` takes some minutes.

Each made-up trial has 3 parameters, 16 mean metrics, 6 metrics for each of 10 folds, and 6 files. CPU time and peak
memory are those of the mirror's process. A study of one trial gives the start-up, which is subtracted for the time per
trial. The peer logs the same contents, already prepared, with `mlflow.start_run` and its usual `log_…` calls, but no
data set. Afterwards the runs and their files are counted.

With `--server URI` it gives instead the rate at which that MLflow server is filled. The experiment is then deleted.
"""

import os
import resource
import sys
import tempfile
import time
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from benchmarks.harness import parser, show
from paratope.tracking.destination import PRIVATE_ENVIRONMENT, Destination
from paratope.tracking.mirror import delete_experiment, sync
from paratope.tracking.store import StudyStore
from paratope.tracking.store_writer import write_study
from paratope.workspace import Workspace
from tests.tracking.studies import MadeUpStudy

PEER_TRIALS = 60


def mirror(workspace, trials):
    with write_study(workspace.study("bench")) as store:
        MadeUpStudy(store).add(trials).decide()
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    assert sync(workspace, "bench", Destination.sqlite(workspace.root / "mlflow.db").uri).complete
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {
        "trials": trials,
        "wall s": time.perf_counter() - began,
        "CPU s": after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
        "peak MB": after.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        "disk MB": sum(file.stat().st_size for file in workspace.root.rglob("*") if file.is_file()) / 2**20,
    }


def count_whole_runs(workspace):
    from paratope.tracking.connection import Connection

    mlflow = Connection(Destination.sqlite(workspace.root / "mlflow.db"))
    found = mlflow.runs(mlflow.get_experiment_by_name("bench").experiment_id, "tags.`paratope.role` = 'trial'")
    runs = ((run.info.status, Path(run.info.artifact_uri.removeprefix("file://"))) for run in found)
    return sum(status == "FINISHED" and len(list(folder.rglob("*.*"))) == 6 for status, folder in runs)


def peer_seconds_per_trial(workspace):
    import mlflow

    from paratope.tracking.contents import of_trial

    with StudyStore(workspace.study("bench")) as store:
        trial = store.trial(0, 0)
        run = of_trial(store.study(), store.searches()[0], trial, store.evidence(trial))
    steps = groupby(sorted(run.metrics, key=itemgetter(1)), key=itemgetter(1))
    metrics = {step: {key: value for key, _, value in points} for step, points in steps}
    mlflow.set_tracking_uri(Destination.sqlite(workspace.root / "mlflow.db").uri)
    mlflow.set_experiment(experiment_id=mlflow.create_experiment("peer", str(workspace.root / "peer")))
    began = time.process_time()
    for _ in range(PEER_TRIALS):
        with mlflow.start_run(tags={"trial": "0"}):
            mlflow.log_params(run.params)
            for step, values in metrics.items():
                mlflow.log_metrics(values, step)
            for name, content in run.files.items():
                mlflow.log_text(content.decode("latin-1"), name)
    return (time.process_time() - began) / PEER_TRIALS


def server_seconds(workspace, trials, server):
    with write_study(workspace.study("bench")) as store:
        MadeUpStudy(store).add(trials)
    began = time.perf_counter()
    assert sync(workspace, "bench", server).complete
    seconds = time.perf_counter() - began
    delete_experiment(workspace, "bench", server)
    return seconds


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--trials", type=int, default=1000)
    arguments.add_argument("--server", metavar="URI")
    options = arguments.parse_args()
    trials = max(2, options.trials)
    with tempfile.TemporaryDirectory() as folder:
        small, large = Workspace(Path(folder, "small")), Workspace(Path(folder, "large"))
        if options.server:
            seconds = server_seconds(large, trials, options.server) - server_seconds(small, 1, options.server)
            show("A study sent to a server", [{"trials": trials, "trials/s": (trials - 1) / seconds}])
            return
        rows = [mirror(small, 1), mirror(large, trials)]
        show("A study sent to a new database", rows)
        os.environ.update(PRIVATE_ENVIRONMENT)
        assert count_whole_runs(large) == trials
        ours, peer = (rows[1]["CPU s"] - rows[0]["CPU s"]) / (trials - 1), peer_seconds_per_trial(small)
        show("CPU per trial", [{"mirror ms": 1000 * ours, "mlflow.start_run ms": 1000 * peer, "ratio": peer / ours}])


if __name__ == "__main__":
    main()
