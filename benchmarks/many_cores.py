"""A simulation of how many cores one driver keeps busy: a Ray of many logical CPUs on this machine, whose fits sleep.

Each trial sleeps 10 s in all, over its folds, under TPE. Busy is the time slept over CPUs × wall time, between the ends
of the trials at 30% and 80% of the study, when every worker has started. Each logical CPU is a process of about 150 MB,
and they all share this machine's real cores with the driver and Ray.
"""

import tempfile
from pathlib import Path

import paratope
from benchmarks import cheap
from benchmarks.harness import parser, show
from paratope.tracking.store import StudyStore

TRIAL_SECONDS = 10


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--cpus", type=int, default=100)
    arguments.add_argument("--folds", type=int, default=10)
    options = arguments.parse_args()
    study = cheap.study(12 * options.cpus, sleep=TRIAL_SECONDS / options.folds) | {
        "validation": {"folds": options.folds}
    }
    study["search"]["window"] = options.cpus
    with tempfile.TemporaryDirectory() as workspace:
        paratope.run(study, workspace=workspace, cpus=options.cpus, sync=False)
        with StudyStore(Path(workspace, "studies/cheap")) as store:
            ends = sorted(trial.finished for trial in store.trials(0) if trial.duplicate_of is None)
    first, last = int(0.3 * len(ends)), int(0.8 * len(ends))
    rate = (last - first) / (ends[last] - ends[first])
    show(
        "Sleeping trials",
        [{"logical CPUs": options.cpus, "trials/s": rate, "busy": rate * TRIAL_SECONDS / options.cpus}],
    )


if __name__ == "__main__":
    main()
