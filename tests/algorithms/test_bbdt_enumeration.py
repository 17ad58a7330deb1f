from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paratope.algorithms.bbdt import differences, find_tests, irredundant_tests
from paratope.algorithms.bbdt.hitting_sets import minimal_hitting_sets
from paratope.algorithms.evolution.bits import pack, unpack
from paratope.errors import InputError

seeds = st.integers(0, 10**6)


def as_sets(matrix):
    return sorted(tuple(np.flatnonzero(row)) for row in matrix)


def naive_differences(X, y, tolerance=0.0, missing="ignore"):
    """For each pair of rows of different classes, which features separate it."""
    a, b = np.nonzero(y[:, None] < y)
    apart = np.abs(X[a] - X[b]) > tolerance
    return apart | (np.isnan(X[a]) != np.isnan(X[b])) if missing == "value" else apart


def is_irredundant_test(features, sets):
    hits = sets[sets.any(axis=1)][:, list(features)]
    return hits.any(axis=1).all() and hits[hits.sum(axis=1) == 1].any(axis=0).all()


def naive_tests(sets):
    sets, features = np.unique(sets, axis=0), range(sets.shape[1])
    subsets = (subset for size in range(len(features) + 1) for subset in combinations(features, size))
    return sorted(subset for subset in subsets if is_irredundant_test(subset, sets))


def random_table(seed, rows, features, levels):
    rng = np.random.default_rng(seed)
    X = rng.integers(levels, size=(rows, features)).astype(float)
    X[rng.random(X.shape) < rng.choice([0, 0.02, 0.2])] = np.nan
    return X, rng.integers(rng.integers(2, 5), size=rows)


@pytest.fixture
def never_listed(monkeypatch):
    """Take the way of large tables, on which the pairs are never all listed."""
    monkeypatch.setattr(differences, "_MOST_LISTED_WORDS", 0)


@pytest.mark.parametrize("listed", [True, False])
@given(seeds, st.sampled_from([2, 9, 30, 250]), st.integers(1, 7), st.sampled_from([2, 5, 60]), st.integers(0, 2))
def test_all_results_agree_with_brute_force(listed, seed, rows, features, levels, tolerance):
    X, y = random_table(seed, rows, features, levels)
    missing = ["ignore", "value"][seed % 2]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(differences, "_MOST_LISTED_WORDS", 2**16 * listed)
        found = find_tests(X, y, within=[tolerance] * features, missing=missing)

    sets = naive_differences(X, y, tolerance, missing)
    assert found.complete
    assert as_sets(found.tests) == naive_tests(sets)
    assert found.obligatory.tolist() == np.flatnonzero(found.tests.all(axis=0)).tolist()
    assert found.inseparable_pairs == (~sets.any(axis=1)).sum()
    assert found.weights == pytest.approx(sets.sum(axis=0) / max(len(sets), 1))


@given(seeds, st.sampled_from([64, 65, 200]))
def test_hitting_sets_span_several_words(seed, width):
    rng = np.random.default_rng(seed)
    sets = rng.random((rng.integers(1, 25), 8)) < 0.5
    sets[:, seed % 8] |= ~sets.any(axis=1)
    places = np.sort(rng.choice(width, 8, replace=False))
    wide = np.zeros((len(sets), width), bool)
    wide[:, places] = sets
    found = unpack(np.vstack(list(minimal_hitting_sets(pack(wide).T.copy()))), width)
    assert as_sets(found) == [tuple(places[list(test)]) for test in naive_tests(sets)]


def test_a_wide_table_gives_the_tests_of_its_varying_columns():
    X, y = random_table(1, 40, 9, 4)
    wide = np.zeros((40, 150))
    wide[:, ::17] = X
    assert as_sets(irredundant_tests(wide, y)[:, ::17]) == naive_tests(naive_differences(X, y))


@pytest.mark.parametrize(
    ("name", "ignored", "as_value"),
    [
        ("zoo", 33, 33),
        ("mushroom", 507, 292),
        ("kr-vs-kp", 4, 4),
        ("spect", 4, 4),
        ("lymphography", 424, 424),
        ("vote", 1, 3),
        ("soybean", 359, 570),
        ("dermatology", 143_093, 115_556),
    ],
)
def test_counts_on_public_data(data_dir, name, ignored, as_value):
    X = pd.read_csv(data_dir / f"{name}.csv")
    y = X.pop("class")
    assert len(irredundant_tests(X, y)) == ignored
    assert len(irredundant_tests(X, y, missing="value")) == as_value


def test_past_the_limit_comes_a_seeded_sample_of_true_tests(never_listed):
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(300, 80)).astype(float), rng.integers(2, size=300)
    X[1], y[1] = X[0], 1 - y[0]
    X[1, 70] += 1
    found = find_tests(X, y, limit=40, random_state=3)

    sets = naive_differences(X, y)
    assert not found.complete
    assert len(set(as_sets(found.tests))) == 40
    assert all(is_irredundant_test(test, sets) for test in as_sets(found.tests))
    assert found.obligatory.tolist() == [70]
    assert np.array_equal(found.tests, find_tests(X, y, limit=40, random_state=3).tests)
    assert not np.array_equal(found.tests, find_tests(X, y, limit=40, random_state=4).tests)


def test_a_feature_common_to_a_sample_is_not_taken_for_obligatory(never_listed):
    X, y = random_table(2, 60, 12, 9)
    obligatory, sample = irredundant_tests(X, y).all(axis=0), find_tests(X, y, limit=1)
    assert sample.tests.sum() > obligatory.sum()
    assert sample.obligatory.tolist() == np.flatnonzero(obligatory).tolist()


def test_the_limit_is_exact():
    X, y = random_table(2, 30, 8, 5)
    count = len(irredundant_tests(X, y))
    assert find_tests(X, y, limit=count).complete
    assert not find_tests(X, y, limit=count - 1).complete
    with pytest.raises(InputError, match=f"more than {count - 1} irredundant tests"):
        irredundant_tests(X, y, limit=count - 1)


def test_one_pair_in_a_long_table_is_noticed():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(10, size=(50_000, 6)), np.zeros(50_000)])
    y = (X[:, 0] + X[:, 1]) % 3
    X[-1], y[-1] = X[0], (y[0] + 1) % 3
    X[-1, 6] = 1
    assert as_sets(irredundant_tests(X, y)) == [(0, 1, 6)]


def test_tolerances_apply_to_numbers_only():
    X = pd.DataFrame({"dose": [0.3, 0.4], "age": [10**9, 10**9 + 1], "ward": ["a", "b"]})
    assert as_sets(irredundant_tests(X, [0, 1])) == [(0,), (1,), (2,)]
    assert as_sets(irredundant_tests(X, [0, 1], within={"dose": 0.1})) == [(1,), (2,)]
    assert as_sets(irredundant_tests(X, [0, 1], tolerance=1.9)) == [(0,), (1,), (2,)]
    assert as_sets(irredundant_tests(X, [0, 1], tolerance=2.1)) == [(2,)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tolerance": -1}, "tolerance"),
        ({"missing": "drop"}, "missing"),
        ({"limit": 0}, "limit"),
        ({"within": {"dosis": 1}}, "Did you mean 'dose'"),
        ({"within": {"ward": 1}}, "'ward' holds text"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        find_tests(pd.DataFrame({"dose": [1, 2], "ward": ["a", "b"]}), [0, 1], **settings)
