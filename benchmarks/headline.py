"""One study of the thesis's Genetic AIRS on pima, 10-fold, from the process's start until MLflow is complete.

The peer is Ray Tune with OptunaSearch and its MLflow callback around the batched NumPy GA, the fastest that we have.
It has the same cores, and is given the configurations that Paratope tried; no trial is pruned. The space is the
catalog's, with the operators fixed at those that the NumPy GA has. `--trials 50` takes some minutes.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

from joblib import cpu_count

from benchmarks.harness import arrays, folds_of, parser, show
from benchmarks.trial_rate import wall_seconds

FIXED = {"init": "mean", "selection": "stochastic_uniform", "crossover": "scattered", "mutation": "gaussian"}
SEARCHED = ["population_size", "elite_count", "k", "emax", "crossover_fraction"]


def peer(data, folder):
    from benchmarks.peer_gas import numpy_detectors, thesis_model
    from benchmarks.peer_scripts import tune_script

    def space(tune):
        counts = {"population_size": tune.randint(20, 201), "elite_count": tune.randint(1, 11)}
        return counts | {
            "k": tune.randint(1, 12),
            "emax": tune.uniform(0, 0.3),
            "crossover_fraction": tune.uniform(0, 1),
        }

    def make_fit(params):
        return partial(thesis_model, numpy_detectors, **params)

    points = json.loads((folder / "points.json").read_text())
    found = tune_script(folder, len(points), space, make_fit, folds_of(*arrays(data, "pima")), cpu_count(), points)
    (folder / "scores.json").write_text(json.dumps([metrics["accuracy"] for metrics in found]))


def main():
    import paratope

    arguments = parser(__doc__)
    arguments.add_argument("--trials", type=int, default=10)
    options = arguments.parse_args()
    data = options.data.resolve()
    study = {"name": "headline", "datasets": [str(data / "pima.csv")], "algorithms": {"genetic_airs_thesis": FIXED}}
    study |= {"search": {"trials": options.trials, "pruner": "none"}, "validation": {"folds": 10}}
    study |= {"test": "none", "ensemble": False}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "study.yaml").write_text(json.dumps(study))
        ours = wall_seconds("-m", "paratope", "run", folder / "study.yaml", "--workspace", folder / "ours")
        trials = paratope.StudyResult("headline", folder / "ours").trials
        points = trials[[f"params.{name}" for name in SEARCHED]].set_axis(SEARCHED, axis=1).to_dict("records")
        (folder / "points.json").write_text(json.dumps(points))
        theirs = wall_seconds("-c", f"from benchmarks.headline import *; peer(Path({str(data)!r}), Path({scratch!r}))")
        scores = json.loads((folder / "scores.json").read_text())
    rows = [
        {"route": route, "seconds": seconds, "×": seconds / ours, "best": max(found), "mean": sum(found) / len(found)}
        for route, seconds, found in (
            ("Paratope", ours, list(trials["metrics.accuracy"])),
            ("Ray Tune + NumPy GA", theirs, scores),
        )
    ]
    show(f"{options.trials} trials on pima", rows)


if __name__ == "__main__":
    main()
