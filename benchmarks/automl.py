"""A study with a time budget beside FLAML, AutoGluon and two untuned models, on the tables that chose no default.

A third of each table is held out. Every tool gets the same cores and the other rows as a CSV file, aims at the log
loss, and writes probabilities for the held-out rows. Seconds are wall time for all of that, start-up included.
Paratope's budget covers its start-up and its own test; the peers' budgets begin after their imports.

The peers need environments of their own. Neither has Ray, so AutoGluon fits its folds in turn, each on all the cores.

    python -m venv flaml && flaml/bin/pip install "flaml[automl]" catboost
    python -m venv autogluon && autogluon/bin/pip install "autogluon.tabular[lightgbm,catboost,xgboost,fastai]"
    autogluon/bin/pip install "plum-dispatch<2.10"  # with 2.11, AutoGluon's fastai models fail and are skipped
    python -m benchmarks.automl --data DATA --flaml flaml/bin/python --autogluon autogluon/bin/python

Each result is added to `--results` as it comes, and one that is there already is not run again.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks import automl_report, suite
from benchmarks.harness import parser

TOOLS = ["paratope", "flaml", "autogluon", "autogluon_best", "catboost", "genetic_airs"]
PEER_SCRIPT = Path(__file__).absolute().with_name("automl_peer.py")
PATIENCE = 900  # seconds beyond its budget, after which a tool has failed


def arguments():
    found = parser(__doc__)
    found.add_argument("--tables", nargs="+", default=suite.SET_ASIDE)
    found.add_argument("--tools", nargs="*", choices=TOOLS, help="by default all that can run, but autogluon_best")
    found.add_argument("--flaml", type=Path, help="the Python of FLAML's environment")
    found.add_argument("--autogluon", type=Path, help="the Python of AutoGluon's environment")
    found.add_argument("--seconds", type=int, nargs="+", default=[60], help="one budget or several")
    found.add_argument("--best-seconds", type=int, default=300, help="the budget of autogluon_best")
    found.add_argument("--cores", type=int, default=2)
    found.add_argument("--results", type=Path, default=Path("automl.jsonl"))
    found.add_argument("--figure", type=Path, help="an SVG file for the figure of score against time")
    options = found.parse_args()
    options.suite = suite.beside(options.data)
    options.pythons = dict.fromkeys(TOOLS, Path(sys.executable))
    options.pythons |= {"flaml": options.flaml, "autogluon": options.autogluon, "autogluon_best": options.autogluon}
    if options.tools is None:
        options.tools = [tool for tool in TOOLS if options.pythons[tool] and tool != "autogluon_best"]
    if not all(options.pythons[tool] for tool in options.tools):
        found.error("Give the peers' interpreters with --flaml and --autogluon.")
    return options


def budgets(tool, options):
    """In seconds; 0 for a model that is fitted once."""
    return {"catboost": [0], "genetic_airs": [0], "autogluon_best": [options.best_seconds]}.get(tool, options.seconds)


def commands(tool, python, budget, cores):
    """What turns train.csv and held.csv into out.csv."""
    if tool != "paratope":
        return [[python, PEER_SCRIPT, tool, "train.csv", "held.csv", "out.csv", str(budget), str(cores)]]
    study = ["--name", "study", "--target", "class", "--objective", "log_loss", "--timeout", str(budget), "--no-sync"]
    return [
        [python, "-m", "paratope", "run", "train.csv", *study, "--cpus", str(cores)],
        [python, "-m", "paratope", "predict", "study", "held.csv", "--out", "out.csv"],
    ]


def measure(table, tool, budget, options):
    X, y = suite.load(options.suite, table)
    X_train, X_held, y_train, y_held = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=0)
    log = options.results.with_suffix(".logs") / f"{table}.{tool}.{budget}.txt"
    log.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder, log.open("w") as output:
        X_train.copy().assign(**{"class": y_train}).to_csv(Path(folder, "train.csv"), index=False)
        X_held.to_csv(Path(folder, "held.csv"), index=False)
        start = time.perf_counter()
        for command in commands(tool, options.pythons[tool].absolute(), budget, options.cores):
            subprocess.run(command, cwd=folder, stdout=output, stderr=output, check=True, timeout=budget + PATIENCE)
        seconds = time.perf_counter() - start
        return {"seconds": seconds} | scores(pd.read_csv(Path(folder, "out.csv")), y_held, np.unique(y))


def scores(answers, y, classes):
    """The Brier score is the sum over the classes. A class that a tool left out has probability 0."""
    probabilities = answers.reindex(columns=[f"probability.{label}" for label in classes], fill_value=0).to_numpy(float)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-3)
    is_true = y[:, None] == classes
    return {
        "brier": np.square(probabilities - is_true).sum(axis=1).mean(),
        "log_loss": -np.log(probabilities[is_true].clip(1e-15)).mean(),
        "accuracy": np.mean(classes[probabilities.argmax(axis=1)] == y),
    }


def recorded(options):
    """The results so far, on the chosen tables and this number of cores."""
    options.results.touch()
    results = map(json.loads, options.results.read_text().splitlines())
    return [result for result in results if result["table"] in options.tables and result["cores"] == options.cores]


def run_missing(options):
    """Returns the runs that failed."""
    done = {(result["table"], result["tool"], result["budget"]) for result in recorded(options)}
    runs = [(table, tool, b) for table in options.tables for tool in options.tools for b in budgets(tool, options)]
    failed = []
    for table, tool, budget in runs:
        if (table, tool, budget) in done:
            continue
        result = {"table": table, "tool": tool, "budget": budget, "cores": options.cores}
        try:
            result |= measure(table, tool, budget, options)
        except subprocess.SubprocessError:
            failed.append(f"{tool} on {table}")
            continue
        with options.results.open("a") as file:
            print(json.dumps(result), file=file)
        print(json.dumps(result), file=sys.stderr, flush=True)
    return failed


if __name__ == "__main__":
    options = arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    failed = run_missing(options)
    results = pd.DataFrame(recorded(options))
    if len(results):
        automl_report.print_tables(results)
    if len(results) and options.figure:
        automl_report.draw(results, options.figure)
    sys.exit(f"Failed: {', '.join(failed)}. See {options.results.with_suffix('.logs')}." if failed else 0)
