import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paratope.datasets import read_table, table_writer, write_table
from paratope.spreadsheet import escape_cell, unescape_cell


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".parquet"])
def test_written_labels_come_back_unchanged(tmp_path, suffix):
    labels = ["=SUM(A1)", "@home", "-ve", "'=x", "-1", "+", "<=50K", "a,b", "'-1'", "None"]
    write_table(pd.DataFrame({"=name": labels, "n": range(10)}), path := tmp_path / "new" / f"out{suffix}")
    assert read_table(path)["=name"].tolist() == labels


def test_only_formulas_are_escaped(tmp_path):
    write_table(pd.DataFrame({"=a": pd.Categorical(["=1+1", "-2+3", "-1", "+", "-", "<=50K", ">50K"])}), tmp_path / "o")
    assert (tmp_path / "o").read_text().split() == ["'=a", "'=1+1", "'-2+3", "-1", "+", "-", "<=50K", ">50K"]


@given(st.text("'=+-@\t 1a", max_size=5).filter(lambda text: not text.endswith("'")))
def test_escaping_is_reversible(text):
    assert unescape_cell(escape_cell(text)) == text
    assert not escape_cell(text).lstrip(" ").startswith(("=", "@"))


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_parts_make_one_table_and_a_failure_leaves_the_old_one(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    with table_writer(path) as append:
        append(pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}))
        append(pd.DataFrame({"a": [3], "b": ["z"]}))
    with pytest.raises(KeyboardInterrupt), table_writer(path) as append:
        append(pd.DataFrame({"a": [9], "b": ["x"]}))
        raise KeyboardInterrupt
    assert read_table(path).to_dict("list") == {"a": [1, 2, 3], "b": ["x", "y", "z"]}
    assert list(tmp_path.iterdir()) == [path]
