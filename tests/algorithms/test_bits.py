import numpy as np
import pytest

from paratope.algorithms.evolution import Pace, Problem, Search, Settings, evolve
from paratope.algorithms.evolution.bits import BitEncoding, pack, unpack
from paratope.algorithms.shared.streams import new_stream


def crossed(encoding, count=2000):
    """Children of a parent of zeros and a parent of ones."""
    parents = pack(np.repeat([[False], [True]], encoding.length, axis=1))
    children = np.empty((count, parents.shape[1]), np.uint64)
    encoding.cross(parents, np.tile([0, 1], (count, 1)), children, new_stream(np.random.default_rng(0)))
    return checked_bits(children, encoding.length)


def checked_bits(genomes, length):
    bits = unpack(genomes, length)
    assert np.array_equal(pack(bits), genomes), "an unused bit is set"
    return bits


def test_bits_are_packed_from_the_low_end():
    assert pack(np.isin(np.arange(66), [0, 2, 65])).tolist() == [5, 2]


@pytest.mark.parametrize("length", [3, 64, 130])
@pytest.mark.parametrize(("crossover", "cuts"), [("single_point", 1), ("two_point", 2)])
def test_point_crossovers_cut_anywhere(length, crossover, cuts):
    changes = np.diff(crossed(BitEncoding(length, crossover, flips=0)), axis=1)
    assert (changes.sum(axis=1) == cuts).all()
    assert changes.any(axis=0).all()


def test_scattered_crossover_tosses_a_coin_for_each_bit():
    children = crossed(BitEncoding(130, "scattered", flips=0))
    assert children.mean(axis=0) == pytest.approx(0.5, abs=0.05)
    assert np.diff(children, axis=1).mean() == pytest.approx(0.5, abs=0.01)


def test_the_children_of_a_crossover_mutate_too():
    assert np.diff(crossed(BitEncoding(1000, "single_point", flips=2)), axis=1).sum(axis=1).mean() == pytest.approx(
        5, 0.05
    )


@pytest.mark.parametrize(("length", "flips"), [(1, 0.5), (70, 0), (70, 1e-30), (70, 7), (70, 100)])
def test_each_bit_flips_at_the_rate(length, flips):
    parents = pack(np.zeros((1, length), bool))
    children = np.empty((4000, parents.shape[1]), np.uint64)
    stream = new_stream(np.random.default_rng(0))
    BitEncoding(length, flips=flips).mutate(parents, np.zeros(4000, np.int64), children, Pace(0, 1), stream)
    assert checked_bits(children, length).mean(axis=0) == pytest.approx(min(flips / length, 1), abs=0.025)


def test_the_engine_clears_all_bits():
    class Ones(Problem):
        def evaluate(self, genomes):
            return checked_bits(genomes, 100).sum(axis=1)

    assert evolve(Search(Ones(), BitEncoding(100), Settings(generations=300, selection="tournament"), 0)).fitness == 0
