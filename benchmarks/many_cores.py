"""A simulation of how many cores one driver keeps busy: a Ray of many logical CPUs on this machine, whose fits sleep.

Each trial sleeps in all its folds. Busy is the time slept over CPUs × wall time, between the ends
of the trials at 30% and 80% of the study, when every worker has started. Each logical CPU is a process of about 150 MB,
and they all share this machine's real cores with the driver and Ray. To stand for more CPUs than fit in memory, trials
are shorter: 50 CPUs with trials of 1 s ask as much of the driver as 500 with trials of 10 s.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import paratope
from benchmarks import cheap
from benchmarks.harness import parser, show
from paratope.tracking.store import StudyStore

TRIAL_SECONDS = 10


class Sleeper(cheap.Threshold):
    """With probabilities of its own, so that no fit is repeated to calibrate it."""

    def predict_proba(self, X):
        return np.where(self.predict(X)[:, None] == self.classes_, 0.9, 0.1)


def measure(cpus, stands_for, sampler, folds, duration):
    seconds = TRIAL_SECONDS * cpus / stands_for
    study = cheap.study(round(cpus * max(8, duration / seconds)), sleep=seconds / folds)
    study["algorithms"]["cheap"]["class"] = "benchmarks.many_cores.Sleeper"
    study["search"] |= {"sampler": sampler, "window": cpus, "pruner": "none"}
    study |= {"validation": {"folds": folds} if folds > 1 else {"method": "holdout"}}
    study |= {"test": "holdout", "ensemble": False}
    with tempfile.TemporaryDirectory() as workspace:
        before = time.process_time()
        paratope.run(study, workspace=workspace, cpus=cpus, sync=False, quiet=True)
        driver_seconds = time.process_time() - before
        with StudyStore(Path(workspace, "studies/cheap")) as store:
            ends = sorted(trial.finished for trial in store.trials(0) if trial.duplicate_of is None)
    first, last = int(0.3 * len(ends)), int(0.8 * len(ends))
    rate = (last - first) / (ends[last] - ends[first])
    return {
        "logical CPUs": cpus,
        "trial, s": seconds,
        "sampler": sampler,
        "folds": folds,
        "stands for": stands_for,
        "driver's CPU, ms a trial": 1000 * driver_seconds / len(ends),
        "trials/s": rate,
        "busy": rate * seconds / cpus,
    }


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--cpus", type=int, default=16)
    arguments.add_argument("--stands-for", type=int, nargs="+", default=[1000])
    arguments.add_argument("--sampler", default="tpe")
    arguments.add_argument("--folds", type=int, default=10)
    arguments.add_argument("--duration", type=float, default=15, help="seconds of sleep for each CPU")
    options = arguments.parse_args()
    settings = options.sampler, options.folds, options.duration
    rows = [measure(options.cpus, cores, *settings) for cores in options.stands_for]
    show("Sleeping trials", rows)
