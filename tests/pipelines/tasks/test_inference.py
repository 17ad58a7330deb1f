import numpy as np
import pytest
from scipy import stats

from paratope.pipelines.tasks import TASKS, inference, statistics
from paratope.pipelines.tasks.metrics import METRICS, RANKING_METRICS
from paratope.pipelines.tasks.outcomes import Outcomes
from tests.pipelines.tasks.populations import Population, predicted, table_of

TASK = TASKS["classification"]
POPULATIONS = {
    "small": Population(60),
    "rare": Population(300, (0.9, 0.1), skill=1.5),
    "three classes, weighted": Population(150, (0.6, 0.3, 0.1), skill=1.5, is_weighted=True),
    "groups": Population(40, rows_per_unit=4),
    "few groups": Population(10, rows_per_unit=30, likeness=0.2),
}


def simulate(population, metric, draws):
    """How often the interval covers the true score, and how often two equally good models are said to differ."""
    random, truth = np.random.default_rng(0), population.true_score(metric)
    covered, rejected = [], []
    for _ in range(draws):
        table, *models = population.draw(random)
        first, second = (Outcomes.of(table, [predictions]) for predictions in models)
        low, high = inference.interval(metric, first) or metric.range
        covered.append(low <= truth <= high)
        p = inference.paired_test(metric, first, second)
        rejected.append(p is not None and p < 0.05)
    return np.mean(covered), np.mean(rejected)


def with_hits(truth, is_hit):
    return predicted(np.eye(2)[np.where(is_hit, truth, 1 - truth)])


@pytest.mark.parametrize(("population", "metric"), [("groups", "balanced_accuracy"), ("rare", "log_loss")])
def test_intervals_and_tests_keep_their_level(population, metric):
    covered, rejected = simulate(POPULATIONS[population], METRICS[metric], 250)
    assert 0.91 <= covered <= 0.99
    assert 0.01 <= rejected <= 0.08


@pytest.mark.slow
@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_keeps_its_level(metric):
    """`pytest -s` shows the figures."""
    draws = 80 if metric in RANKING_METRICS else 200
    figures = np.array([simulate(population, METRICS[metric], draws) for population in POPULATIONS.values()])
    covered, rejected = figures.mean(0)
    print(f"{metric}: {covered:.1%} covered, {rejected:.1%} rejected; by population {figures.round(3).tolist()}")
    assert 0.92 <= covered <= 0.985
    assert 0.01 <= rejected <= 0.065


def test_a_model_that_happens_to_find_no_case_is_not_thereby_worse_than_a_guess():
    random, truth = np.random.default_rng(0), (np.arange(300) < 20).astype(int)
    table, never = table_of(truth), predicted(np.eye(2)[0 * truth])
    coins = [predicted(np.eye(2)[(random.random(300) < 0.1).astype(int)]) for _ in range(200)]
    assert np.mean([TASK.paired_test(table, [never], [coin], "balanced_accuracy") < 0.05 for coin in coins]) <= 0.07


def test_the_test_is_of_the_objective():
    """Both models make 30 errors, but only one finds the cases."""
    truth = (np.arange(200) < 30).astype(int)
    table, never = table_of(truth), with_hits(truth, truth == 0)
    finder = with_hits(truth, (np.arange(200) >= 5) & (np.arange(200) < 175))
    assert TASK.paired_test(table, [never], [finder], "accuracy") == 1
    assert TASK.paired_test(table, [never], [finder], "balanced_accuracy") < 1e-6
    assert TASK.paired_test(table, [finder], [finder], "balanced_accuracy") == 1


@pytest.mark.parametrize(("hits", "rows"), [(34, 42), (30, 30), (250, 300), (31, 61)])
def test_the_interval_of_accuracy_is_close_to_wilsons(hits, rows):
    truth = np.arange(rows) % 2
    wilson = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    found = TASK.test(table_of(truth), [with_hits(truth, np.arange(rows) < hits)], "accuracy").interval
    assert found == pytest.approx(list(wilson), abs=0.03 if hits == rows else 0.01)


@pytest.mark.parametrize("hits", [20, 30])
def test_a_groups_copies_count_as_one_row(hits):
    truth, is_hit, groups = np.arange(30) % 2, np.arange(30) < hits, np.repeat(np.arange(30), 5)
    alone = TASK.test(table_of(truth), [with_hits(truth, is_hit)], "accuracy")
    copied = TASK.test(table_of(truth[groups], groups=groups), [with_hits(truth[groups], is_hit[groups])], "accuracy")
    assert copied.interval == pytest.approx(alone.interval)


def test_the_recalls_interval_rests_on_the_cases():
    truth = (np.arange(1000) < 20).astype(int)
    found = TASK.test(table_of(truth), [with_hits(truth, np.arange(1000) >= 4)], "accuracy").recall_interval
    assert found == pytest.approx(list(stats.binomtest(16, 20).proportion_ci(method="wilson")), abs=0.05)


def test_noise_is_the_standard_error_of_a_count_of_hits():
    truth = np.arange(400) % 2
    table, folds = table_of(truth), [with_hits(truth, np.arange(400) < 320)]
    assert TASK.noise(table, folds, "accuracy") == pytest.approx(0.02, rel=0.2)
    assert TASK.noise(table, folds, "log_loss") == 0


def test_the_interval_of_a_mean_is_students():
    values = np.random.default_rng(0).normal(size=20)
    students = stats.ttest_1samp(values, 0).confidence_interval()
    assert inference.mean_interval(np.repeat(values, 3), np.repeat(np.arange(20), 3)) == pytest.approx(list(students))


def test_the_corrected_t_test_is_the_paired_one_with_a_wider_variance():
    differences = np.random.default_rng(0).normal(0.02, 0.03, 10)
    plain = stats.ttest_1samp(differences, 0)
    assert statistics.corrected_t(differences, 0) == pytest.approx(plain.pvalue)
    widened = plain.statistic / np.sqrt(1 + 10 / 9)
    assert statistics.corrected_t(differences, 1 / 9) == pytest.approx(2 * stats.t.sf(abs(widened), 9))
    assert statistics.corrected_t(np.zeros(10), 1 / 9) == 1


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_friedman_equals_scipys_with_ties():
    losses = np.random.default_rng(1).integers(0, 4, (12, 4)) + np.array([0, 0, 1, 2])
    ranks, p, against_best = statistics.friedman(losses)
    assert p == pytest.approx(stats.friedmanchisquare(*losses.T).pvalue)
    assert against_best[ranks.argmin()] == 1
    z = np.ptp(ranks) / np.sqrt(4 * 5 / (6 * 12))
    assert against_best[ranks.argmax()] == pytest.approx(3 * 2 * stats.norm.sf(z))
