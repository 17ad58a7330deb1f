"""What pruning saves: the same TPE study of Genetic AIRS (10-fold) with each pruner.

CPU time is the sum of the fits' times over the folds that were run. The scores are the winner's.
"""

import tempfile
from pathlib import Path

import paratope
from benchmarks.harness import parser, show
from paratope.tracking.store import StudyStore


def measure(source, algorithm, trials, pruner):
    study = {
        "name": "p",
        "datasets": [source],
        "algorithms": [algorithm],
        "search": {"trials": trials, "pruner": pruner},
    }
    with tempfile.TemporaryDirectory() as workspace:
        (row,) = paratope.run(study, workspace=workspace, sync=False, quiet=True).summary
        with StudyStore(Path(workspace, "studies/p")) as store:
            computed = [trial for trial in store.trials(0) if trial.duplicate_of is None]
    seconds = sum(trial.metrics["fit_time"] * len(trial.fold_losses) for trial in computed)
    return {"pruned": row["pruned"], "fit seconds": seconds, "search": row["search_score"], "test": row["test_score"]}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--algorithm", default="genetic_airs")
    arguments.add_argument("--trials", type=int, default=100)
    options, rows = arguments.parse_args(), []
    for name in ("pima", "gtzan"):
        source = options.data / f"{name}.csv"
        found = {p: measure(source, options.algorithm, options.trials, p) for p in ("none", "median", "wilcoxon")}
        rows += [
            {"data": name, "pruner": pruner} | row | {"share": row["fit seconds"] / found["none"]["fit seconds"]}
            for pruner, row in found.items()
        ]
    show(f"{options.trials} trials of {options.algorithm}", rows)


if __name__ == "__main__":
    main()
