"""Steady trials per second with everything logged to MLflow on SQLite: TPE over a scaled SVC, 10-fold, on wine.

All routes are held to the same cores, one and then two. Each runs a short and a long study, in a new process and until
MLflow is complete; the rate is the extra trials over the extra wall time, so start-up counts for nobody. No trial is
pruned. The peers scale each fold once and use Paratope's fast metrics. They compute no probabilities, and log no SVG
and no data set; Ray Tune logs no metric by fold. Also times `paratope --help`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import parser, show


def wine_folds():
    from sklearn.datasets import load_wine
    from sklearn.model_selection import StratifiedKFold
    from sklearn.preprocessing import StandardScaler

    X, y = load_wine(return_X_y=True)
    scaled = ((StandardScaler().fit(X[a]).transform(X), a, b) for a, b in StratifiedKFold(10, shuffle=True).split(X, y))
    return [(Z[a], y[a], Z[b], y[b]) for Z, a, b in scaled]


def svc(params):
    from sklearn.svm import SVC

    return lambda X, y: SVC(**params).fit(X, y)


def paratope_route(folder, trials, cores):
    import paratope

    study = {"name": "rate", "datasets": ["wine"], "algorithms": ["svc"], "test": "none", "ensemble": False}
    study |= {"search": {"trials": trials, "pruner": "none"}, "validation": {"folds": 10}}
    paratope.run(study, workspace=folder, cpus=cores, quiet=True)


def optuna_route(folder, trials, cores):
    from benchmarks.peer_scripts import optuna_script

    def suggest(trial):
        return {
            "C": trial.suggest_float("C", 0.01, 1000, log=True),
            "gamma": trial.suggest_float("gamma", 1e-4, 1, log=True),
        }

    optuna_script(folder, trials, suggest, svc, wine_folds(), cores)


def tune_route(folder, trials, cores):
    from benchmarks.peer_scripts import tune_script

    def space(tune):
        return {"C": tune.loguniform(0.01, 1000), "gamma": tune.loguniform(1e-4, 1)}

    tune_script(folder, trials, space, svc, wine_folds(), cores)


# Each route's function, and the trials of its two studies. Paratope's short one must be long enough to start Ray.
ROUTES = {
    "Paratope": ("paratope_route", 320, 920),
    "study.optimize + mlflow.start_run": ("optuna_route", 20, 220),
    "Ray Tune": ("tune_route", 20, 120),
}


def wall_seconds(*arguments):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - start


def rate(route, short, long, cores):
    seconds = {}
    for trials in (short, long):
        with tempfile.TemporaryDirectory() as folder:
            call = f"{route}(Path({folder!r}), {trials}, {cores})"
            seconds[trials] = wall_seconds("-c", f"from benchmarks.trial_rate import *; {call}")
    return (long - short) / (seconds[long] - seconds[short])


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    available = sorted(os.sched_getaffinity(0))
    for cores in arguments.parse_args().cores:
        os.sched_setaffinity(0, available[:cores])  # which every process below inherits
        rates = {name: rate(*route, cores) for name, route in ROUTES.items() if cores > 1 or name != "Ray Tune"}
        rows = [{"route": name, "trials/s": it, "Paratope is ×": rates["Paratope"] / it} for name, it in rates.items()]
        show(f"Steady trial rate on {cores} core{'s' * (cores > 1)}", rows)
    help_seconds = min(wall_seconds(Path(sys.executable).with_name("paratope"), "--help") for _ in range(5))
    show("Start-up", [{"command": "paratope --help", "seconds": help_seconds}])


if __name__ == "__main__":
    main()
