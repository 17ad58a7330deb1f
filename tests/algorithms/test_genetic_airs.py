from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, load_wine, make_classification, make_moons
from sklearn.metrics import log_loss, recall_score
from threadpoolctl import threadpool_limits

from paratope.algorithms import GeneticAIRS
from paratope.algorithms.genetic_airs.frame import Frame
from paratope.algorithms.genetic_airs.repertoire import Repertoire, Traits, lift
from paratope.algorithms.genetic_airs.seeding import move_to_centres
from paratope.errors import InputError

IRIS = load_iris(return_X_y=True)
ERRORS = {
    "hinge": lambda d, emax: np.maximum(d - emax, 0),
    "threshold": lambda d, emax: np.where(d < emax, 0, d),
    "count": lambda d, emax: d > emax,
}


def halves(X, y):
    return (X[::2], y[::2]), (X[1::2], y[1::2])


@pytest.mark.parametrize("objective", ERRORS)
def test_the_thesis_objectives_equal_their_formulas(objective):
    for search in GeneticAIRS.thesis(objective=objective, emax=0.12).prepare(*IRIS):
        genomes = search.encoding.sample(5, np.random.default_rng(0))
        distances = [cdist(search.problem.rows, genome.reshape(40, 4)).min(axis=1) / 2 for genome in genomes]
        expected = ERRORS[objective](np.array(distances), 0.12).sum(axis=1)
        np.testing.assert_allclose(search.problem.evaluate(genomes), expected, rtol=1e-4)


def test_the_thesis_method_starts_at_the_mean_and_improves():
    model = GeneticAIRS.thesis(emax=0.02, random_state=0)
    search = model.prepare(*IRIS)[1]
    first = search.problem.first_genomes(search.encoding, 20, np.random.default_rng(0)).reshape(-1, 4)
    assert np.abs(first - search.problem.rows.mean(axis=0)).max() == pytest.approx(0.05, abs=1e-3)
    model.fit(*IRIS)
    assert np.bincount(model.detector_labels_).tolist() == [40, 40, 40]
    for history in model.fitness_history_:
        assert (np.diff(history[:, 0]) <= 0).all() and history[-1, 0] < history[0, 0] / 2


@pytest.mark.parametrize("objective", ["hinge", "discriminative"])
@pytest.mark.parametrize("init", ["rows", "uniform", "mean"])
def test_refinement_is_written_into_the_genome(objective, init):
    def fitness(refine):
        model = GeneticAIRS(objective=objective, init=init, detectors=3, refine=refine, random_state=0).fit(*IRIS)
        return sum(history[-1, 0] for history in model.fitness_history_), model.score(*IRIS)

    (plain, _), (refined, accuracy) = fitness(False), fitness(True)
    assert refined < plain and accuracy > 0.9


def test_a_k_means_step_equals_numpys():
    rows = np.random.default_rng(0).random((50, 3))
    detectors, matches = rows[:4].astype(np.float32), cdist(rows, rows[:4]).argmin(axis=1)
    move_to_centres(detectors, rows, median=False)
    np.testing.assert_allclose(detectors, [rows[matches == i].mean(axis=0) for i in range(4)], rtol=1e-5)


@pytest.mark.parametrize(("expansion", "k"), [(0.0, None), (0.7, None), (0.0, 2)])
def test_scores_and_their_gradient_equal_the_formula_and_finite_differences(expansion, k):
    rng, lifted = np.random.default_rng(0), 9 if expansion else 3
    shapes = [(4, 3), (4,), (4,), (2,), (lifted,), (lifted, lifted)]
    rows, membership, pulls = rng.normal(0, 0.3, (6, 3)), np.eye(2)[[0, 0, 1, 1]], rng.normal(size=(2, 6))
    ends = np.cumsum([np.prod(shape) for shape in shapes])

    def built(flat):
        traits = Traits(*(part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True)))
        return Repertoire(traits, membership, np.full(lifted, 0.8), expansion, k)

    def formula(flat):
        t = built(flat).traits
        matrix = 0.8 * np.exp(t.log_weights)[:, None] * (np.eye(lifted) + t.mixing)
        points, cells = lift(rows, expansion) @ matrix, lift(t.detectors, expansion) @ matrix
        votes = np.exp(t.strengths - np.exp(t.sharpness) * cdist(points, cells, "sqeuclidean"))
        votes[votes < np.sort(votes)[:, [-(k or 4)]]] = 0
        signed = np.exp(t.strengths)[:, None] * (membership - 0.5)
        roughness = np.trace(signed.T @ np.exp(-cdist(cells, cells, "sqeuclidean")) @ signed)
        return (votes @ membership + t.biases).T, roughness

    flat = rng.normal(0, 0.2, ends[-1])
    repertoire = built(flat)
    reaction = repertoire.react(rows)
    np.testing.assert_allclose(repertoire.scores(reaction), formula(flat)[0])
    expected = approx_fprime(flat, lambda x: (formula(x)[0] * pulls).sum() + 0.3 * formula(x)[1] / 2)
    gradient, _ = repertoire.gradient(reaction, pulls, 0.3, slice(None))
    np.testing.assert_allclose(np.concatenate(gradient, axis=None), expected, atol=1e-5)


