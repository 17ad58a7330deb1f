"""Steady trials per second with everything logged to MLflow on SQLite: TPE over a scaled SVC, 10-fold, on wine.

Each route runs a short and a long study, each in a new process and until MLflow is complete; the rate is the extra
trials over the extra wall time, so start-up counts for nobody. The peers scale each fold once and use Paratope's fast
metrics, as Paratope does. They log no SVG, and Ray Tune no per-fold metrics. Also times `paratope --help`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import parser, show

SHORT, LONG = 20, 320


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


def paratope_route(folder, trials):
    import paratope

    study = {"name": "rate", "datasets": ["wine"], "algorithms": ["svc"], "search": {"trials": trials}, "test": "none"}
    paratope.run(study, workspace=folder, quiet=True)


def optuna_route(folder, trials):
    from benchmarks.peer_scripts import optuna_script

    def suggest(trial):
        return {
            "C": trial.suggest_float("C", 0.01, 1000, log=True),
            "gamma": trial.suggest_float("gamma", 1e-4, 1, log=True),
        }

    optuna_script(folder, trials, suggest, svc, wine_folds())


def tune_route(folder, trials):
    from benchmarks.peer_scripts import tune_script

    def space(tune):
        return {"C": tune.loguniform(0.01, 1000), "gamma": tune.loguniform(1e-4, 1)}

    tune_script(folder, trials, space, svc, wine_folds())


ROUTES = {"Paratope": "paratope_route", "study.optimize + mlflow.start_run": "optuna_route", "Ray Tune": "tune_route"}


def wall_seconds(*arguments):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - start


def study_seconds(route, trials):
    with tempfile.TemporaryDirectory() as folder:
        return wall_seconds("-c", f"from benchmarks.trial_rate import *; {route}(Path({folder!r}), {trials})")


def main():
    parser(__doc__).parse_args()
    times = {name: [study_seconds(route, trials) for trials in (SHORT, LONG)] for name, route in ROUTES.items()}
    rates = {name: (LONG - SHORT) / (long - short) for name, (short, long) in times.items()}
    rows = [
        {
            "route": name,
            f"{LONG} trials, s": times[name][1],
            "trials/s": rate,
            "Paratope is ×": rates["Paratope"] / rate,
        }
        for name, rate in rates.items()
    ]
    show("Steady trial rate", rows)
    help_seconds = min(wall_seconds(Path(sys.executable).with_name("paratope"), "--help") for _ in range(5))
    show("Start-up", [{"command": "paratope --help", "seconds": help_seconds}])


if __name__ == "__main__":
    main()
