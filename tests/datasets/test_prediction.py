import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paratope.datasets import conform, read_for_model, read_table, schema_of, write_table
from paratope.errors import InputError
from paratope.spreadsheet import escape_cell, unescape_cell

TRAINING = "mass,wet,code,pain,class\n1.5,TRUE,01,None,a\n-999,FALSE,02,mild,b\n2,TRUE,,None,a\n"


def features_and_schema(dataset):
    features = dataset.load()[dataset.features]
    return features, json.loads(json.dumps(schema_of(features, dataset.missing_values)))


def test_files_and_frames_give_the_training_features(add, save):
    features, schema = features_and_schema(add(TRAINING, text=("code",), missing=(-999,)))
    path = save(TRAINING)
    for read in read_for_model(path, schema), conform(pd.read_csv(path), schema), conform(features, schema):
        pd.testing.assert_frame_equal(read, features)


def test_columns_are_matched_by_name_and_typed_by_the_schema(add, save):
    _, schema = features_and_schema(add(TRAINING, text=("code",)))
    read = read_for_model(save("class;Pain;code;other;wet;MASS\n;severe;2;x;;\n"), schema)
    expected = {"mass": [np.nan], "wet": [np.nan], "code": ["02"], "pain": ["severe"]}
    np.testing.assert_equal(read.to_dict("list"), expected)
    with pytest.raises(InputError, match="lacks a column that the model needs: 'wet'"):
        read_for_model(save("mass,code,pain\n1,01,mild\n"), schema)
    with pytest.raises(InputError, match="line 2, column 'mass': 'big' is not a number"):
        read_for_model(save("mass,wet,code,pain\nbig,true,01,mild\n"), schema)


@pytest.mark.parametrize("text", ["a,1.5,red\n", "1.5,red\n", "column_3,column_2\nred,1.5\n"])
def test_a_model_of_a_headerless_file_reads_one_with_or_without_labels(add, save, text):
    _, schema = features_and_schema(add("a,1.5,red\nb,2.5,red\n", target=1))
    expected = {"column_2": [1.5], "column_3": ["red"]}
    assert read_for_model(save(text), schema).to_dict("list") == expected
    assert conform(pd.DataFrame([[1.5, "red"]]), schema).to_dict("list") == expected


def test_reading_for_a_model_imports_no_learning_library():
    code = "import sys, paratope.datasets; sys.exit(bool({'sklearn', 'numba', 'mlflow'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".parquet"])
def test_written_labels_come_back_unchanged(tmp_path, suffix):
    labels = ["=SUM(A1)", "@home", "-ve", "'=x", "-1", "+", "<=50K", "a,b", "a b", "None"]
    write_table(pd.DataFrame({"=name": labels, "n": range(10)}), path := tmp_path / "new" / f"out{suffix}")
    assert read_table(path)["=name"].tolist() == labels


def test_only_formulas_are_escaped(tmp_path):
    write_table(pd.DataFrame({"=a": pd.Categorical(["=1+1", "-2+3", "-1", "+", "-", "<=50K", ">50K"])}), tmp_path / "o")
    assert (tmp_path / "o").read_text().split() == ["'=a", "'=1+1", "'-2+3", "-1", "+", "-", "<=50K", ">50K"]


@given(st.text("'=+-@\t 1a", max_size=5))
def test_escaping_is_reversible(text):
    assert unescape_cell(escape_cell(text)) == text
    assert not escape_cell(text).lstrip(" ").startswith(("=", "@"))
