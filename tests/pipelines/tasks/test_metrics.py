import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from paratope.pipelines.tasks import metrics, statistics


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=40))
def test_scores_equal_scikit_learns(pairs):
    actual, predicted = np.array(pairs).T
    counts = metrics.count_pairs(actual, predicted, (5, 5))
    precision, recall, *_ = reference.precision_recall_fscore_support(actual, predicted, labels=range(5))
    assert metrics.accuracy(counts) == pytest.approx(reference.accuracy_score(actual, predicted))
    assert metrics.balanced_accuracy(counts) == pytest.approx(reference.balanced_accuracy_score(actual, predicted))
    assert metrics.macro_f1(counts) == pytest.approx(reference.f1_score(actual, predicted, average="macro"))
    assert metrics.kappa(counts) == pytest.approx(np.nan_to_num(reference.cohen_kappa_score(actual, predicted)))
    assert metrics.precisions(counts) == pytest.approx(precision)
    assert metrics.recalls(counts) == pytest.approx(recall)


@pytest.mark.parametrize("counts", [[[20, 3], [5, 14]], [[10, 0], [0, 10]]])
def test_the_interval_of_accuracy_is_wilsons(counts):
    counts = np.array(counts)
    wilson = stats.binomtest(np.trace(counts), counts.sum()).proportion_ci(method="wilson")
    assert metrics.interval(metrics.accuracy, counts) == pytest.approx(list(wilson))


@pytest.mark.parametrize("score", [metrics.balanced_accuracy, metrics.macro_f1, metrics.kappa])
def test_other_intervals_cover_the_truth_95_times_in_100(score):
    truth = np.array([[0.45, 0.1, 0.05], [0.04, 0.2, 0.01], [0.02, 0.03, 0.1]])
    samples = np.random.default_rng(0).multinomial(120, truth.ravel(), 200).reshape(-1, 3, 3)
    intervals = np.array([metrics.interval(score, counts) for counts in samples])
    assert 0.91 <= np.mean((intervals[:, 0] <= score(truth)) & (score(truth) <= intervals[:, 1])) <= 0.99


def test_rows_that_copy_each_other_count_as_one():
    groups = np.repeat(np.arange(20), 5)
    assert metrics.design_effect((groups % 3 == 0), groups) == pytest.approx(5)


def test_the_corrected_t_test_is_the_paired_one_with_a_wider_variance():
    differences = np.random.default_rng(0).normal(0.02, 0.03, 10)
    plain = stats.ttest_1samp(differences, 0)
    assert statistics.corrected_t(differences, 0) == pytest.approx(plain.pvalue)
    widened = plain.statistic / np.sqrt(1 + 10 / 9)
    assert statistics.corrected_t(differences, 1 / 9) == pytest.approx(2 * stats.t.sf(abs(widened), 9))
    assert statistics.corrected_t(np.zeros(10), 1 / 9) == 1


def test_mcnemar_counts_only_the_rows_on_which_the_models_differ():
    assert statistics.sign_test([1] * 8 + [-1] + [0] * 50) == pytest.approx(2 * (1 + 9) / 2**9)


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_friedman_equals_scipys_with_ties():
    losses = np.random.default_rng(1).integers(0, 4, (12, 4)) + np.array([0, 0, 1, 2])
    ranks, p, against_best = statistics.friedman(losses)
    assert p == pytest.approx(stats.friedmanchisquare(*losses.T).pvalue)
    assert against_best[ranks.argmin()] == 1
    z = np.ptp(ranks) / np.sqrt(4 * 5 / (6 * 12))
    assert against_best[ranks.argmax()] == pytest.approx(3 * 2 * stats.norm.sf(z))
