"""A simulation of how many cores one driver keeps busy: a Ray of many logical CPUs on this machine, whose fits sleep.

Each trial sleeps in all its folds, under TPE. Busy is the time slept over CPUs × wall time, between the ends
of the trials at 30% and 80% of the study, when every worker has started. Each logical CPU is a process of about 150 MB,
and they all share this machine's real cores with the driver and Ray. To stand for more CPUs than fit in memory, trials
can be shorter: 50 CPUs with trials of 1 s ask as much of the driver as 500 with trials of 10 s.
"""

import tempfile
from pathlib import Path

import paratope
from benchmarks import cheap
from benchmarks.harness import parser, show
from paratope.tracking.store import StudyStore

TRIAL_SECONDS = 10


def measure(cpus, seconds, folds):
    study = cheap.study(round(cpus * max(8, 40 / seconds)), sleep=seconds / folds)
    study["validation"] = {"folds": folds} if folds > 1 else {"method": "holdout"}
    study["search"]["window"] = cpus
    with tempfile.TemporaryDirectory() as workspace:
        paratope.run(study, workspace=workspace, cpus=cpus, sync=False, quiet=True)
        with StudyStore(Path(workspace, "studies/cheap")) as store:
            ends = sorted(trial.finished for trial in store.trials(0) if trial.duplicate_of is None)
    first, last = int(0.3 * len(ends)), int(0.8 * len(ends))
    rate = (last - first) / (ends[last] - ends[first])
    setting = {"logical CPUs": cpus, "trial, s": seconds, "folds": folds}
    return setting | {
        "stands for": round(cpus * TRIAL_SECONDS / seconds),
        "trials/s": rate,
        "busy": rate * seconds / cpus,
    }


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--cpus", type=int, default=50)
    arguments.add_argument("--seconds", type=float, nargs="+", default=[2, 1])
    arguments.add_argument("--folds", type=int, default=10)
    options = arguments.parse_args()
    show("Sleeping trials", [measure(options.cpus, seconds, options.folds) for seconds in options.seconds])
