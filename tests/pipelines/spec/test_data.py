import numpy as np
import pandas as pd
import pytest

from paratope.errors import InputError
from paratope.pipelines.spec.data import load_table, prepare_data
from paratope.pipelines.spec.relatives import leak_in_splits
from paratope.pipelines.spec.study_file import parse_study
from paratope.pipelines.tasks import TASKS
from paratope.pipelines.tasks.packing import pack_splits
from paratope.workspace import Workspace
from tests.pipelines.support import noisy

PATIENTS = [f"P{row // 3}" for row in range(150)]


@pytest.fixture
def prepare(tmp_path):
    """The record and the table, which must come back the same from the store."""

    def prepare(source, data=None, task="classification", is_hurried=False, **changes):
        study = parse_study({"name": "s", "datasets": [{"source": source} | (data or {})]} | changes)
        workspace = Workspace(tmp_path)
        _, record, table = prepare_data(study.datasets[0], study, task, tmp_path, workspace, is_hurried=is_hurried)
        loaded = load_table(workspace, record, pack_splits(table.splits, table.groups), study, task)
        pd.testing.assert_frame_equal(loaded.features, table.features)
        for name in ("classes", "truth", "groups", "weights", "order", "positive", "costs"):
            np.testing.assert_equal(getattr(loaded, name), getattr(table, name))
        return record, table

    return prepare


