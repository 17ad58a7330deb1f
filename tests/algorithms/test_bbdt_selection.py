from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paratope.algorithms.bbdt import TestSelector, column_search, random_tests, select_tests, stability
from paratope.algorithms.bbdt.fitness import SelectionProblem
from paratope.algorithms.evolution.bits import pack
from paratope.errors import InputError

PAPER = (40, 30, 15, 10, 5)
seeds = st.integers(0, 10**6)


def naive_fitness(tests, rows, coefficients, priorities=PAPER):
    chosen, m = tests[list(rows)], tests.shape[1]
    weight, cost, risk = ((chosen @ c).sum() / ((tests @ c).sum() or 1) for c in coefficients)
    return np.dot(
        priorities, [(m - chosen.all(axis=0).sum()) / m, chosen.any(axis=0).sum() / m, 1 - weight, cost, risk]
    )


def named(coefficients):
    return dict(zip(["weight", "cost", "risk"], coefficients, strict=True))


@given(seeds, st.integers(1, 200), st.sampled_from([1, 7, 64, 130]), st.sampled_from([0.02, 0.5, 0.98]))
def test_the_kernel_computes_the_papers_fitness(seed, n_tests, n_features, density):
    rng = np.random.default_rng(seed)
    tests, coefficients = rng.random((n_tests, n_features)) < density, rng.random((3, n_features))
    genomes = rng.random((6, n_tests)) < rng.random((6, 1)) ** 3
    genomes[:, -1] = True
    expected = [naive_fitness(tests, np.flatnonzero(g), coefficients) + 100 * (g.sum() - 3) ** 2 for g in genomes]
    assert SelectionProblem.of(tests, 3, coefficients, PAPER).evaluate(pack(genomes)) == pytest.approx(expected)


@pytest.mark.parametrize("beam", [True, False])
@given(seeds, st.integers(1, 10), st.sampled_from([1, 5, 12, 70]), st.lists(st.integers(0, 9), min_size=5, max_size=5))
def test_the_column_search_agrees_with_brute_force(beam, seed, n_tests, n_features, priorities):
    rng = np.random.default_rng(seed)
    tests, coefficients = rng.random((n_tests, n_features)) < rng.random(), rng.random((3, n_features))
    n_select, priorities[seed % 5] = int(rng.integers(1, n_tests + 1)), 5
    with pytest.MonkeyPatch.context() as patch:
        if not beam:  # The beam alone usually finds the optimum, which would hide a fault in the proof.
            patch.setattr(column_search, "_BEAM_WIDTH", 0)
        best = select_tests(tests, n_select, priorities=priorities, **named(coefficients))

    everything = [
        naive_fitness(tests, rows, coefficients, priorities) for rows in combinations(range(n_tests), n_select)
    ]
    assert best.proven
    assert len(set(best.rows)) == n_select
    assert best.fitness == pytest.approx(min(everything))
    assert best.fitness == pytest.approx(naive_fitness(tests, best.rows, coefficients, priorities))


@pytest.mark.parametrize(
    ("n_features", "papers_best", "proven"), [(50, 84.08, True), (100, 84.47, True), (500, 84.78, False)]
)
def test_the_default_beats_the_papers_best(n_features, papers_best, proven):
    selector = TestSelector(coefficient_seed=0).fit(random_tests(1000, n_features))
    assert len(selector.rows_) == 300
    assert selector.study_metrics()["fitness"] < papers_best
    assert selector.selection_.proven == proven


def test_the_result_names_its_criteria():
    tests = pd.DataFrame([[1, 1, 1, 0, 0], [1, 1, 0, 1, 0], [1, 0, 0, 0, 1]], columns=list("abcde"))
    best = select_tests(tests, 2, cost={"c": 5}, risk={"b": 0.5})
    assert best.rows.tolist() == [0, 1]
    assert best.pseudo_obligatory.tolist() == [1]
    assert best.criteria == {
        "shared_features": 2,
        "features_used": 4,
        "total_weight": 6,
        "total_cost": 10,
        "total_risk": 1,
    }


@pytest.mark.parametrize("islands", [1, 3])
def test_the_genetic_algorithm_solves_a_small_matrix(islands):
    tests = random_tests(14, 12)
    best = select_tests(tests, 4, method="genetic", islands=islands, random_state=0)
    assert not best.proven
    assert len(best.rows) == 4
    assert best.fitness == pytest.approx(select_tests(tests, 4).fitness, abs=1.0)


def test_the_shortest_run_still_gives_as_many_tests_as_asked():
    best = select_tests(random_tests(1000, 50), 300, method="genetic", generations=1, population_size=4, random_state=0)
    assert len(best.rows) == 300


def test_runs_differ_by_seed_but_solve_the_same_problem():
    tests = random_tests(200, 30)
    first, again, other = (
        TestSelector(method="genetic", generations=30, coefficient_seed=7, random_state=seed).fit(tests)
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first.rows_, again.rows_)
    assert not np.array_equal(first.rows_, other.rows_)
    coefficients = np.random.default_rng(7).random((3, 30))
    for run in first, other:
        assert run.study_metrics()["fitness"] == pytest.approx(naive_fitness(tests, run.rows_, coefficients))
        assert np.array_equal(run.detector_table(), tests[run.rows_])


def test_the_genetic_algorithm_reaches_the_papers_figure():
    selector = TestSelector(method="genetic", population_size=50, coefficient_seed=0, random_state=0)
    assert selector.fit(random_tests(1000, 200)).selection_.fitness == pytest.approx(84.66, abs=0.12)


@pytest.mark.parametrize(
    ("tests", "settings", "message"),
    [
        (np.eye(3), {"n_select": 4}, "Cannot select 4 tests: there are only 3"),
        (np.eye(3), {"n_select": 0}, "n_select"),
        (np.eye(3), {"cost": [1, -1, 1]}, "at least 0"),
        (np.eye(3), {"risk": [1, np.nan, 1]}, "at least 0"),
        (np.eye(3), {"cost": [1, 1]}, "each of the 3 features"),
        (np.eye(3), {"priorities": [1, 2]}, "priorities"),
        (np.eye(3), {"priorities": [0] * 5}, "priorities"),
        (pd.DataFrame({"age": [1, 0]}), {"cost": {"agee": 1}}, "Did you mean 'age'"),
        (pd.DataFrame({"age": [1, 2]}), {}, "column 'age' has 2 in row 2"),
        (pd.DataFrame({"age": [1, None]}), {}, "column 'age' has nan"),
        (np.empty((0, 3)), {}, "matrix"),
    ],
)
def test_bad_input_is_refused(tests, settings, message):
    with pytest.raises(InputError, match=message):
        select_tests(tests, **{"n_select": 1} | settings)


@pytest.mark.parametrize("shape", [(40, 12), (300, 70)])
def test_no_random_test_contains_another(shape):
    tests = random_tests(*shape, seed=1)
    assert tests.shape == shape
    assert np.array_equal((tests[:, None] <= tests).all(axis=2), np.eye(len(tests), dtype=bool))
    assert np.array_equal(tests, random_tests(*shape, seed=1))


def test_impossible_random_matrices_are_refused():
    with pytest.raises(InputError, match="none contains another"):
        random_tests(100, 5)


def test_stability_counts_as_the_paper_does():
    frequencies, figures = stability([[0, 1]] * 19 + [[0, 2]], 5)
    assert frequencies.tolist() == [1, 0.95, 0.05, 0, 0]
    assert (figures["chosen_in_100"], figures["chosen_in_95"], figures["chosen_in_50"], figures["omega"]) == (
        1,
        2,
        2,
        2,
    )
