import operator
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from paratope.algorithms import GeneticAIRS
from paratope.algorithms.evolution import evolve
from paratope.algorithms.genetic_airs.boxes.conditions import BLANK, condition_of, cover, learn_conditions
from paratope.algorithms.genetic_airs.boxes.gain import Gain, to_planes
from paratope.algorithms.genetic_airs.boxes.rules import Rules
from paratope.algorithms.shared.streams import new_stream


def thyroid(rows, seed=0):
    """Sick if TSH is high without treatment, or if T3 was not measured."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 4)).round(2), columns=["age", "T3", "T4", "FTI"])
    X["TSH"] = random.lognormal(1.5, 1, rows).round(1)
    X["on_thyroxine"] = random.choice(["t", "f"], rows)
    X.loc[random.random(rows) < 0.1, "T3"] = np.nan
    is_sick = (X["TSH"] > 6.1) & (X["on_thyroxine"] == "f") | X["T3"].isna()
    return X.set_axis([f"case {row}" for row in range(rows)]), np.where(is_sick, "sick", "well")


def meets(X, rule):
    """As a person would read it."""
    met = np.ones(len(X), bool)
    tests = {"<=": operator.le, ">": operator.gt, "is": operator.eq, "is not": operator.ne}
    for condition in rule.split(" and "):
        name, *words, value = condition.split()
        test = tests[" ".join(words)]
        if value == "missing":
            met &= test(X[name].isna(), True)
        else:
            met &= test(X[name], value if words[0] == "is" else float(value))
    return met


def unpacked(words):
    return np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little").astype(int)


@pytest.fixture(scope="module")
def boxes():
    return GeneticAIRS(shapes="boxes", random_state=0).fit(*thyroid(600))


def test_a_boxs_bits_and_fitness_equal_those_of_its_conditions():
    random = np.random.default_rng(0)
    values = np.column_stack([random.normal(size=(1280, 2)), random.integers(5, size=1280)])
    values[random.random(values.shape) < [0, 0.2, 0.1]] = np.nan
    row_sets, meanings = learn_conditions(values, [False, False, True], np.arange(3))
    planes, stream = np.empty((1, 8, 20), np.uint64), new_stream(random)
    slopes, curvatures = random.normal(size=1280).astype(np.float32), random.random(1280, np.float32)
    units, totals = np.transpose(
        [to_planes(slopes, 7.0, planes[0, :4], stream), to_planes(curvatures, 15.0, planes[0, 4:], stream)]
    )[:, None].copy()
    g, h = (
        units[0, 0] * ([1, 2, 4, -8] @ unpacked(planes[0, :4])),
        units[0, 1] * ([1, 2, 4, 8] @ unpacked(planes[0, 4:])),
    )
    assert np.abs(g - slopes).max() < units[0, 0] and np.abs(h - curvatures).max() < units[0, 1]
    np.testing.assert_allclose(totals[0], [g.sum(), h.sum()])

    gain = Gain(row_sets.sets, row_sets.is_ordered, 0, planes, units, totals, 0.3, 0.05)
    for _ in range(60):
        features = random.integers(len(row_sets.choices), size=2)
        used = np.array([condition_of(f, random.integers(row_sets.choices[f]), random.integers(2)) for f in features])
        box, words = np.append(used, BLANK), np.empty(20, np.uint64)
        cover(row_sets.sets, row_sets.is_ordered, box, 0, words)
        columns, tests, bounds = (part[None] for part in meanings.read(used))
        rule = Rules(columns.astype(np.int32), tests.astype(np.int8), bounds, np.ones(1), np.ones((1, 2)), np.zeros(2))
        inside = rule.matches(values)[0] == 1
        np.testing.assert_array_equal(unpacked(words), inside)
        saved = [g[rows].sum() ** 2 / (h[rows].sum() + 0.3) for rows in (inside, ~inside, slice(None))]
        assert -gain.evaluate(box[None])[0] == pytest.approx(0.95**2 * (saved[0] + saved[1] - saved[2]), abs=1e-6)


def test_the_rule_table_is_the_whole_model(boxes):
    (X, _), (new, _) = thyroid(600), thyroid(200, seed=1)
    rules = boxes.rule_table()
    assert rules["importance"].is_monotonic_decreasing
    np.testing.assert_allclose(rules["coverage"], [meets(X, rule).mean() for rule in rules["rule"]], atol=1e-6)
    met = np.array([meets(new, rule) for rule in rules["rule"]]).T
    odds = np.exp(met @ rules[["vote.sick", "vote.well"]].to_numpy(float) + boxes.rules_.biases)
    np.testing.assert_allclose(boxes.predict_proba(new), odds / odds.sum(axis=1, keepdims=True), atol=1e-6)


def test_thresholds_categories_and_gaps_are_found(boxes):
    assert boxes.score(*thyroid(1000, seed=1)) > 0.99
    leading = " | ".join(boxes.rule_table()["rule"][:5])
    assert all(words in leading for words in ["TSH > 6.", "on_thyroxine is", "T3 "])
    assert boxes.feature_importances_[[1, 4, 5]].sum() > 0.9


def test_a_few_rules_stand_for_all():
    model = GeneticAIRS(shapes="boxes", max_rules=3, random_state=0).fit(*thyroid(600))
    assert len(model.rule_table()) == model.study_metrics()["detectors"] == 3
    assert model.score(*thyroid(1000, seed=1)) > 0.98


def test_a_row_is_explained_under_its_label_by_spheres_and_by_rules_that_it_meets():
    X, y = thyroid(400)
    model = GeneticAIRS(random_state=0).fit(X, y)
    lines = model.explain(X[5:25], n=4)
    assert lines.index.unique("row").tolist() == X.index[5:25].tolist()
    assert set(lines["shape"]) == {"sphere", "box"}
    for (row, detector), rule in lines.loc[lines["shape"] == "box", "rule"].items():
        assert rule == model.rule_table()["rule"][detector] and meets(X.loc[[row]], rule).all()


def test_islands_give_the_same_bits_wherever_they_run(boxes):
    X, y = thyroid(600)
    model = GeneticAIRS(shapes="boxes", random_state=0)
    islands = pickle.loads(pickle.dumps(model.prepare(X, y)))
    model.finish([evolve(island) for island in reversed(islands)][::-1])
    np.testing.assert_array_equal(model.predict_proba(X), boxes.predict_proba(X))


def test_row_weights_shift_the_probabilities():
    X, y = np.random.default_rng(0).random((600, 2)), np.arange(600) % 2
    model = GeneticAIRS(random_state=0).fit(X, y, sample_weight=1 + 3 * y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("relation", ["groups", "copies"])
def test_related_rows_do_not_reward_memorising(relation):
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(120), 5)
    X, y = random.normal(size=(120, 6))[patients], random.integers(2, size=120)[patients]
    if relation == "groups":
        X += random.normal(0, 0.01, X.shape)
    model = GeneticAIRS(shapes="boxes", random_state=0).fit(X, y, groups=patients if relation == "groups" else None)
    assert log_loss(random.integers(2, size=1000), model.predict_proba(random.normal(size=(1000, 6)))) < 0.8