@pytest.mark.parametrize("data", [{}, {"drop": ["patient_id"]}, {"keep": ["patient_id"]}])
def test_a_subject_column_groups_the_rows_and_is_no_feature(prepare, data):
    record, table = prepare(noisy().assign(patient_id=PATIENTS), data)
    assert (record.group, record.features) == ("patient_id", ["x0", "x1", "x2", "x3"])
    assert table.groups.tolist() == [row // 3 for row in range(150)]
    (line,) = [note for note in record.notes if "patient_id" in note]
    assert "50 subjects" in line


def test_a_row_without_a_subject_stands_alone(prepare):
    _, table = prepare(noisy().assign(patient=[None if row < 30 else row // 3 for row in range(150)]))
    assert len(set(table.groups)) == 30 + 40


def test_subjects_are_not_grouped_where_they_are_the_classes(prepare):
    speakers = np.arange(150) % 5
    record, _ = prepare(noisy().assign(label=speakers, speaker_id=100 + speakers))
    assert (record.group, len(record.features)) == (None, 4)


def test_two_subject_columns_need_a_choice(prepare):
    table = noisy().assign(patient_id=PATIENTS, family_id=np.arange(150) // 6)
    with pytest.raises(InputError, match="--group"):
        prepare(table)
    assert prepare(table, validation={"group": "Family_ID"})[0].group == "family_id"


def test_the_notes_say_whether_equal_rows_are_copies(prepare):
    record, table = prepare(pd.concat([noisy(50)] * 3, ignore_index=True))
    assert (record.copies, len(set(table.groups))) == (100, 50)
    assert sum("Duplicate" in note for note in record.notes) == sum("are copies" in note for note in record.notes) == 1
    coarse = noisy().assign(**{f"x{n}": (noisy()[f"x{n}"] > 0) * 1 for n in range(4)})
    record, table = prepare(coarse)
    assert (record.copies, table.groups) == (0, None)
    assert any("by chance" in note for note in record.notes)


@pytest.mark.parametrize(
    ("source", "leak"),
    [(noisy().assign(patient_id=PATIENTS), "'patient_id'"), (pd.concat([noisy(50)] * 3, ignore_index=True), "copies")],
)
def test_none_lets_relatives_part_as_the_first_release_did(prepare, tmp_path, source, leak):
    record, table = prepare(source, validation={"group": "none"})
    assert table.groups is None
    assert leak in leak_in_splits(Workspace(tmp_path), record, table)
    assert leak_in_splits(Workspace(tmp_path), *prepare(source)) is None


@pytest.mark.parametrize(
    ("rows", "changes", "test", "folds"),
    [
        (300, {}, "nested", 5),
        (300, {"validation": {"folds": 3}}, "nested", 3),
        (300, {"is_hurried": True}, "holdout", 5),
        (300, {"test": "holdout"}, "holdout", 10),
        (300, {"test": "nested"}, "nested", 10),
        (300, {"task": "clustering"}, "holdout", 1),
        (2001, {}, "holdout", 5),
    ],
)
def test_what_auto_means(prepare, rows, changes, test, folds):
    record, table = prepare(noisy(rows), **changes)
    assert (record.test, len(table.split_ids("validation", None))) == (test, folds)


def test_the_positive_class_is_the_rarer_and_imbalance_changes_the_objective(prepare):
    record, _ = prepare(noisy(cases=0.8))
    assert record.positive == "well"
    assert any("positive class" in note for note in record.notes)
    assert TASKS["classification"].default_objective([record])[0] == "balanced_accuracy"
    record, table = prepare(noisy(200, cases=0.75), {"positive": "ILL"})
    assert (record.positive, table.positive, record.notes) == ("ill", 0, [])
    assert TASKS["classification"].default_objective([record]) == ("accuracy", None)


def test_a_test_files_rows_are_counted_and_never_train(prepare):
    train = noisy().assign(label=np.arange(150) % 2, w=2.0, colour=np.resize(["red", "blue", "green"], 150))
    test = pd.concat([train[:4], noisy(20, seed=1).assign(label=1, colour="pink")], ignore_index=True).drop(columns="w")
    record, table = prepare(train, {"test": test, "weight": "w"})
    assert (record.test, record.rows, record.classes) == ("file", 150, [0, 1])
    assert any(note.startswith("4 rows of the test file are left out") for note in record.notes)
    assert table.file_rows(table.splits[table.test_ids()[0]].scored).tolist() == list(range(4, 24))
    assert max(split.train.max() for split in table.splits.values()) == 149


def test_a_novelty_study_trains_on_normal_rows_and_takes_an_unseen_class_for_novel(prepare):
    _, table = prepare(noisy(), {"normal": "well", "test": noisy(9, seed=1).assign(label="odd")}, task="novelty")
    assert table.classes.tolist() == ["well", "not well"]
    assert table.truth[150:].all()
    assert not any(table.truth[split.train].any() for split in table.splits.values())


@pytest.mark.parametrize(
    ("columns", "data", "changes", "message"),
    [
        ({"w": -1}, {"weight": "w"}, {}, "none negative"),
        ({"w": [None] + [1] * 149}, {"weight": "w"}, {}, "or missing"),
        ({}, {"weight": "label"}, {}, "other than the target"),
        ({}, {"positive": "il"}, {}, "positive: there is no class 'il'. Did you mean 'ill'?"),
        ({}, {}, {"decision": {"costs": {"ill": {"fine": 2}}}}, "decision.costs: there is no class 'fine'"),
        ({}, {"test": noisy(9, seed=1).assign(label="odd")}, {}, "classes that it lacks: 'odd'"),
        ({}, {"test": noisy()}, {}, "no row of its test file is new"),
        ({}, {}, {"validation": {"method": "time"}}, "needs validation.order"),
        ({}, {}, {"validation": {"order": "x0"}}, "is for validation.method time"),
        ({"t": np.resize(["May", "Jun", "Jul"], 150)}, {}, {"validation": {"method": "time", "order": "t"}}, "dates"),
        ({"t": 1}, {}, {"validation": {"method": "time", "order": "t"}}, "too few different times"),
        ({"f": 1}, {}, {"validation": {"method": "column", "column": "f"}}, "too few different values"),
        ({"patient_id": np.arange(150) % 2}, {}, {}, "--group none"),
        ({}, {}, {"task": "clustering", "test": "nested"}, "cannot have test.method nested"),
    ],
)
def test_bad_input_is_refused_by_its_cause(prepare, columns, data, changes, message):
    with pytest.raises(InputError, match=message):
        prepare(noisy().assign(**columns), data, **changes)
