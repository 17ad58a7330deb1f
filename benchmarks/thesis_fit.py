"""The speed of the thesis's Genetic AIRS, in CPU time on one thread.

Kernel: multiply-adds per second of the whole fitness of 50 genomes, beside sgemm on two 1,024 × 1,024 matrices.
Fit: all classes of a data set, with a population of 50 for 100 generations. All three evaluate as many genomes, and
their final objective (lower is better; the mean of 5 seeds) is measured by the same float64 code.
"""

import numpy as np

from benchmarks.harness import arrays, cpu_seconds, parser, show
from benchmarks.peer_gas import hinge, numpy_detectors, pymoo_detectors, thesis_model
from paratope.algorithms import GeneticAIRS

SHAPES = {"pima": (450, 360, 8), "sonar": (100, 80, 60), "letter": (700, 560, 16)}
SETTINGS = {"emax": 0.05, "population_size": 50}


def kernel():
    rng, rows = np.random.default_rng(0), []
    square = rng.random((1024, 1024), np.float32)
    sgemm = 1024**3 / cpu_seconds(lambda: square @ square, 20)[0]
    for name, (n_rows, count, n_features) in SHAPES.items():
        (search,) = GeneticAIRS.thesis(detectors=count).prepare(rng.random((n_rows, n_features)), np.zeros(n_rows))
        genomes = search.encoding.sample(50, rng)
        rate = 50 * n_rows * count * n_features / cpu_seconds(lambda s=search, g=genomes: s.problem.evaluate(g), 200)[0]
        rows.append(
            {"rows × detectors × features": f"{name}: {SHAPES[name]}", "10⁹/s": rate / 1e9, "of sgemm": rate / sgemm}
        )
    show(f"Fitness kernel; sgemm reaches {sgemm / 1e9:.0f} × 10⁹/s", rows)


def fits(X, y):
    def objective(model):
        groups = ((X[y == label], model.detectors_[model.detector_labels_ == label]) for label in np.unique(y))
        return sum(hinge(rows, detectors, SETTINGS["emax"]) for rows, detectors in groups)

    def measure(fit):
        runs = [cpu_seconds(lambda seed=seed: fit(seed), 1) for seed in range(5)]
        return min(seconds for seconds, _ in runs), np.mean([objective(model) for _, model in runs])

    ours, reached = measure(lambda seed: GeneticAIRS.thesis(random_state=seed, **SETTINGS).fit(X, y))
    row = {"seconds": ours, "objective": reached}
    for name, evolve in (("NumPy", numpy_detectors), ("pymoo", pymoo_detectors)):
        seconds, reached = measure(lambda seed, evolve=evolve: thesis_model(evolve, X, y, seed=seed, **SETTINGS))
        row |= {f"× {name}": seconds / ours, f"{name}'s objective": reached}
    return row


if __name__ == "__main__":
    folder = parser(__doc__).parse_args().data
    kernel()
    show("A whole fit", [{"data": name} | fits(*arrays(folder, name)) for name in ("iris", "pima", "sonar", "gtzan")])
