"""The commands and the readers, each in a new process: wall seconds / the peak MB of the largest process.

A peak is never below this process's own, about 185 MB. Studies are of default-space AIRS, 5-fold, run with --no-sync so
that `sync` is timed apart. Readers store 20 features.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import parser, show

STUDIES = {
    "200 rows, 10 trials": (200, 10),
    "2,000 rows, 50 trials": (2000, 50),
    "20,000 rows, 50 trials": (20_000, 50),
}
STUDIES |= {"2,000 rows, 500 trials": (2000, 500)}
FILES = ["t.csv", "t.csv.gz", "semicolons.csv", "spaces.txt", "t.parquet", "t.arff", "t.xlsx"]


def write(rows, names):
    from benchmarks.shapes import table

    X, y = table(rows)
    frame = X.round(4).assign(label=y)
    attributes = "".join(f"@attribute {name} numeric\n" for name in X) + "@attribute label {0,1,2}\n"
    for name in map(Path, names):
        if name.suffix in (".parquet", ".xlsx"):
            (frame.to_parquet if name.suffix == ".parquet" else frame.to_excel)(name, index=False)
        elif name.suffix == ".arff":
            name.write_text(f"@relation t\n{attributes}@data\n{frame.to_csv(index=False, header=False)}")
        else:
            dialect = {"semicolons": {"sep": ";", "decimal": ","}, "spaces": {"sep": " "}}.get(name.stem, {})
            frame.to_csv(name, index=False, **dialect)


def prepare(folder, rows, names):
    """In another process, since a child's peak memory starts from its parent's."""
    paths = [str(Path(folder, name)) for name in names]
    subprocess.run([sys.executable, "-c", f"from benchmarks.commands import write; write({rows}, {paths})"], check=True)


def timed(folder, command):
    start, quiet = time.perf_counter(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, "-m", "paratope", *command.split()], cwd=folder, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return f"{time.perf_counter() - start:.1f} / {usage.ru_maxrss / 1e3:.0f}"


def study(rows, trials):
    commands = [
        f"run t.csv --algorithm airs --trials {trials} --set validation.folds=5 --no-sync",
        "status t",
        "sync t",
        "export t --out out",
        "predict out/t/airs/model t.csv --out labels.csv",
        "report t --no-sync",
    ]
    with tempfile.TemporaryDirectory() as folder:
        prepare(folder, rows, ["t.csv"])
        return {command.split()[0]: timed(folder, command) for command in commands}


def reading(rows):
    with tempfile.TemporaryDirectory() as folder:
        prepare(folder, rows, FILES)
        return {name: timed(folder, f"data add {name} --name t --workspace {name}.workspace") for name in FILES}


if __name__ == "__main__":
    parser(__doc__).parse_args()
    show("Commands", [{"study": name} | study(*size) for name, size in STUDIES.items()])
    show("data add", [{"rows": f"{rows:,}"} | reading(rows) for rows in (200, 10_000, 100_000)])
