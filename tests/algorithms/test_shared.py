"""The shared kernels beside naive versions, and the preprocessing."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llvmlite.binding import get_host_cpu_features
from scipy.spatial.distance import cdist

from paratope.algorithms.shared.detectors import class_quotas
from paratope.algorithms.shared.neighbours import nearest, vote
from paratope.algorithms.shared.preprocessing import Preprocessor
from paratope.algorithms.shared.tile import nearest_squared, pack
from paratope.errors import InputError

seeds = st.integers(0, 2**31)


@given(seeds, st.integers(1, 150), st.integers(1, 30), st.integers(1, 70))
def test_the_tile_equals_cdist(seed, n_rows, n_detectors, n_features):
    rng = np.random.default_rng(seed)
    rows, detectors = rng.random((n_rows, n_features)), rng.random((n_detectors, n_features), np.float32)
    blocks = pack(rows)
    squared = np.empty(blocks[:, 0].size, np.float32)
    nearest_squared(blocks, n_rows, detectors, np.empty(n_detectors, np.float32), squared)
    np.testing.assert_allclose(
        squared[:n_rows], cdist(rows, detectors, "sqeuclidean").min(axis=1), atol=2e-6 * n_features
    )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("spacing", ["random", "tied", "below float32", "overflowing"])
@given(
    seeds,
    st.integers(1, 140),
    st.sampled_from([1, 2, 7, 90, 1025, 2500]),
    st.integers(1, 20),
    st.sampled_from([1, 3, 30, 1100]),
)
def test_neighbours_equal_a_float64_sort(metric, spacing, seed, n_rows, n_detectors, n_features, k):
    points = np.random.default_rng(seed).random((n_rows + n_detectors, n_features))
    spaced = {
        "random": points,
        "tied": points.round(),
        "below float32": 1 + points * 1e-8,
        "overflowing": points * 1e30,
    }
    rows, detectors = np.split(spaced[spacing], [n_rows])
    matrix = cdist(rows, detectors, metric.replace("manhattan", "cityblock"))
    expected = matrix.argsort(axis=1, kind="stable")[:, :k]
    distances, indices = nearest(rows, detectors, k, metric)
    np.testing.assert_allclose(distances, np.take_along_axis(matrix, expected, axis=1), rtol=1e-12)
    if spacing != "below float32":  # where sums in another order may break a tie the other way
        np.testing.assert_array_equal(indices, expected)


def test_the_tile_is_right_on_avx2(tmp_path):
    if not get_host_cpu_features().get("avx2"):
        pytest.skip("this CPU has no AVX2")
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [
        sys.executable,
        "-m",
        "pytest",
        __file__,
        "-k",
        "cdist or (float64 and random)",
        "-p",
        "no:cacheprovider",
    ]
    done = subprocess.run(command, env=os.environ | target, capture_output=True, text=True)
    assert "3 passed" in done.stdout, done.stdout


def test_the_search_needs_no_matrix_of_distances():
    rows, detectors = np.random.default_rng(0).random((2, 8000, 3))
    nearest(rows[:1], detectors)
    tracemalloc.start()
    nearest(rows, detectors, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(rows) * len(detectors) / 20


def test_votes():
    distances, classes = np.array([[1.0, 2, 2], [1, 2, 3], [0, 1, 1]]), np.array([[0, 1, 1], [2, 1, 0], [1, 0, 0]])
    uniform, weighted = vote(distances, classes, 3), vote(distances, classes, 3, "distance")
    np.testing.assert_allclose(uniform, [[1 / 3, 2 / 3, 0], [1 / 3] * 3, [2 / 3, 1 / 3, 0]], atol=1e-8)
    np.testing.assert_allclose(weighted, [[0.5, 0.5, 0], [2 / 11, 3 / 11, 6 / 11], [0, 1, 0]], atol=1e-8)
    assert (uniform[1].argmax(), weighted[0].argmax()) == (2, 0)  # a tie goes to the nearest


@given(st.lists(st.integers(1, 50), min_size=1, max_size=8), st.integers(1, 500))
def test_quotas_add_up_and_leave_no_class_out(sizes, total):
    quotas = class_quotas(np.repeat(np.arange(len(sizes)), sizes), total)
    assert quotas.sum() == np.clip(total, len(sizes), sum(sizes))
    assert ((quotas >= 1) & (quotas <= sizes)).all()


def test_preprocessing_sees_the_training_rows_only_and_can_be_undone():
    train = pd.DataFrame({"word": ["a", "b", "a", None], "size": [10, 20, np.nan, 30]})
    preprocessor = Preprocessor().fit(train)
    new = pd.DataFrame({"extra": 0, "size": [40, 1e9, np.nan], "word": ["b", "unseen", "a"]})
    height = 0.5**0.5
    np.testing.assert_allclose(preprocessor.transform(new), [[1.5, 0, height], [2, 0, 0], [0.5, height, 0]])
    assert preprocessor.table(preprocessor.transform(train[:2])).to_dict("list") == train[:2].to_dict("list")
    with pytest.raises(InputError, match="lacks columns that the model needs: 'size'"):
        preprocessor.transform(new[["word"]])


def test_numbers_in_lists_and_object_columns_stay_numbers():
    rows = [[0.5, "a"], [1, "b"], [None, "a"]]
    for table in rows, pd.DataFrame(rows, dtype=object):
        assert Preprocessor().fit(table).columns_.categories == [None, ["a", "b"]]
