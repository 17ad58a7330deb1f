"""What every estimator promises."""

import doctest
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from paratope import algorithms
from paratope.algorithms import AIRS, GeneticAIRS, NegativeSelection
from paratope.errors import InputError
from paratope.pipelines.model import Model
from paratope.pipelines.model.member import Member
from paratope.pipelines.model.member_files import member_files

DEFAULTS = [getattr(algorithms, name)() for name in algorithms.__all__]
VARIANTS = [
    GeneticAIRS.thesis(),
    GeneticAIRS(expansion=0.7, max_features=0.7, detectors=3),
    AIRS(version=1, metric="manhattan", weights="distance"),
]
ALL = [*DEFAULTS, *VARIANTS, NegativeSelection(matching="hamming", bins=5)]
CLASSIFIERS = [estimator for estimator in DEFAULTS + VARIANTS if is_classifier(estimator)]


def seeded(estimator):
    return clone(estimator).set_params(random_state=0)


def each(estimators):
    return pytest.mark.parametrize("estimator", estimators, ids=lambda estimator: type(estimator).__name__)


@pytest.fixture(scope="module")
def awkward():
    """Text, gaps, a constant and an empty column, extreme ranges, and classes of two rows and one."""
    rng = np.random.default_rng(0)
    y = np.array(["ill"] * 60 + ["well"] * 60 + ["rare"] * 2 + ["lone"])
    is_ill = y == "ill"
    X = pd.DataFrame(
        {
            "colour": np.where(is_ill, "red", rng.choice(["green", "blue"], len(y))),
            "huge": 1e12 + 1e9 * (rng.normal(size=len(y)) + 5 * is_ill),
            "tiny": (1e-9 * (rng.normal(size=len(y)) - 5 * is_ill)).astype(np.float32),
            "constant": 7,
            "empty": np.nan,
        }
    )
    return X.mask(rng.random(X.shape) < 0.05), y


def expected_failures(estimator):
    reason = "A random search differs between a weight of 2 and two rows."
    return {"check_sample_weight_equivalence_on_dense_data": reason} if isinstance(estimator, GeneticAIRS) else {}


@parametrize_with_checks([*DEFAULTS, *VARIANTS], expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@each(DEFAULTS)
def test_docstring_examples(estimator):
    assert doctest.testmod(sys.modules[type(estimator).__module__]).failed == 0


@each(CLASSIFIERS)
def test_awkward_tables_are_learned(estimator, awkward):
    X, y = awkward
    model = seeded(estimator).fit(X, y)
    predicted = model.predict(X[X.columns[::-1]])
    # The rare classes look like the well, so their detectors may claim some of those.
    assert ((predicted == "ill") == (y == "ill")).mean() > 0.95
    assert (predicted[y == "well"] == "well").mean() > 0.5
    assert model.predict_proba(X.assign(colour="unseen", huge=-1e300)).sum(axis=1) == pytest.approx(1)


@each(CLASSIFIERS)
def test_breast_cancer_is_classified_well(estimator):
    assert cross_val_score(seeded(estimator), *load_breast_cancer(return_X_y=True), cv=3).mean() >= 0.9


@each(ALL)
def test_a_seed_gives_one_model_which_survives_saving(estimator, awkward):
    X, y = awkward
    model = seeded(estimator).fit(X, y)
    pd.testing.assert_frame_equal(model.detector_table(), seeded(estimator).fit(X, y).detector_table())
    loaded = Model.from_files(member_files(Member(model), "any", {})).members[0].estimator
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    pd.testing.assert_frame_equal(loaded.detector_table(), model.detector_table())


@each([estimator for estimator in CLASSIFIERS if hasattr(estimator, "k")])
def test_detectors_are_shown_in_the_datas_units(estimator):
    X, y = load_wine(return_X_y=True, as_frame=True)
    table = seeded(estimator).fit(X, y).detector_table()
    assert list(table) == [*X, "label"]
    assert (table[X.columns].min() >= X.min() * 0.999).all() and (table[X.columns].max() <= X.max() * 1.001).all()
    assert table.groupby("label")["proline"].mean().idxmax() == 0


@each([AIRS(), algorithms.Clonalg(), algorithms.AiNetClassifier(), algorithms.GAWeightedKNN()])
def test_the_training_rows_among_the_detectors_are_counted(estimator):
    X, y = load_wine(return_X_y=True)
    model = seeded(estimator).fit(X, y)
    gaps = cdist(model.preprocessor_.transform(X), model.detectors_, "chebyshev").min(axis=1)
    assert 0 < (gaps < 1e-6).sum() <= model.training_rows_kept() <= (gaps < 1e-3).sum()


@each(DEFAULTS)
def test_every_invalid_parameter_is_refused_by_name(estimator):
    for name in estimator.get_params():
        with pytest.raises(InputError, match=name):
            clone(estimator).set_params(**{name: -1}).fit(*load_wine(return_X_y=True))
