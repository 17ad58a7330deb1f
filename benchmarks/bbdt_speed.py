"""Speed of enumerating and selecting diagnostic tests, in CPU seconds on one thread.

Enumeration: Paratope and PySAT's Hitman get the same minimal difference sets of dermatology (a missing value counts as
a value) and list all their minimal hitting sets. Then random families, up to a million tests each.
Column search: the default `select_tests` on the paper's seven matrices.
GA: the paper's GA on a 1000 x 100 matrix with a population of 100, counted as population x generations per second.
pymoo and DEAP get a fitness that evaluates a whole generation in NumPy, and their own operators.
"""

import random

import numpy as np
import pandas as pd
from deap import algorithms, base, creator, tools
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.optimize import minimize
from pysat.examples.hitman import Hitman

from benchmarks.harness import cpu_seconds, load, parser, show
from paratope.algorithms.bbdt import TestSelector, irredundant_tests, random_tests
from paratope.algorithms.bbdt.hitting_sets import minimal_hitting_sets
from paratope.algorithms.evolution.bits import pack

PAPERS_BEST = {(1000, 50): 84.08, (1000, 100): 84.47, (1000, 200): 84.63, (1000, 300): 84.75, (1000, 400): 84.74}
PAPERS_BEST |= {(1000, 500): 84.78, (2000, 500): 84.84}
POPULATION, N_SELECT = 100, 300


def count_hitting_sets(sets, most=10**6):
    count = 0
    for batch in minimal_hitting_sets(pack(sets).T.copy()):
        if (count := count + len(batch)) > most:
            break
    return count


def minimal_difference_sets(X, y):
    codes = X.apply(lambda column: pd.factorize(column)[0]).to_numpy()
    a, b = np.nonzero(y[:, None] < y)
    sets, minimal = np.unique(codes[a] != codes[b], axis=0), []
    sets = sets[np.argsort(sets.sum(axis=1), kind="stable")]
    while len(sets):
        minimal.append(sets[0])
        sets = sets[~sets[:, sets[0]].all(axis=1)]
    return np.array(minimal)


def count_by_hitman(sets):
    with Hitman(bootstrap_with=[np.flatnonzero(row).tolist() for row in sets], htype="lbx") as hitman:
        return sum(1 for _ in hitman.enumerate())


def enumeration(folder):
    X, y = load(folder, "dermatology")
    sets = minimal_difference_sets(X, y)
    ours, count = cpu_seconds(lambda: count_hitting_sets(sets), 5)
    whole, tests = cpu_seconds(lambda: irredundant_tests(X, y, missing="value"))
    theirs, their_count = cpu_seconds(lambda: count_by_hitman(sets), 1)
    assert count == their_count == len(tests)
    row = {"tests": count, "Paratope": ours, "Hitman": theirs, "ratio": theirs / ours, "from the table": whole}
    show("Enumeration on dermatology", [row])

    rows = []
    for n_sets, n_features, density in (
        (200, 50, 0.5),
        (1000, 30, 0.5),
        (5000, 40, 0.5),
        (1000, 50, 0.7),
        (300, 100, 0.8),
    ):
        sets = np.random.default_rng(0).random((n_sets, n_features)) < density
        seconds, count = cpu_seconds(lambda sets=sets: count_hitting_sets(sets))
        rows.append(
            {"sets": n_sets, "features": n_features, "density": density, "million tests/s": count / seconds / 1e6}
        )
    show("Enumeration on random families", rows)


def column_search():
    rows = []
    for shape, papers_best in PAPERS_BEST.items():
        tests = random_tests(*shape)
        seconds, best = cpu_seconds(lambda tests=tests: TestSelector(coefficient_seed=0).fit(tests).selection_, 2)
        fitness = {"fitness": f"{best.fitness:.2f}", "paper's best": f"{papers_best:.2f}"}
        rows.append({"matrix": shape, **fitness, "proven": best.proven, "seconds": seconds})
    show("Column search", rows)


def numpy_fitness(tests):
    matrix, m = tests.astype(np.float32), tests.shape[1]
    per_test = tests @ np.random.default_rng(0).random((3, m)).T
    terms = (per_test / per_test.sum(axis=0) @ [-15, 10, 5]).astype(np.float32)

    def fitness(genomes):
        genomes = np.asarray(genomes, np.float32)
        size, counts = genomes.sum(axis=1), genomes @ matrix
        columns = 40 * (m - (counts == size[:, None]).sum(axis=1)) + 30 * (counts > 0).sum(axis=1)
        return columns / m + 15 + genomes @ terms + 100 * (size - N_SELECT) ** 2

    return fitness


def run_pymoo(fitness, start, generations):
    class Selection(Problem):
        def _evaluate(self, genomes, out, *args, **kwargs):
            out["F"] = fitness(genomes)

    operators = {"crossover": TwoPointCrossover(prob=0.9), "mutation": BitflipMutation(prob_var=1 / start.shape[1])}
    ga = GA(pop_size=POPULATION, sampling=start, eliminate_duplicates=False, **operators)
    minimize(Selection(n_var=start.shape[1], n_obj=1, xl=0, xu=1, vtype=bool), ga, ("n_gen", generations), seed=0)


def run_deap(fitness, start, generations):
    random.seed(0)
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / start.shape[1])
    toolbox.register("clone", lambda genome: creator.Genome(genome))
    population = [creator.Genome(row.tobytes()) for row in start]
    for _ in range(generations):
        for genome, value in zip(population, fitness(population), strict=True):
            genome.fitness.values = (value,)
        children = algorithms.varAnd(tools.selTournament(population, POPULATION - 1, 6), toolbox, 0.9, 0.1)
        population = tools.selBest(population, 1) + children


def genetic():
    creator.create("Fitness", base.Fitness, weights=(-1.0,))
    creator.create("Genome", bytearray, fitness=creator.Fitness)
    tests = random_tests(1000, 100)
    fitness, start = numpy_fitness(tests), np.random.default_rng(0).random((POPULATION, 1000)) < N_SELECT / 1000
    selector = TestSelector(method="genetic", population_size=POPULATION, coefficient_seed=0, random_state=0)
    runs = {
        "Paratope": (1000, lambda: selector.fit(tests)),
        "pymoo": (100, lambda: run_pymoo(fitness, start, 100)),
        "DEAP": (100, lambda: run_deap(fitness, start, 100)),
    }
    rates = {name: POPULATION * generations / cpu_seconds(run)[0] for name, (generations, run) in runs.items()}
    show("GA", [{"": name, "evaluations/s": rate, "ratio": rates["Paratope"] / rate} for name, rate in rates.items()])


if __name__ == "__main__":
    enumeration(parser(__doc__).parse_args().data)
    column_search()
    genetic()
