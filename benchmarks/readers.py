"""Storing a large clean CSV file, beside `pyarrow.csv.read_csv` followed by `pyarrow.parquet.write_table`.

Each file has 49 random features and a text label. Each reader runs once in a fresh process, and is timed after its
imports. Memory is the growth of that process's peak resident size, over the table's size at 8 bytes a cell.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.harness import parser, show
from paratope.datasets import DatasetStore

FEATURES = 49
KINDS = {
    "floats, 17 digits": lambda rng, rows: rng.normal(size=rows),
    "floats, 4 decimals": lambda rng, rows: rng.normal(size=rows).round(4),
    "integers, 0 to 15": lambda rng, rows: rng.integers(16, size=rows),
}


def generate(path, kind, rows):
    rng = np.random.default_rng(0)
    columns = {f"x{index}": KINDS[kind](rng, rows) for index in range(FEATURES)}
    pyarrow.csv.write_csv(pa.table(columns | {"class": rng.choice(["a", "b", "c"], rows)}), path)


def with_pyarrow(path):
    pq.write_table(pyarrow.csv.read_csv(path), path.with_suffix(".parquet"))


def with_paratope(path):
    DatasetStore(path.parent / "datasets").add(path)


def measure(reader, path):
    resident, wall, cpu = psutil.Process().memory_info().rss, time.perf_counter(), time.process_time()
    reader(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - wall, time.process_time() - cpu, peak - resident


def in_fresh_process(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def compare(kind, rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        in_fresh_process(generate, path, kind, rows)
        peer_wall, peer_cpu, peer_memory = in_fresh_process(measure, with_pyarrow, path)
        wall, cpu, memory = in_fresh_process(measure, with_paratope, path)
    table_bytes = 8 * rows * (FEATURES + 1)
    return {
        "cells": kind,
        "seconds": wall,
        "pyarrow's": peer_wall,
        "ratio": wall / peer_wall,
        "CPU ratio": cpu / peer_cpu,
        "memory / table": memory / table_bytes,
        "pyarrow's memory / table": peer_memory / table_bytes,
    }


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=1_000_000)
    rows = arguments.parse_args().rows
    show(f"Storing {rows:,} × {FEATURES + 1} cells (lower is better)", [compare(kind, rows) for kind in KINDS])
