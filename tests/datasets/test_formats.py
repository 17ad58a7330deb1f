import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.datasets import _openml

from paratope.datasets import limits
from paratope.errors import InputError
from paratope.values import TEXT

FRAME = pd.DataFrame({"size": [1.5, np.nan, 3, 4], "wet": [True, False, True, True], "class": [2, 1, 2, 1]})

ARFF = """% A comment
@RELATION 'a b'
@attribute\t'leaf size'\tREAL
@attribute legs integer [0, 9]
@attribute grade{1,2}
@attribute day date "yyyy-MM-dd"
@attribute kind { 'it\\'s, odd', None } % another
@data
1.5, 4, 2, 2020-01-01, 'it\\'s, odd'
% between
?,2,1,2020-01-01,None % after
{1 6, 3 2020-01-02}
{0 2.5, 2 2, 3 ?, 4 'None'}
"""


def test_arff_dense_and_sparse(add):
    dataset = add(ARFF)
    assert dataset.target == "kind"
    np.testing.assert_equal(
        dataset.load().astype({"day": TEXT}).to_dict("list"),
        {
            "leaf size": [1.5, np.nan, 0, 2.5],
            "legs": [4, 2, 6, 0],
            "grade": ["2", "1", "1", "2"],
            "day": ["2020-01-01", "2020-01-01", "2020-01-02", np.nan],
            "kind": ["it's, odd", "None", "it's, odd", "None"],
        },
    )


@pytest.mark.parametrize("row", ["1,2", "big,2,1,?,None", "{9 1}", "{0 1", "1,2,1,?,None,{3}", "1,2,1,?,'a'b"])
def test_a_bad_arff_row_is_refused_with_its_line(add, row):
    with pytest.raises(InputError, match="line 14"):
        add(ARFF + row)


def test_keel_declares_its_target(add):
    head = "@relation r\n@attribute Y {a, b}\n@attribute X real[0.0,9.0]\n@inputs X\n@outputs Y\n@data\n"
    dataset = add(head + "a, 1.0\nb, <null>\n")
    assert (dataset.target, dataset.classes, dataset.missing_cells) == ("Y", ["a", "b"], {"X": 1})


def test_a_workbook_gives_its_largest_sheet_or_the_named_one(add, tmp_path):
    book = openpyxl.Workbook()
    for row in ["a", "class"], [1, "x"]:
        book.active.append(row)
    sheet = book.create_sheet("Results")
    rows = [[1.5, True, 2], [], ["NA", False, 1], [3, True, 2], ["4.0", True, 1]]
    for row in [], ["A title"], [], *([None, *row] for row in [list(FRAME), *rows]):
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert add(path).fingerprint == add(FRAME).fingerprint
    assert add(path, sheet=1).rows == add(path, sheet="sheet").rows == 1
    with pytest.raises(InputError, match="Did you mean 'Results'"):
        add(path, sheet="Result")
    sheet["B8"] = "tall"
    book.save(path)
    with pytest.raises(InputError, match="row 8, column 'size'"):
        add(path)


def test_parquet_files_and_folders_give_the_same_table_as_csv(add, tmp_path):
    expected = add(FRAME.to_csv(index=False)).fingerprint
    FRAME.set_axis([7, 3, 9, 1]).astype({"size": "float32", "class": float}).to_parquet(tmp_path / "one.parquet")
    assert add(tmp_path / "one.parquet").fingerprint == expected
    FRAME.to_parquet(tmp_path / "parts", partition_cols=["class"])
    assert add(tmp_path / "parts").fingerprint == add(FRAME.sort_values("class", kind="stable")).fingerprint


def test_frames_with_mixed_and_nullable_columns(add):
    frame = FRAME.assign(size=[1.5, "?", 3, "4"], wet=FRAME["wet"].astype("boolean")).astype({"class": "Int8"})
    assert add(frame).fingerprint == add(FRAME).fingerprint
    with pytest.raises(InputError, match="column 'lists': it holds"):
        add(FRAME.assign(lists=[[1]] * 4))
    assert add(FRAME.assign(lists=[[1]] * 4), drop=("lists",)).fingerprint == add(FRAME).fingerprint


