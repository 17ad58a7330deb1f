"""Two cores against one, on a Ray that is already running: a study of slow trials, and one large four-island fit.

Each time is from the first trial's start to the last one's end, as the store has them.
"""

import tempfile
from pathlib import Path

import paratope
from benchmarks.harness import parser, show
from paratope.tracking.store import StudyStore


def seconds(study, cpus):
    with tempfile.TemporaryDirectory() as workspace:
        paratope.run(study, workspace=workspace, cpus=cpus, sync=False, quiet=True)
        with StudyStore(Path(workspace, "studies", study["name"])) as store:
            trials = list(store.trials(0))
    return max(trial.finished for trial in trials) - min(trial.started for trial in trials)


def main():
    data = parser(__doc__).parse_args().data
    thesis = {"population_size": 100, "selection": "roulette", "crossover": "scattered", "mutation": "gaussian"}
    islands = {"islands": 4, "generations": 60, "migration_interval": 20, "population_size": 40}
    studies = {
        "10 trials on pima": {
            "datasets": [data / "pima.csv"],
            "algorithms": {"genetic_airs_thesis": thesis | {"islands": 1}},
            "search": {"trials": 10, "pruner": "none"},
        },
        "a four-island fit on spambase": {
            "datasets": [data / "spambase.csv"],
            "algorithms": {"genetic_airs_thesis": thesis | islands | {"detectors": 0.2}},
            "search": {"trials": 1},
            "validation": {"method": "holdout"},
        },
    }
    # With a request, Ray is up before the first trial.
    common = {"name": "cores", "test": "none", "ensemble": False, "cluster": {"memory_gb": 0.01}}
    rows = []
    for name, study in studies.items():
        one, two = (seconds(study | common, cpus) for cpus in (1, 2))
        rows.append({"work": name, "1 core, s": one, "2 cores, s": two, "speed-up": one / two})
    show("Two cores against one", rows)


if __name__ == "__main__":
    main()