def test_the_frame_interpolates_evens_out_skew_and_can_be_undone():
    rows = np.random.default_rng(0).random((500, 3)) ** [1, 8, 1]
    rows[:, 2] = rows[:, 2] > 0.9
    frame, restored = Frame.of(rows, 3, 1.0), np.zeros_like(rows)
    placed = frame.place(rows)
    for j in range(2):
        np.testing.assert_allclose(placed[:, j], np.interp(rows[:, j], frame.sources[j], frame.targets[j]), atol=1e-6)
    assert np.abs(np.median(placed[:, :2], axis=0)).max() < 0.05
    assert placed.var(axis=0).sum() == pytest.approx(1, rel=1e-4)
    frame.restore(placed, restored)
    np.testing.assert_allclose(restored, rows, atol=1e-5)


def test_the_default_learns_a_curved_boundary_from_few_detectors_with_useful_probabilities():
    train, (X, y) = halves(*make_moons(800, noise=0.25, random_state=0))
    model = GeneticAIRS(random_state=0).fit(*train)
    assert model.score(X, y) > 0.92 and len(model.detectors_) <= 60
    assert log_loss(y, model.predict_proba(X)) < 0.22


def test_coin_flips_get_few_detectors_and_timid_probabilities():
    rng = np.random.default_rng(0)
    train, (X, y) = halves(rng.random((800, 10)), rng.integers(2, size=800))
    model = GeneticAIRS(shapes="spheres", random_state=0).fit(*train)
    assert len(model.detectors_) < 30 and log_loss(y, model.predict_proba(X)) < 0.73


def test_useless_features_are_found_and_can_be_left_out():
    rows = np.random.default_rng(0).normal(size=(800, 40))
    train, (X, y) = halves(rows, rows[:, :3].sum(axis=1) > 0)
    assert GeneticAIRS(random_state=0).fit(*train).feature_importances_[:3].sum() > 0.5
    reduced = GeneticAIRS(max_features=3, random_state=0).fit(*train)
    assert np.flatnonzero(reduced.feature_importances_).tolist() == [0, 1, 2]
    np.testing.assert_array_equal(reduced.predict_proba(X), reduced.predict_proba(X * (np.arange(40) < 3)))
    assert reduced.score(X, y) > 0.85


@pytest.mark.parametrize("feature_map", ["none", "weights", "linear"])
def test_only_the_asked_part_of_the_distance_is_learned(feature_map):
    traits = GeneticAIRS(feature_map=feature_map, random_state=0).fit(*IRIS).repertoire_.traits
    assert (np.abs(traits.log_weights).max() > 1e-3) == (feature_map != "none")
    assert traits.mixing.any() == (feature_map == "linear")


def test_balanced_weights_raise_the_rare_classs_recall():
    rng = np.random.default_rng(0)
    is_rare = rng.random(2000) < 0.07
    train, (X, y) = halves(rng.normal(size=(2000, 4)) + 0.7 * is_rare[:, None], is_rare)
    models = (GeneticAIRS(class_weight=weight, random_state=0).fit(*train) for weight in (None, "balanced"))
    plain, balanced = (recall_score(y, model.predict(X)) for model in models)
    assert balanced > plain + 0.1


@pytest.mark.parametrize(
    ("model", "last"), [(GeneticAIRS(shapes="spheres"), "vote"), (GeneticAIRS(objective="hinge"), "distance")]
)
def test_a_prediction_is_explained_by_detectors(model, last):
    X, y = load_wine(return_X_y=True, as_frame=True)
    model.set_params(random_state=0).fit(X, y)
    lines = model.explain(X, n=2)
    assert list(lines) == [*X, "label", last]
    assert (lines.groupby("row")["label"].first() == model.predict(X)).mean() > 0.9
    shown = model.detector_table().loc[lines.index.get_level_values("detector")]
    pd.testing.assert_frame_equal(lines.drop(columns=last).reset_index(drop=True), shown.reset_index(drop=True))


def test_the_number_of_blas_threads_does_not_change_the_model():
    X, y = make_classification(1500, 60, random_state=0)
    detectors = []
    for threads in 1, 2:
        with threadpool_limits(threads):
            detectors.append(GeneticAIRS(refine=3, random_state=0).fit(X, y).detectors_)
    np.testing.assert_array_equal(*detectors)


def test_fitness_sees_a_sample_of_many_rows():
    (search,) = GeneticAIRS(shapes="spheres", sample_size=50, random_state=0).prepare(*IRIS)
    genomes, examples = search.problem.first_genomes(None, 2, np.random.default_rng(0)), search.problem.examples
    moved = examples._replace(rows=np.vstack([examples.rows[:50], examples.rows[50:][::-1]]))
    problem = replace(search.problem, design=search.problem.design._replace(screening=0))
    np.testing.assert_allclose(problem.evaluate(genomes), replace(problem, examples=moved).evaluate(genomes), rtol=1e-5)


def test_what_cannot_work_is_refused():
    with pytest.raises(InputError, match=r"would need about [\d,]+ GB"):
        GeneticAIRS.thesis(population_size=10**10).fit(*IRIS)
    with pytest.raises(InputError, match="discriminative"):
        GeneticAIRS.thesis(feature_map="linear").fit(*IRIS)