def test_every_format_keeps_the_cell_limit(add, tmp_path, monkeypatch):
    FRAME.to_parquet(tmp_path / "a.parquet")
    FRAME.to_excel(tmp_path / "a.xlsx")
    monkeypatch.setattr(limits, "MAX_CELLS", 11)
    for source in FRAME, ARFF, tmp_path / "a.parquet", tmp_path / "a.xlsx":
        with pytest.raises(InputError, match="the limit is 11 cells"):
            add(source)


@pytest.fixture
def openml(monkeypatch):
    """A stand-in for OpenML on loopback that has data sets 37 (dense) and 38 (sparse)."""
    head = "@relation r\n@attribute outcome {no,yes}\n@attribute mass numeric\n@data\n"
    files = {37: ("ARFF", head + "no,1.5\nyes,2.5\n"), 38: ("Sparse_ARFF", head + "{1 1.5}\n{0 yes,1 2.5}\n")}
    flags = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [
        {"index": "0", "name": "outcome", "data_type": "nominal", "is_target": "true", **flags},
        {"index": "1", "name": "mass", "data_type": "numeric", "is_target": "false", **flags},
    ]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, page, number = self.path.split("/")
            if int(number) not in files:
                return self.send_error(412)
            form, text = files[int(number)]
            about = {"name": "r", "status": "active", "format": form, "description": "", "url": f"{url}/file/{number}"}
            answer = {
                "data_set_description": about | {"md5_checksum": hashlib.md5(text.encode()).hexdigest()},
                "data_features": {"feature": features},
                "data_qualities": {"quality": [{"name": "NumberOfInstances", "value": "2"}]},
            }
            self.send_response(200)
            self.end_headers()
            return self.wfile.write((text if page == "file" else json.dumps(answer)).encode())

    server = HTTPServer(("127.0.0.1", 0), Handler)
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for page in "INFO", "FEATURES", "QUALITIES":
        monkeypatch.setattr(_openml, f"_DATA_{page}", f"{url}/{page}/{{}}")
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()

    def stop():
        server.shutdown()
        server.server_close()

    yield stop
    stop()


def test_openml_is_downloaded_once(store, openml):
    dataset = store.add("openml:37")
    assert (dataset.name, dataset.target) == ("openml-37", "outcome")
    assert dataset.load().to_dict("list") == {"outcome": ["no", "yes"], "mass": [1.5, 2.5]}
    assert store.add("openml:38").load().to_dict("list") == dataset.load().to_dict("list")
    with pytest.raises(InputError, match="OpenML cannot give openml:5"):
        store.add("openml:5")
    openml()
    assert store.add("pima").fingerprint == dataset.fingerprint
    with pytest.raises(InputError, match="Cannot download sonar from OpenML"):
        store.add("sonar")


@pytest.mark.parametrize(
    ("name", "target", "shape"),
    [
        ("abalone.data.txt", None, (4177, 8)),
        ("breast-cancer-wisconsin.data", None, (699, 9)),
        ("dermatology.arff", None, (366, 34)),
        ("dermatology.dat", None, (358, 34)),
        ("diabetes.arff", None, (768, 8)),
        ("ecoli.data", None, (336, 7)),
        ("features_30_sec.csv", None, (1000, 58)),
        ("glass.data", None, (214, 9)),
        ("hepatitis.data.txt", 1, (155, 19)),
        ("horse-colic.data", 24, (300, 27)),
        ("ionosphere.dat", None, (351, 33)),
        ("labor.arff", None, (57, 16)),
        ("medical.arff", "last", (978, 1493)),
        ("pima.dat", None, (768, 8)),
        ("sat.tst.txt", None, (2000, 36)),
        ("soybean.arff", None, (683, 35)),
        ("spect.train.arff", "overall_diagnosis", (80, 22)),
        ("vote.arff", None, (435, 16)),
        ("weather.numeric.arff", None, (14, 4)),
        ("winequality-red.csv", None, (1599, 11)),
        ("zoo.arff", None, (101, 16)),
    ],
)
def test_public_files_as_they_are_distributed(add, data_dir, name, target, shape):
    dataset = add(data_dir / "raw" / name, target=target)
    assert (dataset.rows, len(dataset.features)) == shape


def arff(attributes, rows):
    return "@relation r\n" + "".join(f"@attribute {line}\n" for line in attributes) + f"@data\n{rows}"


