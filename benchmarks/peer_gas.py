"""The thesis's GA as a researcher would write it: in batched float32 NumPy, or with pymoo."""

import numpy as np
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.mutation import Mutation
from pymoo.core.problem import Problem
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

SPREAD, GENERATIONS = 0.05, 100


def hinge(rows, detectors, emax):
    return np.maximum(cdist(rows, detectors).min(axis=1) / np.sqrt(rows.shape[1]) - emax, 0).sum()


def first_population(rows, size, rng):
    shape = size, max(1, round(0.8 * len(rows))), rows.shape[1]
    return (rows.mean(axis=0) + SPREAD * (2 * rng.random(shape, np.float32) - 1)).clip(0, 1).reshape(size, -1)


def numpy_detectors(rows, emax, population_size, elite_count=2, crossover_fraction=0.8, seed=0):
    rows, rng = rows.astype(np.float32), np.random.default_rng(seed)
    norms, children = np.square(rows).sum(axis=1), population_size - elite_count
    pairs = round(crossover_fraction * children)

    def evaluate(genomes):
        detectors = genomes.reshape(-1, rows.shape[1])
        squared = detectors @ (-2 * rows.T)
        squared += np.einsum("ij,ij->i", detectors, detectors)[:, None]
        nearest = squared.reshape(len(genomes), -1, len(rows)).min(axis=1) + norms
        return np.maximum(np.sqrt(np.maximum(nearest, 0) / rows.shape[1]) - emax, 0).sum(axis=1)

    wheel = np.cumsum(np.arange(1, population_size + 1) ** -0.5)
    genomes = first_population(rows, population_size, rng)
    fitness = evaluate(genomes)
    for generation in range(GENERATIONS):
        order = fitness.argsort()
        pointers = (np.arange(children + pairs) + rng.random()) / (children + pairs) * wheel[-1]
        parents = genomes[order[rng.permutation(np.searchsorted(wheel, pointers))]]
        coins = rng.integers(2, size=(pairs, genomes.shape[1]), dtype=bool)
        crossed, mutants = np.where(coins, parents[:pairs], parents[pairs : 2 * pairs]), parents[2 * pairs :]
        mutants += 2 * SPREAD * (1 - generation / GENERATIONS) * rng.standard_normal(mutants.shape, np.float32)
        genomes = np.vstack([genomes[order[:elite_count]], crossed, mutants.clip(0, 1)])
        fitness = np.concatenate([fitness[order[:elite_count]], evaluate(genomes[elite_count:])])
    return genomes[fitness.argmin()].reshape(-1, rows.shape[1])


class ShrinkingGaussian(Mutation):
    def __init__(self, share, scale, generations):
        super().__init__(prob=share)
        self.scale, self.generations, self.rng = scale, generations, np.random.default_rng(0)

    def _do(self, problem, X, algorithm=None, **kwargs):
        sigma = self.scale * max(1 - (algorithm.n_gen - 2) / self.generations, 0)
        return (X + sigma * self.rng.standard_normal(X.shape)).clip(0, 1)


def pymoo_best(fitness, start, generations, children, crossover, mutation, **variables):
    """`fitness` takes one genome. pymoo's own selection and survival apply."""

    class Search(Problem):
        def _evaluate(self, genomes, out, *args, **kwargs):
            out["F"] = np.array([fitness(genome) for genome in genomes], float)

    operators = {"sampling": start, "crossover": crossover, "mutation": mutation, "eliminate_duplicates": False}
    ga = GA(pop_size=len(start), n_offsprings=children, **operators)
    problem = Search(n_var=start.shape[1], n_obj=1, xl=0, xu=1, **variables)
    return minimize(problem, ga, ("n_gen", generations + 1), seed=0).opt[0].X


def pymoo_detectors(rows, emax, population_size, elite_count=2, crossover_fraction=0.8, seed=0):
    start = first_population(rows, population_size, np.random.default_rng(seed))
    operators = (
        UniformCrossover(prob=crossover_fraction),
        ShrinkingGaussian(1 - crossover_fraction, 2 * SPREAD, GENERATIONS),
    )

    def fitness(genome):
        return hinge(rows, genome.reshape(-1, rows.shape[1]), emax)

    return pymoo_best(fitness, start, GENERATIONS, population_size - elite_count, *operators).reshape(-1, rows.shape[1])


def thesis_model(evolve, X, y, k=3, **settings):
    groups = [evolve(X[y == label], **settings) for label in range(y.max() + 1)]
    detectors, labels = np.vstack(groups), np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    model = KNeighborsClassifier(k).fit(detectors, labels)
    model.detectors_, model.detector_labels_ = detectors, labels
    return model
