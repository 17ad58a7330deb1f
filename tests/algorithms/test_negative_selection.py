import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import balanced_accuracy_score

from paratope.algorithms import NegativeSelection
from paratope.errors import InputError


@pytest.mark.parametrize("n_features", [2, 10, 200])
def test_other_blobs_are_non_self(n_features):
    X, y = make_blobs(900, n_features=n_features, center_box=(-20, 20), random_state=1)
    model = NegativeSelection(random_state=0).fit(X[:450][y[:450] == 0])
    assert balanced_accuracy_score(np.where(y[450:] == 0, 1, -1), model.predict(X[450:])) > 0.95


@pytest.mark.parametrize("radius", [None, 0.3])
def test_spheres_spare_self_and_flag_what_they_hold(radius):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(200, 3)), rng.normal(0, 3, (500, 3))
    model = NegativeSelection(radius=radius, strays=0, detectors=200, random_state=0).fit(X)
    assert (model.predict(X) == 1).all()
    assert len(set(model.radii_)) == (1 if radius else 200)
    held = (cdist(model.preprocessor_.transform(new), model.detectors_) / 3**0.5 < model.radii_).any(axis=1)
    assert 0.2 < held.mean() < 0.9
    np.testing.assert_array_equal(model.predict(new) == -1, held)


@pytest.mark.parametrize("share", [0.02, 0.1])
def test_the_false_alarm_rate_is_about_as_asked(share):
    X = np.random.default_rng(0).normal(size=(6000, 20))
    model = NegativeSelection(false_alarms=share, random_state=0).fit(X[:1000])
    assert (model.predict(X[1000:]) == -1).mean() == pytest.approx(share, rel=0.6)


def test_copies_that_are_left_out_together_do_not_raise_the_false_alarms():
    X = np.random.default_rng(0).normal(size=(3500, 20))
    groups, model = np.repeat(np.arange(500), 3), NegativeSelection(false_alarms=0.05, random_state=0)
    assert (model.fit(X[groups]).predict(X[500:]) == -1).mean() > 0.2
    assert (model.fit(X[groups], groups=groups).predict(X[500:]) == -1).mean() == pytest.approx(0.05, rel=0.6)


def agreement(a, b, matching):
    runs = [len(list(run)) for same, run in itertools.groupby(a == b) if same]
    return sum(runs) if matching == "hamming" else max(runs, default=0)


@pytest.mark.parametrize(("matching", "r"), [("hamming", 6), ("contiguous", 4)])
def test_strings_match_as_the_naive_rule_says(matching, r):
    rng = np.random.default_rng(0)
    table = (
        pd.DataFrame(rng.choice(list("abc"), (120, 8))).rename(columns=str).assign(**{"3": rng.integers(2, size=120)})
    )
    model = NegativeSelection(matching=matching, r=r, self_radius=0, strays=0, detectors=30, random_state=0).fit(
        table[:20]
    )
    detectors = model.detector_table()[table.columns].round().to_numpy()
    matched = [any(agreement(row, d, matching) >= r for d in detectors) for row in table.to_numpy()]
    assert not any(matched[:20]) and 10 < sum(matched) < 95
    assert (model.predict(table) == -1).tolist() == matched


def test_a_change_in_a_constant_column_is_novel():
    X = np.column_stack([np.random.default_rng(0).normal(size=200), np.full(200, 5.0)])
    assert NegativeSelection(random_state=0).fit(X).predict([[0, 5], [0, 6]]).tolist() == [1, -1]


def test_detectors_that_cannot_exist_are_refused():
    with pytest.raises(InputError, match="Every candidate detector matched self"):
        NegativeSelection(radius=9.0).fit(np.random.default_rng(0).random((50, 2)))
