import pickle
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from scipy import stats

from paratope.algorithms import evolution
from paratope.algorithms.evolution import Pace, Problem, RealEncoding, Search, Settings, evolve
from paratope.algorithms.evolution.selection import Selector
from paratope.algorithms.shared.streams import new_stream
from paratope.errors import InputError


class Sphere(Problem):
    def evaluate(self, genomes):
        return ((genomes - 0.3) ** 2).sum(axis=1, dtype=float)


class Flat(Problem):
    def evaluate(self, genomes):
        return np.zeros(len(genomes))


def search_of(problem=None, crossover="scattered", mutation="gaussian", **settings):
    return Search(problem or Sphere(), RealEncoding(8, crossover, mutation, 0.2, 0.1), Settings(**settings), seed=1)


def stream():
    return new_stream(np.random.default_rng(0))


def parenthood(selection, draws=2000):
    """How often each rank is a parent, in each of many generations of 30 parents."""
    selector, source = Selector.of(Settings(elite_count=0, crossover_fraction=0.5, selection=selection)), stream()
    chosen = (np.append(*selector.choose(np.arange(20), source)) for _ in range(draws))
    return np.array([np.bincount(parents, minlength=20) for parents in chosen])


BY_RANK = 30 * np.arange(1, 21) ** -0.5 / (np.arange(1, 21) ** -0.5).sum()


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ("roulette", BY_RANK),
        ("stochastic_uniform", BY_RANK),
        ("remainder", BY_RANK),
        ("uniform", np.full(20, 1.5)),
        ("tournament", -30 * np.diff(np.linspace(1, 0, 21) ** 4)),
    ],
)
def test_expected_parenthood(selection, expected):
    np.testing.assert_allclose(parenthood(selection).mean(axis=0), expected, atol=0.15)


def test_low_variance_selections_keep_their_guarantees():
    assert (abs(parenthood("stochastic_uniform") - BY_RANK) < 1).all()
    assert (parenthood("remainder") >= np.floor(BY_RANK)).all()
    assert (parenthood("roulette") < np.floor(BY_RANK)).any()


def test_the_better_parent_comes_first():
    pairs, singles = Selector.of(Settings()).choose(np.arange(20)[::-1].copy(), stream())
    assert (pairs[:, 0] >= pairs[:, 1]).all()
    assert (len(pairs), len(singles)) == (14, 4)


def blends(crossover, length=37):
    """Where each gene of many children lies, from the worse parent (0) to the better (1)."""
    parents, children = np.float32([[0.75] * length, [0.25] * length]), np.empty((500, length), np.float32)
    RealEncoding(length, crossover).cross(parents, np.tile([0, 1], (500, 1)), children, stream())
    return (children - 0.25) * 2


@pytest.mark.parametrize(("crossover", "cuts"), [("single_point", 1), ("two_point", 2)])
@pytest.mark.parametrize("length", [1, 2, 3, 37])
def test_point_crossovers(crossover, cuts, length):
    genes = blends(crossover, length)
    assert set(genes.flat) == {0, 1}
    assert (abs(np.diff(genes)).sum(axis=1) == min(cuts, length - 1)).all()


def test_scattered_tosses_a_coin_per_gene():
    genes = blends("scattered")
    assert set(genes.flat) == {0, 1}
    assert [genes.mean(), abs(np.diff(genes)).mean()] == pytest.approx([0.5, 0.5], abs=0.02)


def test_blending_crossovers():
    assert stats.kstest(blends("intermediate", 500)[0], "uniform").pvalue > 0.01
    assert stats.kstest(blends("arithmetic")[:, 0], "uniform").pvalue > 0.01
    assert np.ptp(blends("arithmetic"), axis=1).max() < 1e-6
    np.testing.assert_allclose(blends("heuristic"), 1.2, rtol=1e-6)


