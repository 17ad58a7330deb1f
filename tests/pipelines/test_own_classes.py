"""Studies of users' own classes, which change, fail and hang."""

import pytest

import paratope
from paratope.errors import StudyError
from paratope.tracking.store import StudyStore
from tests.pipelines.support import MOODY, by_algorithm, finish, saved, start, study

pytestmark = pytest.mark.usefixtures("ray_session")

OWN = """
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

class Own({base}):
    pass
"""


def test_edited_code_starts_its_search_afresh(tmp_path):
    path = saved(tmp_path, study(algorithms={"own": {"class": "own_model.Own"}}, search={"trials": 1}))
    scores = []
    for base in ("DummyClassifier", "LogisticRegression"):
        (tmp_path / "own_model.py").write_text(OWN.format(base=base))
        said = finish(start("run", path, "--workspace", tmp_path / "ws", "--no-sync", "--cpus", 1))
        result = paratope.StudyResult("s", tmp_path / "ws")
        scores.append(result.summary[0]["test_score"])
    assert "its code has changed" in said
    assert scores[0] < 0.4 < 0.8 < scores[1]
    assert result.retired_trials["metrics.accuracy"].tolist() == pytest.approx([1 / 3], abs=0.05)
    assert len(result.trials) == 1


def test_failed_trials_are_tried_again_under_new_numbers(run):
    written = study(algorithms={"mine": {"class": MOODY, "delay": [0.0, 0.4]}}, validation={"method": "holdout"})
    written["search"] = {"sampler": "grid", "trial_timeout": 0.3}
    before = run(written).trials
    assert before["state"].tolist() == ["complete", "failed"]
    after = run(written, overrides=["search.trial_timeout=60"]).trials
    assert after["state"].tolist() == ["complete", "failed", "complete"]
    assert (after["retry_of"][2], after["params.delay"][2]) == (1, 0.4)
    assert len(run(written, overrides=["search.trial_timeout=60"]).trials) == 3


def test_a_failed_trials_traceback_is_logged_and_other_searches_go_on(run, tmp_path):
    with pytest.raises(StudyError, match="not today"):
        run(study(algorithms={"mine": {"class": MOODY, "mood": "raise"}, "knn": {}}))
    assert 'raise ArithmeticError("not today")' in (tmp_path / "ws/studies/s/study.log").read_text()
    assert by_algorithm(paratope.StudyResult("s", tmp_path / "ws"))["knn"]["test_score"] > 0.8


def test_a_winner_that_cannot_be_refitted_fails_alone_and_can_be_mended(run, tmp_path):
    (block := tmp_path / "block").touch()
    fussy = {"class": MOODY, "most_rows": 130, "while_exists": str(block)}
    written = study(algorithms={"fussy": fussy, "knn": {}}, ensemble=True, search={"trials": 2})
    rows = by_algorithm(result := run(written))
    assert "too many rows" in rows["fussy"]["problem"]
    assert {member["algorithm"] for member in rows["ensemble"]["params"]["members"]} == {"knn"}
    folder = result.export(tmp_path / "out", optuna=False, figures=False)
    assert {path.parent.name for path in folder.glob("iris/*/model")} == {"knn", "ensemble"}
    assert result.report().exists()
    block.unlink()
    assert by_algorithm(run(written))["fussy"]["problem"] is None


def test_a_refit_is_bound_by_the_trial_timeout(run, tmp_path):
    stuck = {"class": MOODY, "most_rows": 130, "mood_past_rows": "sleep"}
    written = study(
        algorithms={"stuck": stuck}, search={"trials": 1, "trial_timeout": 1}, validation={"method": "holdout"}
    )
    assert "timeout" in run(written).summary[0]["problem"]


def test_a_trial_that_raises_fails_alone(run):
    written = study(
        algorithms={"mine": {"class": MOODY, "mood": ["raise", "calm"], "k": [1, 3]}}, search={"sampler": "grid"}
    )
    trials = run(written).trials
    assert trials.groupby("params.mood")["state"].agg(set).to_dict() == {"calm": {"complete"}, "raise": {"failed"}}
    assert set(trials["reason"].dropna()) == {"ArithmeticError: not today"}


@pytest.mark.parametrize("trials", [3, 200])
def test_a_study_whose_trials_all_fail_stops_and_says_why(run, tmp_path, trials):
    always = {"class": MOODY, "mood": "raise", "noise": {"low": 0, "high": 1}}
    with pytest.raises(StudyError, match="not today"):
        run(study(algorithms={"mine": always}, search={"trials": trials}))
    with StudyStore(tmp_path / "ws/studies/s") as store:
        assert 3 <= store.standings()[0].counts["failed"] < 20
