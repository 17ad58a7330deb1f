"""What MLflow shows of winners, and of results that must be marked or kept apart."""

import json
from xml.etree import ElementTree

from mlflow import MlflowClient
from mlflow.artifacts import load_dict

from paratope.records import ENSEMBLE, SearchRecord
from paratope.tracking.destination import Destination
from paratope.tracking.mirror import register_winner, unsent
from tests.tracking.checks import Seen, assert_mirrored, send
from tests.tracking.studies import DETECTORS

SVG = "{http://www.w3.org/2000/svg}"


def board(seen, view):
    """The names of the runs that a saved view selects."""
    state = json.loads(json.loads(seen.experiment.tags[f"mlflow.sharedViewState.{view}"])["state"])
    found = seen.client.search_runs([seen.experiment.experiment_id], state["searchFilter"])
    return sorted(run.info.run_name for run in found)


def test_curves_and_rules(workspace, study):
    line = {"<b>&": [[0, 0.25, 1], [0, 0.5, 1]]}
    curves = dict.fromkeys(["roc", "precision_recall", "calibration"], line)
    study.add().decide({"curves": curves, "rules": DETECTORS.to_parquet()})
    send(workspace, study.name)
    seen = Seen(workspace, study.name)
    assert seen.files(seen.parent, "detectors") >= {"rules.parquet", "rules_preview.csv"}
    for kind in curves:
        drawn = ElementTree.fromstring(seen.text(seen.parent, f"curves/{kind}.svg"))
        assert [curve.get("points") for curve in drawn.iter(f"{SVG}polyline")] == ["0,320 80.0,160.0 320,0"]
        assert "<b>&" in drawn.itertext()


def test_the_ensemble_is_a_parent_without_trials_and_takes_the_recommendation(workspace, study):
    def parents():
        send(workspace, study.name)
        client = MlflowClient(Destination.of(workspace, None).uri)
        experiment = client.get_experiment_by_name(study.name).experiment_id
        return {run.info.run_name: run for run in client.search_runs([experiment], "tags.`paratope.role` = 'search'")}

    study.searches.append(SearchRecord(id=1, dataset="wine", algorithm=ENSEMBLE, outer_fold=None, planned=0))
    study.change_search().add().decide(recommended=True)
    assert {name: run.data.tags["recommended"] for name, run in parents().items()} == {"airs on wine": "true"}

    members = {"members": [{"algorithm": "airs", "trial": 0, "weight": 1.0, "params": {}}]}
    study.decide(others=[study.winner(search=1, trial=None, params=members, recommended=True)])
    airs, ensemble = (run for _, run in sorted(parents().items()))
    assert "recommended" not in airs.data.tags
    assert (ensemble.data.tags["recommended"], ensemble.data.tags["parameters"]) == ("true", "100% airs #0")
    assert (ensemble.info.status, ensemble.data.metrics["test_score"]) == ("FINISHED", 0.625)


def test_a_winner_with_a_problem_says_so_until_it_is_repaired(workspace, study):
    study.add().decide(problem="It cannot be saved.", traceback="/home/me/secret.py", test_score=0.9)
    send(workspace, study.name)
    parent = Seen(workspace, study.name).parent
    assert (parent.info.status, parent.data.tags["problem"]) == ("FAILED", "It cannot be saved.")
    assert "secret" not in repr(parent)
    study.decide()
    send(workspace, study.name)
    parent = assert_mirrored(workspace, study).parent
    assert "problem" not in parent.data.tags
    assert parent.data.metrics["test_score"] == 0.625


def test_a_caveat_reaches_the_runs_that_were_sent_before_it(workspace, study):
    study.add().decide()
    send(workspace, study.name)
    study.change_data(caveat="Patients cross the splits.")
    assert unsent(workspace, study.name, None) == 1
    send(workspace, study.add().name)
    seen = assert_mirrored(workspace, study)
    assert [run.data.tags["caveat"] for run in (seen.parent, *seen.children)] == ["Patients cross the splits."] * 3
    assert "Patients cross" in seen.parent.data.tags["mlflow.note.content"]
    assert all("tags.`caveat`" in seen.experiment.tags[f"mlflow.sharedViewState.{v}"] for v in ("trials", "winners"))


def test_what_cannot_win_leaves_the_leaderboards_and_can_return(workspace, study):
    def boards(**changes):
        send(workspace, study.change_search(**changes).name)
        seen = assert_mirrored(workspace, study)
        return board(seen, "winners") + board(seen, "trials")

    study.add(2)
    assert boards() == ["airs on wine", "airs #0", "airs #1"]
    assert boards(outside=[0]) == ["airs on wine", "airs #1"]
    assert boards(retired="Its code has changed.") == []
    assert boards(retired=None, outside=[]) == ["airs on wine", "airs #0", "airs #1"]


def test_winners_are_logged_models_and_one_is_registered(workspace, study):
    study.add(score=0.5).decide(recommended=True)
    send(workspace, study.name)
    study.add(score=0.6).decide(recommended=True)
    assert register_winner(workspace, study.name, study.searches[0], "best", None) == "models:/best/1"
    seen = assert_mirrored(workspace, study)
    latest, earlier = seen.client.search_logged_models([seen.experiment.experiment_id])
    assert (latest.source_run_id, latest.status, latest.params) == (
        seen.parent.info.run_id,
        "READY",
        seen.parent.data.params,
    )
    assert {metric.key: metric.value for metric in latest.metrics} == seen.parent.data.metrics
    assert [model.tags["recommended"] for model in (latest, earlier)] == ["true", "false"]
    location = seen.client.get_model_version_download_uri("best", "1")
    assert load_dict(f"{location}/data/model.json") == {"trial": 1}