def test_arff_goes_by_what_it_declares(add):
    attributes = ["mark {'?',ok}", "code string", "seen date 'MM/dd/yyyy'", "allele {Bb,bb}"]
    dataset = add(arff(attributes, "'?',01,02/03/2020,Bb\n?,1,02/04/2020,bb\n"))
    table = dataset.load()
    np.testing.assert_equal(table["mark"].tolist(), ["?", np.nan])
    assert (table["code"].tolist(), dataset.classes) == (["01", "1"], ["Bb", "bb"])
    assert table["seen"].dt.day.tolist() == [3, 4]
    assert add(dataset.path).fingerprint == dataset.fingerprint
    with pytest.raises(InputError, match=r"line 8, column 'allele': 'bB' is not a declared value \(Bb, bb\)"):
        add(arff(attributes, "ok,1,?,Bb\nok,1,?,bB\n"))


def test_arff_values_may_be_separated_by_spaces(add):
    attributes = ["x real", "y real", "kind {'a b' c}"]
    dataset = add(arff(attributes, "1.5  2\t'a b' % remark\n? 3, c\n"))
    assert dataset.fingerprint == add(arff(attributes, "1.5,2,'a b'\n?,3,c\n")).fingerprint
    assert dataset.classes == ["a b", "c"]


def test_keel_declares_its_inputs(add):
    text = arff(["X real", "Z real", "Y {a, b}"], "1, 2, a\n3, 4, b\n").replace("@data", "@inputs Z\n@outputs Y\n@data")
    assert (add(text).features, add(text, keep=("X",)).features) == (["Z"], ["X", "Z"])


def test_libsvm(add):
    table = add("# a remark\n+1 1:2 2:7 3:1\n-1 2:0.5 # another\n-1\n").load()
    expected = {"feature_1": [2, 0, 0], "feature_2": [7, 0.5, 0], "feature_3": [1, 0, 0], "label": [1, -1, -1]}
    assert table.to_dict("list") == expected
    with pytest.raises(InputError, match="as libsvm.*sorted"):
        add("1 2:1 1:1\n")
    with pytest.raises(InputError, match="the limit is 100,000"):
        add("1 1:1 900000000:1\n")


def test_a_parquet_folder_has_the_columns_and_types_of_all_its_files(add, tmp_path):
    (folder := tmp_path / "parts").mkdir()
    pd.DataFrame({"x": [1, 2], "class": ["a", "b"]}).to_parquet(folder / "0.parquet")
    pd.DataFrame({"x": [2.5], "class": ["a"], "later": [7]}).to_parquet(folder / "1.parquet")
    dataset = add(folder)
    expected = {"x": [1, 2, 2.5], "class": ["a", "b", "a"], "later": [np.nan, np.nan, 7]}
    np.testing.assert_equal(dataset.load().to_dict("list"), expected)
    assert "lack column 'later'" in dataset.notes[0]


@pytest.fixture
def workbook(tmp_path):
    def workbook(*rows):
        book = openpyxl.Workbook()
        for row in ["dose", "class"], *rows:
            book.active.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_text_cells_do_not_change_a_workbooks_typed_numbers(add, workbook):
    assert add(workbook([2.375, "a"], ["4,5", "b"])).load()["dose"].tolist() == [2.375, 4.5]
    assert add(workbook([2.375, "a"], [4.125, "b"]), decimal=",").load()["dose"].tolist() == [2.375, 4.125]
    assert add(workbook(["2,375", "a"], ["4,125", "0,5"])).load()["dose"].tolist() == [2.375, 4.125]
    with pytest.raises(InputError, match="row 3, column 'dose': '4,500' may have a decimal mark"):
        add(workbook([2.375, "a"], ["4,500", "b"]))


def test_error_cells_and_uncalculated_formulas_are_noted(add, workbook):
    dataset = add(workbook([1.5, "a"], ["#DIV/0!", "b"], ["=A2*2", "a"]))
    assert dataset.missing_cells == {"dose": 2}
    assert "Formulas without a stored value are read as gaps: 1 (first: cell A4)" in dataset.notes[0]
    assert "In column 'dose', error cells are read as gaps: 1 (first: #DIV/0!, row 3)" in dataset.notes[1]


def test_notes_under_a_workbooks_table_are_skipped(add, workbook):
    rows = [1.5, "a"], [2.5, "b"]
    assert add(workbook(*rows, [], [None, "Doses are in mg"])).classes == ["a", "b"]
    assert add(workbook(*rows, ["Note", "in mg"]), skip_footer=1).classes == ["a", "b"]
