from dataclasses import replace

import numpy as np
import pytest

from paratope.pipelines.tasks import TASKS
from paratope.pipelines.tasks.metrics import METRICS
from paratope.pipelines.tasks.outcomes import Outcomes
from paratope.pipelines.tasks.predictions import Predictions
from tests.pipelines.tasks.populations import Population, predicted, table_of

TASK = TASKS["classification"]
RARE = Population(200, (0.85, 0.15), skill=1.5)


def score(name, table, *folds):
    return METRICS[name](Outcomes.of(table, folds))


def decided(table, predictions, objective, min_recall=None):
    return predictions.decided(TASK.decision_rule(table, objective, min_recall, False).fit(predictions))


def in_folds(predictions, count):
    parts = np.array_split(np.arange(len(predictions.rows)), count)
    return [Predictions(*(column[part] for column in vars(predictions).values())) for part in parts]


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("name", ["balanced_accuracy", "f1", "mcc", "cost", "kappa", "macro_f1"])
def test_the_threshold_is_the_best_of_all(name, positive):
    table, predictions, _ = replace(RARE, units=60, is_weighted=True).draw(np.random.default_rng(0))
    table, chances = replace(table, positive=positive), predictions.probabilities[:, 1]
    every = [score(name, table, replace(predictions, labels=(chances >= cut) * 1)) for cut in [*chances, 2]]
    best = min(every) if name == "cost" else max(every)
    assert score(name, table, decided(table, predictions, name)) == pytest.approx(best)


@pytest.mark.parametrize("name", ["balanced_accuracy", "f1", "cost"])
def test_a_decision_among_many_classes_helps_on_new_rows(name):
    population, random = Population(4000, (0.8, 0.15, 0.05)), np.random.default_rng(0)

    def calibrated():
        table, predictions, _ = population.draw(random)
        odds = predictions.probabilities * np.sqrt(population.shares)
        return table, predicted(odds / odds.sum(1, keepdims=True))

    (table, known), (new_table, new) = calibrated(), calibrated()
    gains = TASK.decision_rule(table, name, None, False).fit(known)
    gain = score(name, new_table, new.decided(gains)) - score(name, new_table, new)
    assert (-gain if name == "cost" else gain) > 0.05


@pytest.mark.parametrize("shares", [(0.85, 0.15), (0.6, 0.25, 0.15)])
@pytest.mark.parametrize("objective", ["accuracy", "roc_auc", "cost"])
def test_min_recall_is_met_on_average_by_new_cases(objective, shares):
    population, random = Population(150, shares), np.random.default_rng(0)
    new_table, new, _ = replace(population, units=5000).draw(random)
    recalls = []
    for _ in range(40):
        table, known, _ = population.draw(random)
        table.costs = table.costs if objective == "cost" else None
        recalls.append(
            score("recall", new_table, new.decided(TASK.decision_rule(table, objective, 0.9, True).fit(known)))
        )
    assert 0.89 <= np.mean(recalls) <= 0.95


def test_min_recall_can_flag_a_case_that_the_model_rules_out():
    table, certain = table_of([0, 0, 0, 1, 1]), predicted(np.eye(2)[[0, 0, 0, 0, 1]])
    assert score("recall", table, decided(table, certain, "accuracy", 0.9)) == 1


def test_a_threshold_in_a_wide_gap_is_far_from_both_sides():
    table, sure = table_of([0] * 9 + [1]), predicted([[1, 0]] * 9 + [[0.2, 0.8]])
    gains = TASK.decision_rule(table, "f1", None, False).fit(sure)
    assert predicted([[0.7, 0.3], [0.5, 0.5]]).decided(gains).labels.tolist() == [0, 1]


@pytest.mark.parametrize("count", [1, 5])
def test_cross_fitting_takes_the_optimism_out_of_a_tuned_threshold(count):
    random, tuned, crossed = np.random.default_rng(0), [], []
    for _ in range(40):
        table, _, _ = replace(RARE, units=100).draw(random)
        noise = predicted(random.dirichlet([1, 1], 100))
        folds = TASK.decision_rule(table, "balanced_accuracy", None, False).cross_fitted(in_folds(noise, count))
        tuned.append(score("balanced_accuracy", table, decided(table, noise, "balanced_accuracy")))
        crossed.append(score("balanced_accuracy", table, *folds))
    assert np.mean(tuned) > 0.56
    assert np.mean(crossed) == pytest.approx(0.5, abs=0.025)


def test_a_fold_is_decided_without_its_own_labels_even_when_its_rows_come_again():
    table, predictions, _ = RARE.draw(np.random.default_rng(0))
    flipped = replace(table, truth=np.where(np.arange(200) < 100, 1 - table.truth, table.truth))
    folds = in_folds(predictions, 2) * 2
    first, second = (TASK.decision_rule(t, "f1", None, False).cross_fitted(folds) for t in (table, flipped))
    assert (first[0].labels == second[0].labels).all()
    assert (first[1].labels != second[1].labels).any()


def test_rows_of_one_class_leave_the_likeliest_class():
    table, predictions = table_of([0, 0, 0], 2), predicted([[0.9, 0.1], [0.4, 0.6], [0.7, 0.3]])
    assert decided(table, predictions, "f1", 0.9).labels.tolist() == [0, 1, 0]


@pytest.mark.parametrize("objective", ["accuracy", "roc_auc", "log_loss", "recall", "detectors"])
def test_other_objectives_keep_the_estimators_own_labels_unless_there_are_costs(objective):
    table = table_of([0, 1])
    assert TASK.decision_rule(table, objective, None, False) is None
    assert TASK.decision_rule(replace(table, costs=1 - np.eye(2)), objective, None, True).metric.name == "cost"