def moves(mutation, pace, start=0.5):
    children = np.empty((100, 50), np.float32)
    encoding = RealEncoding(50, mutation=mutation, mutation_scale=0.1, mutation_rate=0.2)
    encoding.mutate(np.full((1, 50), start, np.float32), np.zeros(100, np.int64), children, pace, stream())
    return children - start


def test_mutations():
    assert stats.kstest(moves("gaussian", Pace(0.75, 1)).ravel() / 0.025, "norm").pvalue > 0.01
    assert moves("gaussian", Pace(0, 1), start=1).max() == 0
    assert (moves("uniform", Pace(0, 1)) != 0).mean() == pytest.approx(0.2, abs=0.02)
    for start in (0, 0.5, 1):
        lengths = np.linalg.norm(moves("adaptive_feasible", Pace(0, 0.25), start), axis=1)
        np.testing.assert_allclose(lengths, 0.25, rtol=1e-4)


@pytest.mark.parametrize(
    "choice",
    [
        {name: value}
        for name in ("selection", "crossover", "mutation")
        for value in get_args(getattr(evolution, name.title()))
    ],
    ids=str,
)
def test_every_operator_minimises(choice):
    outcome = evolve(search_of(**choice, population_size=40))
    assert outcome.fitness < 0.03
    assert outcome.fitness == Sphere().evaluate(outcome.genome[None])[0] == outcome.history[-1, 0]
    assert (np.diff(outcome.history[:, 0]) <= 0).all()


def test_the_best_is_kept_without_an_elite():
    outcome = evolve(search_of(elite_count=0, crossover_fraction=0, selection="uniform"))
    assert outcome.fitness <= outcome.history.min() < outcome.history[-1, 0]


@pytest.mark.parametrize(("islands", "generations"), [(1, 7), (3, 10)])
def test_stall_stop(islands, generations):
    outcome = evolve(search_of(Flat(), stall_generations=7, islands=islands, migration_interval=5))
    assert outcome.history.shape == (generations, islands)


def test_improvements_are_inherited_and_evaluations_counted():
    counts = []

    class Repaired(Sphere):
        def improve(self, genomes, pace, stream):
            genomes[:, 0] = 1
            counts.append(len(genomes))

    outcome = evolve(search_of(Repaired(), islands=2, generations=30))
    assert outcome.genome[0] == 1
    assert outcome.evaluations == sum(counts)


def test_migrants_replace_the_worst_of_the_next_island():
    search = search_of(islands=3, migration_interval=1)
    before = [evolution.advance(search, island) for island in evolution.first_islands(search)]
    for number, island in enumerate(evolution.migrate(search, before)):
        expected = [*sorted(before[number].fitness)[:16], *sorted(before[number - 1].fitness)[:4]]
        assert sorted(island.fitness) == sorted(expected)
        np.testing.assert_array_equal(Sphere().evaluate(island.genomes), island.fitness)


def test_epochs_give_the_same_outcome_in_any_order_from_read_only_copies():
    def sent(value):
        buffers = []
        return pickle.loads(pickle.dumps(value, 5, buffer_callback=buffers.append), buffers=map(bytes, buffers))

    search = search_of(islands=3, generations=25, migration_interval=10, mutation="adaptive_feasible")
    islands = evolution.first_islands(search)
    while not evolution.is_finished(search, islands):
        advanced = [sent(evolution.advance(sent(search), sent(island))) for island in reversed(islands)]
        islands = evolution.migrate(search, advanced[::-1])
    outcome, expected = evolution.conclude(search, islands), evolve(search)
    np.testing.assert_array_equal(outcome.genome, expected.genome)
    np.testing.assert_array_equal(outcome.history, expected.history)
    assert len({*outcome.history[0], evolve(replace(search, number=1)).history[0, 0]}) == 4


def test_migration_settings_do_nothing_on_one_island():
    assert evolve(search_of(migration_interval=3, migration_fraction=1)).fitness == evolve(search_of()).fitness


def test_an_elite_must_leave_room_for_children():
    with pytest.raises(InputError, match="elite_count"):
        Settings(population_size=4, elite_count=4)
