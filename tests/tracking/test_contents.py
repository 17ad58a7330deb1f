"""What the runs hold."""

import csv
import io
import itertools
import json
import math
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from mlflow.artifacts import download_artifacts
from mlflow.utils.validation import _validate_metric_name

from paratope.records import Confusion, Trial
from paratope.tracking.board import board_tags
from paratope.tracking.figures import confusion_svg
from paratope.tracking.mirror import unsent
from paratope.tracking.names import as_key, as_keys
from paratope.tracking.pareto import pareto_front
from paratope.tracking.store_writer import write_study
from paratope.tracking.tables import preview
from tests.tracking.checks import Seen, assert_mirrored, send
from tests.tracking.studies import DETECTORS, HOSTILE_CLASSES, MadeUpStudy


def test_children_and_parent(workspace, study):
    study.add(2).add(duplicate_of=0, score=0.1)
    study.add(state="failed", reason="no ![x](y) `luck`", metrics={}, losses=[]).add(state="pruned", reason="behind")
    winner = study.decide()
    assert unsent(workspace, study.name, None) == 5
    send(workspace, study.name)
    assert unsent(workspace, study.name, None) == 0

    seen = assert_mirrored(workspace, study)
    first, _, repeat, failed, pruned = seen.children
    trial = study.store.trial(0, 0)
    assert first.data.params == {name: str(value) for name, value in trial.params.items()}
    assert first.data.metrics.items() >= (trial.metrics | {"search_score": trial.metrics["accuracy"]}).items()
    folds = study.store.evidence(trial).fold_metrics
    history = sorted(seen.client.get_metric_history(first.info.run_id, "fold.accuracy"), key=lambda point: point.step)
    assert [point.value for point in history] == folds["accuracy"]
    _, *rows = csv.reader(seen.text(first, "folds.csv").splitlines())
    assert {name: list(map(float, values)) for name, *values in rows} == folds
    assert seen.text(first, "confusion_matrix.csv").splitlines()[1:] == ["a,50,1,2", "b,1,50,3", "c,2,3,50"]
    detectors = download_artifacts(f"{first.info.artifact_uri}/detectors/detectors.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(detectors), DETECTORS)
    assert repeat.data.tags["paratope.duplicate_of"] == "0"
    assert (failed.info.status, pruned.info.status) == ("FAILED", "KILLED")
    assert failed.data.tags["mlflow.note.content"] == "Failed: `no ![x](y) 'luck'`"
    assert all(key.startswith(("partial.", "fold.")) for key in pruned.data.metrics)
    assert seen.files(pruned) == seen.files(first)
    assert seen.text(first, "detectors/detectors_preview.csv").splitlines() == ["width,label", "1.5,a", "2.5,b"]
    assert len(seen.client.search_runs([seen.experiment.experiment_id], "dataset.name = 'wine'")) == 6

    parent = seen.client.get_run(seen.parent.info.run_id)
    assert parent.data.metrics == {
        "search_score": winner.search_score,
        "test_score": 0.625,
        "test_score_low": 0.5,
        "test_score_high": 0.75,
        "test.accuracy": 0.625,
    }
    assert [json.loads(given.dataset.source) for given in parent.inputs.dataset_inputs] == [
        {"uri": "datasets/wine.parquet"}
    ]
    assert "Test score: 0.625** (95% interval 0.5 to 0.75)" in parent.data.tags["mlflow.note.content"]


def test_outer_folds_share_the_parent_and_stay_off_the_leaderboard(workspace):
    with write_study(workspace.study("nested")) as store:
        study = MadeUpStudy(store, outer_folds=2).add().add(search=1).add(search=2)
        send(workspace, "nested")
        children = assert_mirrored(workspace, study).children
    assert [run.data.tags.get("outer_fold") for run in children] == [None, "0", "1"]
    assert ["search_score" in run.data.metrics for run in children] == [True, False, False]


def test_parent_follows_the_winner_the_front_and_the_report(workspace):
    with write_study(workspace.study("two")) as store:
        study = MadeUpStudy(store, objectives={"accuracy": "maximize", "detectors": "minimize"})
        study.add(losses=[-0.9, 5]).add(losses=[-0.8, 3]).add(losses=[-0.7, 4]).decide()
        send(workspace, "two")
        assert json.loads(Seen(workspace, "two").parent.data.tags["paratope.pareto_front"]) == [0, 1]
        study.add(losses=[-0.95, 4]).decide()
        send(workspace, "two")
        (store.folder / "report.html").write_text("<p>Results")
        assert unsent(workspace, "two", None) == 1
        send(workspace, "two")
        seen = assert_mirrored(workspace, study)
    assert json.loads(seen.text(seen.parent, "model/data/model.json")) == {"trial": 3}
    assert seen.text(seen.parent, "report.html") == "<p>Results"
    assert ["pareto_front" in run.data.tags for run in seen.children] == [False, True, False, True]
    assert list(pd.read_csv(io.StringIO(seen.text(seen.parent, "pareto_front.csv")))["trial"]) == [3, 1]


def test_hostile_names_and_values(workspace):
    params = {"rate": 1, "a(b)": {"deep": [1, None]}, "../up": "x" * 7000, "nul": "a\0b"}
    with write_study(workspace.study("Ωμέγα + 1.0")) as store:
        study = MadeUpStudy(store, classes=HOSTILE_CLASSES, dataset="it's [a](b) `set`")
        study.add(params=params).add(
            params=params, metrics={"accuracy": 0.1, "kappa": math.nan}, losses=[-0.1]
        ).decide()
        send(workspace, study.name)
        seen = assert_mirrored(workspace, study)
    run = seen.children[0]
    assert sum(key.startswith("recall.") for key in run.data.metrics) == len(HOSTILE_CLASSES)
    assert run.data.params[as_key("a(b)")] == '{"deep": [1, null]}'
    assert "(cut, " in run.data.params[as_key("../up")]
    table = list(csv.reader(io.StringIO(seen.text(run, "confusion_matrix.csv"))))
    assert "'=1+1" in table[0] and "=1+1" not in itertools.chain(*table)
    drawn = ElementTree.fromstring(seen.text(run, "confusion_matrix.svg"))
    assert {element.tag.partition("}")[2] for element in drawn.iter()} == {"svg", "g", "rect", "text"}


@given(st.text(), st.text())
def test_any_name_becomes_a_key_of_its_own(one, other):
    keys = as_keys([one, other, as_key(one)])
    _validate_metric_name(keys[one])
    assert len(set(keys.values())) == len(keys)


def test_signs_in_names_are_spelt_out():
    keys = as_keys(["recall.<50", "recall.>=50K", "f1.HER2+", "f1.a b"])
    assert list(keys.values()) == ["recall.under 50", "recall.at least 50K", "f1.HER2 plus", "f1.a b"]


def test_a_huge_matrix_is_drawn_in_part():
    names = [str(number) for number in range(300)]
    drawn = confusion_svg(Confusion(names, names, [[row + 1] * 300 for row in range(300)]), "Rows")
    assert drawn.count("opacity") == 50 * 50
    assert ">299<" in drawn and "largest classes" in drawn


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), max_size=30))
def test_pareto_front_against_its_definition(points):
    trials = [
        Trial(search=0, number=number, params={}, state="complete", started=0, finished=0, losses=list(point))
        for number, point in enumerate(points)
    ]
    undominated = {p for p in points if not any(q != p and all(map(int.__le__, q, p)) for q in points)}
    assert [trial.number for trial in pareto_front(trials)] == [points.index(point) for point in sorted(undominated)]


def test_a_preview_shows_the_corner_of_a_large_table_with_its_labels():
    table = pd.DataFrame(1 / 3, index=range(50), columns=[f"x{n}" for n in range(200)]).assign(label="=A1")
    header, *rows, note = csv.reader(preview(table.to_parquet(), 10).decode().splitlines())
    assert (len(rows), len(header), header[-1]) == (10, 30, "label")
    assert (rows[0][0], rows[0][-1]) == ("0.333333", "'=A1")
    assert note == ["The Parquet file has all 50 rows and 201 columns."]


def test_every_algorithm_has_columns_on_a_leaderboard_that_cannot_hold_all(study):
    algorithms = {name: {f"{name}_parameter_{n}": [0, 1] for n in range(100)} for name in ("airs", "bbdt")}
    for view in board_tags(replace(study.store.study(), spec={"algorithms": algorithms})).values():
        assert len(view) <= 5000
        assert "`airs_parameter_30`" in view and "`bbdt_parameter_30`" in view
