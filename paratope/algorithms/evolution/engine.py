"""The genetic algorithm, as pure functions: (advance each island one epoch, migrate)* until finished.

`evolve` composes them in this process. A scheduler may run `advance` anywhere and gets the same outcome.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.evolution.search import (
    Brood,
    Champion,
    Encoding,
    Genomes,
    Island,
    LoneIsland,
    Outcome,
    Pace,
    Problem,
    Search,
)
from paratope.algorithms.evolution.selection import Selector
from paratope.algorithms.shared.streams import Stream, new_stream

# A smaller step would no longer change a float32 gene, and so could never grow again.
_LEAST_STEP = 4.0**-8


def evolve(search: Search | LoneIsland) -> Outcome:
    if isinstance(search, LoneIsland):
        return search.evolve()
    islands = first_islands(search)
    while not is_finished(search, islands):
        islands = migrate(search, [advance(search, island) for island in islands])
    return conclude(search, islands)


def first_islands(search: Search) -> list[Island]:
    return [Island(number) for number in range(search.settings.islands)]


def advance(search: Search, island: Island) -> Island:
    """The island after an epoch: the generations up to the next migration, or all of them if it is alone."""
    problem, encoding, settings = search.problem, search.encoding, search.settings
    start, is_alone = len(island.history), settings.islands == 1
    stop = settings.generations if is_alone else min(start + settings.migration_interval, settings.generations)
    rng = np.random.default_rng([search.seed, search.number, island.number, start])
    stream, selector = new_stream(rng), Selector.of(settings)

    if start:
        genomes, fitness = island.genomes.copy(), island.fitness.copy()
    else:
        genomes = problem.first_genomes(encoding, settings.population_size, rng)
        problem.improve(genomes, Pace(0.0, island.step), stream)
        fitness = np.array(problem.evaluate(genomes), np.float64)
    order = best_first(fitness)
    champion = _challenge(island.champion, genomes[order[0]], fitness[order[0]], start)
    offspring, step, history = np.empty_like(genomes), island.step, []

    for generation in range(start + 1, stop + 1):
        pace, best_before = Pace((generation - 1) / settings.generations, step), fitness[order[0]]
        order = breed(problem, encoding, selector, Brood(genomes, offspring, fitness), order, pace, stream)
        genomes, offspring = offspring, genomes

        history.append(best := fitness[order[0]])
        step = min(step * 4, 1.0) if best < best_before else max(step / 4, _LEAST_STEP)
        champion = _challenge(champion, genomes[order[0]], best, generation)
        if is_alone and _has_stalled(search, champion, generation):
            break
    return Island(island.number, genomes, fitness, champion, np.append(island.history, history), step)


def breed(
    problem: Problem,
    encoding: Encoding,
    selector: Selector,
    brood: Brood,
    order: NDArray[np.int64],
    pace: Pace,
    stream: Stream,
) -> NDArray[np.int64]:
    """One generation, from parents in `order`, the best first. Returns the offspring's order.

    It is also compiled, so it keeps to what numba can do.
    """
    genomes, offspring, fitness = brood
    pairs, singles = selector.choose(order, stream)
    first_mutant = len(order) - len(singles)
    elite = first_mutant - len(pairs)
    fill(offspring[:elite], genomes[order[:elite]])
    fill(fitness[:elite], fitness[order[:elite]])
    encoding.cross(genomes, pairs, offspring[elite:first_mutant], stream)
    encoding.mutate(genomes, singles, offspring[first_mutant:], pace, stream)
    problem.improve(offspring[elite:], pace, stream)
    fill(fitness[elite:], problem.evaluate(offspring[elite:]))
    return best_first(fitness)


def fill(target: Genomes, source: Genomes) -> None:
    """Both are C-contiguous."""
    target[:] = source


def best_first(fitness: NDArray[np.float64]) -> NDArray[np.int64]:
    return fitness.argsort(kind="stable")


def migrate(search: Search, islands: list[Island]) -> list[Island]:
    """Copies of each island's best replace the worst of the next one in the ring."""
    count = int(search.settings.migration_fraction * search.settings.population_size + 0.5)
    if len(islands) == 1 or count == 0:
        return islands
    settled = []
    for source, island in zip([islands[-1], *islands], islands, strict=False):
        best, worst = best_first(source.fitness)[:count], best_first(island.fitness)[-count:]
        genomes, fitness = island.genomes.copy(), island.fitness.copy()
        genomes[worst], fitness[worst] = source.genomes[best], source.fitness[best]
        settled.append(replace(island, genomes=genomes, fitness=fitness))
    return settled


def is_finished(search: Search, islands: list[Island]) -> bool:
    """Whether the generations have run out, or the best of all islands has stalled."""
    generation = len(islands[0].history)
    return generation >= search.settings.generations or _has_stalled(search, _best(islands), generation)


def conclude(search: Search, islands: list[Island]) -> Outcome:
    champion, size = _best(islands), search.settings.population_size
    history = np.column_stack([island.history for island in islands])
    evaluations = len(islands) * size + history.size * (size - search.settings.elite_count)
    return Outcome(champion.genome, champion.fitness, history, evaluations)


def _challenge(champion: Champion, genome: Genomes, fitness: float, generation: int) -> Champion:
    if generation == 0 or fitness < champion.fitness:
        return Champion(genome.copy(), float(fitness), generation)
    return champion


def _best(islands: list[Island]) -> Champion:
    return min((island.champion for island in islands), key=lambda champion: (champion.fitness, champion.generation))


def _has_stalled(search: Search, champion: Champion, generation: int) -> bool:
    limit = search.settings.stall_generations
    return limit is not None and generation - champion.generation >= limit
