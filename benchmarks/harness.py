"""What the benchmarks share: arguments, data, timing and tables."""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data", type=Path, required=True, help="folder of CSV files with the label in `class`")
    return arguments


def load(folder, name):
    table = pd.read_csv(folder / f"{name}.csv")
    return table.drop(columns="class"), table["class"].to_numpy()


def arrays(folder, name):
    """A numeric data set with each column scaled to [0, 1] and its classes numbered, as the peers need it."""
    X, y = load(folder, name)
    return minmax_scale(X), np.unique(y, return_inverse=True)[1]


def folds_of(X, y, count=10, seed=0):
    with warnings.catch_warnings(action="ignore"):  # about rare classes
        splits = list(StratifiedKFold(count, shuffle=True, random_state=seed).split(X, y))
    return [(X.take(a, axis=0), y[a], X.take(b, axis=0), y[b]) for a, b in splits]


def with_mean(rows):
    first, *names = rows[0]
    return [*rows, {first: "mean"} | {name: float(np.mean([row[name] for row in rows])) for name in names}]


def cpu_seconds(work, repeats=3):
    """The least CPU time that `work()` takes on one thread, and what it returned."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            result = work()
            times.append(time.process_time() - start)
    return min(times), result


def show(title, rows):
    """Print a list of dicts as a Markdown table."""
    print(f"\n{title}\n\n| {' | '.join(rows[0])} |\n|{'---|' * len(rows[0])}")
    for row in rows:
        print(f"| {' | '.join(_cell(value) for value in row.values())} |", flush=True)


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return str(value)
