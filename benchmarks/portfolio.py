"""Choose each algorithm's portfolio, the first trials of a search, and write it into the catalog.

Each algorithm tries the same quasi-random configurations on the suite's development tables, cut to at most 1,200 rows,
and is scored on a third of each. The portfolio is built greedily: each further configuration is the one that most
lowers the mean over the tables of the best log loss so far, as a ratio to the default's. The tables that are set aside
play no part.
"""

import tempfile
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML, CommentedMap

import paratope
from benchmarks import suite
from benchmarks.harness import parser, show
from paratope.pipelines.spec import catalog
from paratope.tracking.store import StudyStore

SIZE = 4
MOST_ROWS = 1200
LEAST_GAIN = 0.001


def tables(folder):
    for name in suite.development(folder):
        X, y = suite.load(folder, name)
        table = X.copy().assign(label=y).sample(min(len(X), MOST_ROWS), random_state=0)
        yield {"source": table, "name": name, "target": "label"}


def losses_of(algorithm, datasets, candidates):
    """The configurations, and the logarithms of their losses over the default's: tables × configurations."""
    # Those that vote have probabilities of 0, and no useful log loss.
    objective = "log_loss" if algorithm in ("genetic_airs", *catalog.installed_baselines()) else "brier"
    study = {
        "name": algorithm,
        "datasets": datasets,
        "algorithms": [algorithm],
        "task": "classification",
        "search": {"trials": candidates + 1, "sampler": "qmc", "pruner": "none", "objectives": [objective]},
        "validation": {"method": "holdout", "fraction": 1 / 3},
        "test": "none",
        "ensemble": False,
    }
    with tempfile.TemporaryDirectory() as workspace:
        paratope.run(study, workspace=workspace, cpus=1, sync=False, quiet=True)
        with StudyStore(Path(workspace, "studies", algorithm)) as store:
            searches = [list(store.trials(search.id)) for search in store.searches()]
    losses = np.array([[trial.losses[0] if trial.losses else np.inf for trial in trials] for trials in searches])
    losses = losses[np.isfinite(losses[:, 0])]
    return [trial.params for trial in searches[0]], np.log(losses / losses[:, :1])


def greedy(losses):
    chosen, best = [], losses[:, 0]
    for _ in range(SIZE):
        means = np.minimum(losses, best[:, None]).mean(axis=0)
        if best.mean() - means.min() < LEAST_GAIN:
            break
        chosen.append(int(means.argmin()))
        best = np.minimum(best, losses[:, chosen[-1]])
    return chosen, float(np.exp(best.mean()))


def write(algorithm, points):
    yaml, path = YAML(), Path(catalog.__file__).with_name(f"{algorithm}.yaml")
    yaml.width = 1000
    yaml.indent(sequence=4, offset=2)
    documents = list(yaml.load_all(path))
    entry = next(document for document in documents if document["task"] == "classification")
    searched = [name for name, values in entry["space"].items() if isinstance(values, list | dict)]
    entry["portfolio"] = [
        CommentedMap({name: rounded(point[name]) for name in searched if name in point}) for point in points
    ]
    for point in entry["portfolio"]:
        point.fa.set_flow_style()
    yaml.dump_all(documents, path)


def rounded(value):
    return float(f"{value:.3g}") if isinstance(value, float) else value


def main():
    classifiers = [name for name in catalog.names() if "classification" in catalog.entries(name)]
    arguments = parser(__doc__)
    arguments.add_argument("algorithms", nargs="+", choices=classifiers)
    arguments.add_argument("--candidates", type=int, default=32)
    options = arguments.parse_args()
    datasets, rows = list(tables(suite.beside(options.data))), []
    for algorithm in options.algorithms:
        configurations, losses = losses_of(algorithm, datasets, options.candidates)
        chosen, ratio = greedy(losses)
        write(algorithm, [configurations[number] for number in chosen])
        rows.append({"algorithm": algorithm, "configurations": len(chosen), "best of them over the default": ratio})
    show("Portfolios", rows)


if __name__ == "__main__":
    main()
