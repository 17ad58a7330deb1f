import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn

from paratope.cli import main
from paratope.tracking.store import StudyStore

ROOT = Path(__file__).parents[2]
MOODY = "tests.pipelines.estimators.Moody"
needs_the_releases_scikit_learn = pytest.mark.skipif(
    tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9), reason="an older one cannot read its models"
)


def study(**changes):
    small = {"name": "s", "datasets": ["iris"], "algorithms": {"knn": {}}, "validation": {"folds": 3}}
    return small | {"search": {"trials": 4}, "test": "holdout", "ensemble": False} | changes


def saved(folder, written):
    (path := folder / "study.yaml").write_text(json.dumps(written | {"python_path": str(ROOT)}))
    return path


def outcome(result):
    """Everything about the trials that must not depend on how they were run."""
    return result.trials.drop(columns=["metrics.fit_time", "duration"]).to_json()


def start(*arguments, **options):
    command = [sys.executable, "-m", "paratope", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def finish(process, status=0):
    output = process.communicate(timeout=240)[0]
    assert process.returncode == status, output
    return output


def refused(capsys, *arguments):
    """Run a command in this process, and return the message with which it exits with status 2."""
    with pytest.raises(SystemExit) as exit:
        main(list(map(str, arguments)))
    assert exit.value.code == 2
    return capsys.readouterr().err


def stored_trials(workspace, name="s"):
    folder = workspace / "studies" / name
    if not (folder / "study.db").exists():
        return 0
    with StudyStore(folder) as store:
        return 0 if store.is_empty else sum(standing.finished for standing in store.standings())


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value


def mlflow_client(workspace):
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    import mlflow

    return mlflow.MlflowClient(f"sqlite:///{workspace}/mlflow.db")


def assert_mirrored_once(workspace, trials, name="s"):
    """Each trial has exactly one run, and each complete one its artifacts."""
    client = mlflow_client(workspace)
    runs = client.search_runs([client.get_experiment_by_name(name).experiment_id], max_results=5000)
    children = [run for run in runs if "paratope.trial" in run.data.tags]
    assert sorted(int(run.data.tags["paratope.trial"]) for run in children) == sorted(trials["number"])
    finished = [run for run in children if run.info.status == "FINISHED" and "accuracy" in run.data.metrics]
    assert len(finished) >= (trials["state"] == "complete").sum()
    for run in finished:
        files = {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
        assert files >= {"confusion_matrix.csv", "confusion_matrix.svg", "detectors"}
    return children


def frame(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(label=y)


def noisy(rows=150, cases=0.5, strength=1.5, seed=0):
    """Two classes that overlap, with a share of `cases`."""
    random = np.random.default_rng(seed)
    is_case = random.permutation(rows) < cases * rows
    X = random.normal(size=(rows, 4)) + strength * is_case[:, None] * [0.8, 0.6, 0, 0]
    return frame(X.round(4), np.where(is_case, "ill", "well"))


def open_store(result):
    return StudyStore(result.workspace.study(result.name))


def by_algorithm(result):
    return {row["algorithm"]: row for row in result.summary}


def command(capsys, *arguments):
    """Run a command in this process, and return all that it printed."""
    capsys.readouterr()
    main(list(map(str, arguments)))
    return "".join(capsys.readouterr())
