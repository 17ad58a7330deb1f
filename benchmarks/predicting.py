"""`paratope predict` with an AIRS model of 30 features, in a new process: CPU seconds and peak memory by file size.

With `--beside DIR`, the Paratope in that folder, such as a checkout of an earlier release, trains the model and labels
the same files.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import parser, show

HERE = Path(__file__).parents[1]
WRITE = """
import sys, numpy as np, pyarrow as pa, pyarrow.csv, pyarrow.parquet
rows, path = int(sys.argv[1]), sys.argv[2]
values = np.random.default_rng(0).normal(size=(30, rows)).round(4)
table = pa.table({f"x{i}": column for i, column in enumerate(values)} | {"class": np.where(values[0] > 0, "a", "b")})
(pyarrow.csv.write_csv if path.endswith(".csv") else pyarrow.parquet.write_table)(table, path)
"""


def write(folder, rows, name):
    """In another process, since a child's peak memory starts from its parent's."""
    subprocess.run([sys.executable, "-c", WRITE, str(rows), name], cwd=folder, check=True)


def measured(source, folder, command):
    environment = os.environ | {"PYTHONPATH": str(source)}
    arguments = [sys.executable, "-m", "paratope", *command.split()]
    process = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


def compare(folder, rows, name, beside):
    write(folder, rows, name)
    command, repeats = f"predict out/train/airs/model {name} --out labels.csv", 5 if rows < 1000 else 1
    seconds, memory = min(measured(HERE, folder, command) for _ in range(repeats))
    result = {"rows": f"{rows:,}", "file": name, "seconds": seconds, "MB": memory}
    if beside:
        other_seconds, other_memory = min(measured(beside, folder, command) for _ in range(repeats))
        result |= {"its seconds": other_seconds, "its MB": other_memory, "time ratio": seconds / other_seconds}
    return result


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--beside", type=Path)
    beside = arguments.parse_args().beside
    with tempfile.TemporaryDirectory() as folder:
        write(folder, 500, "train.csv")
        measured(beside or HERE, folder, "run train.csv --algorithm airs --trials 1 --no-sync")
        measured(beside or HERE, folder, "export train --out out --no-optuna")
        files = [
            (100, "new.csv"),
            *((rows, name) for name in ("new.csv", "new.parquet") for rows in (500_000, 2_000_000)),
        ]
        show("predict", [compare(folder, rows, name, beside) for rows, name in files])
