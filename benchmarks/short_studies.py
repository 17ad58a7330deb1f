"""Short studies from the command line, beside the Paratope in `--beside DIR`, such as a checkout of release 0.1.0.

Wall seconds, each in a new process and a new workspace, after one run that compiles the kernels. "Equal settings" are
the defaults of 0.1.0: ten folds, a holdout, and neither racing nor an ensemble.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import parser, show

HERE = Path(__file__).parents[1]
IRIS = "iris --algorithm airs --trials 10"
EQUAL = "--set test=holdout --set search.pruner=none --set ensemble=false"


def seconds(source, study):
    command = [sys.executable, "-m", "paratope", "run", *study.split(), "--no-sync"]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": source}, check=True, capture_output=True)
        return time.perf_counter() - start


def compare(name, study, settings, repeats, beside):
    row = {"study": name, "seconds": min(seconds(HERE, f"{study} {settings}") for _ in range(repeats))}
    if beside:
        row["its seconds"] = min(seconds(beside.absolute(), study) for _ in range(repeats))
        row["ratio"] = row["seconds"] / row["its seconds"]
    return row


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--beside", type=Path)
    options = arguments.parse_args()
    compare("", "iris --trials 1", "", 1, options.beside)
    studies = {
        "10 trials of AIRS on iris, equal settings": (IRIS, EQUAL, 3),
        "The same, each with its defaults": (IRIS, "", 3),
        "The default study on sonar": (str(options.data.absolute() / "sonar.csv"), "", 1),
    }
    show("Short studies", [compare(name, *study, options.beside) for name, study in studies.items()])
