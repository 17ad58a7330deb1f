"""Runs studies/thesis, and prints each entry's best accuracy beside the thesis's. `--workspace` keeps the studies."""

import tempfile
import time
from pathlib import Path

import paratope
from benchmarks.harness import parser, show
from paratope.datasets import DatasetStore
from paratope.workspace import Workspace

PUBLISHED = {"iris": 96.4, "pima": 74.4, "sonar": 63.5, "genres-03": 67.7, "genres-05": 57.4, "genres-09": 46.6}
ENTRIES = ["final", "sweep", "operators", "airs", "airs-equal-reduction"]


def measure(file, workspace):
    summary = paratope.run(file, workspace=workspace, sync=False, quiet=True).summary
    scores = {row["algorithm"]: 100 * row["search_score"] for row in summary}
    return {"study": file.stem, "thesis": PUBLISHED.get(file.stem, "")} | {e: scores.get(e, "") for e in ENTRIES}


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--workspace", type=Path)
    options, start = arguments.parse_args(), time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = options.workspace or Path(scratch)
        store = DatasetStore(Workspace(workspace).datasets)
        for name in "pima", "sonar", "gtzan":
            store.assign(store.add(options.data / f"{name}.csv"))
        rows = [measure(file, workspace) for file in sorted(Path(__file__).parents[1].glob("studies/thesis/*.yaml"))]
    show(f"Accuracy, after {(time.perf_counter() - start) / 60:.0f} minutes", rows)
