import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from paratope.errors import InputError
from paratope.pipelines.tasks import TASKS
from paratope.pipelines.tasks.metrics import METRICS, OutcomeMetric
from paratope.pipelines.tasks.outcomes import Outcomes
from paratope.pipelines.tasks.table import SplitId
from tests.pipelines.tasks.populations import Population, predicted, table_of

pytestmark = pytest.mark.filterwarnings("ignore")

TASK = TASKS["classification"]
f2_of_b = sk.make_scorer(sk.fbeta_score, beta=2, pos_label="b")
auc_of_scores = sk.make_scorer(sk.roc_auc_score, response_method="decision_function")


@st.composite
def scored_rows(draw, lacks_classes):
    """With ties, zeros and weights."""
    size, random = draw(st.integers(2, 4)), np.random.default_rng(draw(st.integers(0, 999)))
    truth = draw(st.lists(st.integers(0, size - 1), min_size=1, max_size=30)) + (
        [] if lacks_classes else [*range(size)]
    )
    probabilities = random.multinomial(8, np.ones(size) / size, len(truth)) / 8
    weights = random.integers(1, 9, len(truth)) / 4 if draw(st.booleans()) else None
    costs, positive = random.random((size, size)), draw(st.integers(0, size - 1))
    table = table_of(truth, size, weights=weights, costs=costs, positive=positive)
    return table, predicted(probabilities)


@settings(max_examples=25)
@given(scored_rows(lacks_classes=True))
def test_scores_of_labels_equal_scikit_learns(case):
    table, predictions = case
    both, weighted = (table.truth, predictions.labels), {"sample_weight": table.weights}
    is_case, is_flagged = table.truth == table.positive, predictions.labels == table.positive
    precision, recall, f1, _ = sk.precision_recall_fscore_support(is_case, is_flagged, average="binary", **weighted)
    expected = {
        "accuracy": sk.accuracy_score(*both, **weighted),
        "balanced_accuracy": sk.balanced_accuracy_score(*both, **weighted),
        "macro_f1": sk.f1_score(*both, average="macro", **weighted),
        "kappa": np.nan_to_num(sk.cohen_kappa_score(*both, **weighted)),
        "mcc": sk.matthews_corrcoef(*both, **weighted),
        "f1": f1,
        "recall": recall,
        "precision": precision,
        "specificity": sk.recall_score(~is_case, ~is_flagged, zero_division=1, **weighted),
        "cost": np.average(table.costs[both], weights=table.weights),
    }
    found = TASK.score(table, SplitId("test"), predictions, list(expected))
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@settings(max_examples=25)
@given(scored_rows(lacks_classes=False))
def test_scores_of_probabilities_equal_scikit_learns(case):
    table, predictions = case
    probabilities, weighted = predictions.probabilities, {"sample_weight": table.weights}
    ranked = [table.positive] if len(table.classes) == 2 else slice(None)
    ranking = np.eye(len(table.classes))[table.truth][:, ranked].squeeze(), probabilities[:, ranked].squeeze()
    expected = {
        "roc_auc": sk.roc_auc_score(*ranking, **weighted),
        "average_precision": sk.average_precision_score(*ranking, **weighted),
        "log_loss": sk.log_loss(table.truth, probabilities, **weighted),
        "brier": sk.brier_score_loss(table.truth, probabilities, **weighted),
    }
    found = TASK.score(table, SplitId("test"), predictions, list(expected))
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-5, abs=1e-6)
    assert TASK.row_losses(table, predictions, "brier").mean() == pytest.approx(found["brier"])


@pytest.mark.parametrize("name", METRICS)
def test_a_metrics_shortcut_for_the_jackknife_equals_the_long_way(name):
    table, predictions, _ = Population(40, (0.5, 0.3, 0.2), is_weighted=True).draw(np.random.default_rng(0))
    outcomes, blocks, metric = Outcomes.of(table, [predictions]), np.arange(40) % 7, METRICS[name]
    assert metric.without_each(outcomes, blocks) == pytest.approx(OutcomeMetric.without_each(metric, outcomes, blocks))


@pytest.mark.parametrize(
    ("scorer", "own", "sign"), [(f"{__name__}.auc_of_scores", "roc_auc", 1), ("neg_log_loss", "log_loss", -1)]
)
def test_a_scorer_gets_the_score_and_test_of_the_metric_that_it_equals(scorer, own, sign):
    table, first, second = Population(30, is_weighted=True).draw(np.random.default_rng(0))
    TASK.check_objective(table, scorer)
    scores = TASK.test(table, [first], scorer)
    assert scores.metrics[scorer] == pytest.approx(sign * scores.metrics[own])
    assert scores.interval[0] < scores.metrics[scorer] < scores.interval[1]
    p_values = [TASK.paired_test(table, [first], [second], name) for name in (scorer, own)]
    assert p_values[0] == pytest.approx(p_values[1], rel=1e-3)


def test_a_scorer_sees_the_users_labels():
    table, predictions, _ = Population(30).draw(np.random.default_rng(0))
    (name,) = objectives = [f"{__name__}.f2_of_b"]
    score = TASK.score(table, SplitId("test"), predictions, objectives)[name]
    assert score == pytest.approx(sk.fbeta_score(table.truth, predictions.labels, beta=2))


def test_what_is_no_scorer_is_refused():
    assert TASK.metric("detectors") is None
    with pytest.raises(InputError, match="cannot import the scorer nowhere.scorer"):
        TASK.metric("nowhere.scorer")
    with pytest.raises(InputError, match="make_scorer"):
        TASK.check_objective(table_of([0, 1]), "sklearn.metrics.f1_score")
    with pytest.raises(InputError, match="decision.costs"):
        TASK.check_objective(table_of([0, 1]), "cost")


def test_curves_equal_scikit_learns_and_stay_small():
    table, predictions, _ = Population(60).draw(np.random.default_rng(0))
    curves, both = TASK.test(table, [predictions], "accuracy").curves, (table.truth, predictions.probabilities[:, 1])
    expected = {
        "roc": sk.roc_curve(*both, drop_intermediate=False)[:2],
        "precision_recall": np.flip(sk.precision_recall_curve(*both)[:2]),
        "calibration": calibration_curve(*both, n_bins=10, strategy="quantile")[::-1],
    }
    for kind, points in expected.items():
        np.testing.assert_allclose(curves[kind]["b"], points, atol=1e-4)
    table, predictions, _ = Population(3000, (0.5, 0.3, 0.2)).draw(np.random.default_rng(0))
    curves = TASK.test(table, [predictions], "accuracy").curves["roc"]
    assert list(curves) == ["a", "b", "c"]
    assert all(len(x) <= 100 and (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1) for x, y in curves.values())


def test_the_baseline_guesses_the_largest_class():
    table, folds = table_of([0] * 2 + [1] * 8), [predicted(np.full((10, 2), 0.5))]
    expected = {"accuracy": 0.8, "balanced_accuracy": 0.5, "roc_auc": 0.5, "brier": 0.16, "detectors": None}
    assert {name: TASK.baseline(table, folds, name) for name in expected} == pytest.approx(expected)


def test_a_test_of_one_class_has_no_ranking_scores():
    scores = TASK.test(table_of([0] * 5, 2), [predicted([[0.9, 0.1]] * 5)], "roc_auc")
    assert (scores.metrics["accuracy"], scores.interval, scores.recall_interval) == (1, None, None)
    assert "roc_auc" not in scores.metrics
