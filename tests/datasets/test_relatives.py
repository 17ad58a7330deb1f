import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from paratope.datasets.relatives import find_copies, joined, row_keys, subject_column
from paratope.errors import InputError

VISITS = np.repeat(np.arange(40), 3)
CODES = [f"P{number:03}" for number in VISITS]


def cycle(*values):
    return np.resize(values, len(VISITS))


def copies(frame):
    frame = pd.DataFrame(frame)
    return find_copies(frame, row_keys(frame))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *[(name, CODES) for name in ("patient_id", "PatientID", "Patient No.", "subject", "id", "MRN", "tree_id")],
        *[(name, VISITS) for name in ("patient", "customer", "subject#", "id_patient", "patient_nbr", "patientid")],
        ("patient", np.where(VISITS % 7, VISITS, np.nan)),
        ("speaker", cycle("george", "jackson", "lucas", "theo")),
        ("subject", cycle("S1", "S2", "S3")),
    ],
)
def test_a_column_names_subjects(name, values):
    assert subject_column(pd.DataFrame({"x": np.arange(120.0), name: values})) == name


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *[(name, VISITS) for name in ("n_patients", "patients", "patient_count", "patient_age", "Age_of_patient")],
        *[(name, VISITS) for name in ("paid", "valid", "humidity", "category_id", "admission_type_id")],
        ("patient_id", np.arange(120)),
        ("patient_id", [7] * 120),
        ("patient", cycle("yes", "no")),
        ("subject", cycle("history", "physics", "art")),
        ("customer", cycle("retail", "wholesale", "online")),
        ("Family", cycle(1, 2, 3, 4)),
        ("drug_name", CODES),
        ("hospital_id", cycle(1, 2, 3, 4)),
        ("sample", VISITS / 7),
    ],
)
def test_a_column_names_no_subjects(name, values):
    assert subject_column(pd.DataFrame({name: values})) is None


def test_two_kinds_of_subject_are_an_error_but_a_subject_comes_before_a_thing():
    with pytest.raises(InputError, match="'patient_id' and 'doctor_id'.*--group"):
        subject_column(pd.DataFrame({"patient_id": CODES, "doctor_id": VISITS % 9}))
    assert subject_column(pd.DataFrame({"product_id": VISITS % 30, "customer_id": CODES})) == "customer_id"
    assert subject_column(pd.DataFrame({"product_id": VISITS % 30}), kept=["product_id"]) is None


@pytest.mark.parametrize("times", [2, 3])
@pytest.mark.parametrize(("columns", "levels"), [(3, 10**6), (4, 40), (8, 5), (16, 2)])
def test_copied_records_are_found_however_coarse_their_columns(columns, levels, times):
    records = np.random.default_rng(0).integers(0, levels, (150, columns))
    assert copies(np.repeat(records, times, axis=0)).all()


def test_a_few_copies_are_found_beside_rows_without_values():
    measured = np.random.default_rng(0).normal(size=(300, 4))
    found = copies(np.vstack([measured, measured[:3], np.full((20, 4), np.nan)]))
    assert np.flatnonzero(found).tolist() == [0, 1, 2, 300, 301, 302]


@pytest.mark.parametrize("rows", [300, 5000])
def test_rows_that_coincide_are_no_copies(rows):
    random = np.random.default_rng(0)
    follow_one_cause = random.integers(0, 2, (rows, 1)) ^ (random.random((rows, 12)) < 0.1)
    one_hot = pd.get_dummies(pd.DataFrame(random.integers(0, 5, (rows, 4))).astype(str))
    mostly_zero = random.poisson(0.05, (rows, 30))
    for table in (random.integers(0, 2, (rows, 3)), follow_one_cause, one_hot, mostly_zero):
        assert pd.DataFrame(table).duplicated().any()
        assert not copies(table).any()


@pytest.mark.skipif("PARATOPE_TEST_DATA" not in os.environ, reason="needs the real data sets")
@pytest.mark.parametrize(("name", "are_copies"), [("vote", False), ("zoo", False), ("gtzan", True)])
def test_real_tables(name, are_copies):
    features = pd.read_csv(Path(os.environ["PARATOPE_TEST_DATA"]) / f"{name}.csv").drop(columns="class")
    assert (copies(features) == (features.duplicated(keep=False) & are_copies)).all()


def test_a_rows_key_depends_on_its_values_alone():
    frame = pd.DataFrame({"a": [1, 0, 2], "b": pd.Categorical(["x", "y", None])})
    respelled = pd.DataFrame({"b": pd.Categorical([None, "y", "x", "w"]), "a": [2.0, -0.0, 1.0, np.nan]})
    assert row_keys(frame).tolist() == row_keys(respelled)[2::-1].tolist()
    assert len(set(row_keys(pd.DataFrame([[0, 1], [1, 0], [0, 0], [1, 1]])))) == 4


def test_ties_of_either_kind_join_rows():
    assert joined(np.array([5, 5, -1, -1, -1]), np.array([-1, 0, 0, -1, -1])).tolist() == [0, 0, 0, 1, 2]
