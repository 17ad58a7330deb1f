import numpy as np
import pandas as pd
import pytest

from paratope.errors import InputError

ROWS = 120
RNG = np.random.default_rng(0)
CLASSES = np.repeat([0, 1, 2], ROWS // 3)
BASE = pd.DataFrame({"noise": RNG.normal(size=ROWS), "class": np.array(["a", "b", "c"])[CLASSES]})


def with_labels(*labels):
    return "x,class\n" + "".join(f"{row / 7},{label}\n" for row, label in enumerate(labels))


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        (["10", "-1", "2"], [-1, 2, 10]),
        (["True", "False"], [False, True]),
        (["TRUE", "FALSE"], ["FALSE", "TRUE"]),
        (["01", "02"], ["01", "02"]),
        (["+1", "-1"], ["+1", "-1"]),
        (["1.0", "2.5"], ["1.0", "2.5"]),
        (["None", "NA", "x"], ["NA", "None", "x"]),
        (["None", "1", "2"], ["1", "2", "None"]),
        (["+", "-"], ["+", "-"]),
        (["0", "1", "NA", "?", ""], [0, 1]),
    ],
)
def test_labels_stay_as_the_file_has_them(add, written, classes):
    dataset = add(with_labels(*written))
    assert repr(dataset.classes) == repr(sorted(dataset.load()["class"].tolist())) == repr(classes)


def test_similar_labels_are_merged_or_kept_on_request(add):
    text = with_labels("Aa", "aa", "aa", "aa.", "b")
    assert add(text, similar_labels="merge").class_counts == [4, 1]
    assert add(text, similar_labels="keep").classes == ["Aa", "aa", "aa.", "b"]


def test_unlabelled_and_duplicate_rows_are_reported(add):
    dataset = add("x,class\n1,a\n1,b\n2,\n-0.0,a\n0,a\nTotal,\n")
    assert (dataset.rows, dataset.duplicates) == (4, 2)
    assert "Rows without a label are not used: 2 (first: line 4)." in dataset.notes


def test_classes_pick_rows(add):
    assert add(with_labels(1, 2, "x", 1), classes=(1, 2.0)).load()["class"].tolist() == [1, 2, 1]
    assert add(with_labels("true", "false", "x"), classes=(True, "X")).classes == ["true", "x"]
    with pytest.raises(InputError, match="no class 'sik'. Did you mean 'sick'"):
        add(with_labels("sick", "well"), classes=("sik",))


@pytest.mark.parametrize(
    ("header", "named", "target"),
    [("a,Label,c", None, "Label"), ("a,b,c", None, "c"), ("a,b,class", "B", "b"), ("a,b,c", 2, "b")],
)
def test_the_target_is_named_or_evident(add, header, named, target):
    assert add(f"{header}\n1.5,x,0\n2.5,y,1\n", target=named).target == target


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (BASE.set_axis(["noise", "kind"], axis=1)[["kind", "noise"]], {}, "candidates: kind"),
        (BASE.assign(label=1), {}, "candidates: class, label"),
        (pd.DataFrame({"ill": [0, 1], "F1": [1, 0], "F2": [1, 0]}), {}, "candidates: ill, F1, F2"),
        (BASE, {"target": "clas"}, "Did you mean 'class'"),
        (BASE, {"target": 0}, "numbered from 1 to 2"),
        (BASE, {"target": "noise"}, "too many for classes"),
        (BASE, {"target": "class", "drop": ("class",)}, "both the target and dropped"),
        (BASE, {"drop": ("noise",)}, "no feature columns"),
    ],
)
def test_an_unusable_target_is_explained(add, frame, options, message):
    with pytest.raises(InputError, match=message):
        add(frame, **options)


def test_without_need_of_a_target_only_an_evidently_named_one_is_used(store):
    assert store.add(BASE, need_target=False).target == "class"
    dataset = store.add(BASE.rename(columns={"class": "kind"}), need_target=False)
    assert (dataset.target, dataset.features, dataset.classes) == (None, ["noise", "kind"], [])


LEAKS = {
    "counter": np.arange(ROWS),
    "shuffled": RNG.permutation(ROWS) + 500,
    "gaps": RNG.integers(1, 50, ROWS).cumsum(),
    "patient_id": RNG.integers(10**6, size=ROWS // 2).repeat(2),
    "subjectID": np.arange(ROWS) // 20,
    "Sample no.": RNG.integers(10**6, size=ROWS),
    "file": [f"take{row}.wav" for row in range(ROWS)],
    "recording": [f"r{row // 4}" for row in range(ROWS)],
    "code": CLASSES * 0.5,
    "long name": np.array(["x", "y", "z"])[CLASSES],
}
HONEST = {
    "sorted": np.sort(RNG.normal(size=ROWS)),
    "sorted with ties": np.sort(RNG.integers(100, size=ROWS)),
    "separating": CLASSES * 10 + RNG.integers(8, size=ROWS),
    "price": RNG.integers(10**6, size=ROWS),
    "lipid": RNG.integers(10**4, size=ROWS),
    "colour_id": RNG.integers(4, size=ROWS),
    "odour": [f"{label}{row % 2}" for row, label in enumerate(CLASSES)],
    "feathers": CLASSES == 0,
    "constant": 1,
}


@pytest.mark.parametrize("name", LEAKS)
def test_leaks_are_left_out_unless_kept(add, name):
    frame = BASE.assign(**{name: LEAKS[name]})
    dataset = add(frame)
    assert list(dataset.load()) == ["noise", "class"]
    assert f"{name!r} is left out" in dataset.notes[0]
    assert add(frame, keep=(name,)).features == ["noise", name]


@pytest.mark.parametrize("classes", [(), ("a", "b")])
def test_honest_features_stay(add, classes):
    dataset = add(BASE.assign(**HONEST), classes=classes)
    assert dataset.features == ["noise", *HONEST]
    assert next(note for note in dataset.notes if "alone decides" in note).startswith("Column 'odour'")


def test_no_column_of_a_curated_public_set_is_left_out(add, data_dir):
    assert {str(add(path).left_out) for path in data_dir.glob("*.csv")} == {"{}"}


def test_the_limit_of_classes_is_exact(add):
    frame = pd.DataFrame({"x": 0.5, "class": np.arange(3003) % 1001})
    assert len(add(frame.replace(1000, np.nan)).classes) == 1000
    with pytest.raises(InputError, match="1,001 different values"):
        add(frame)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda row: f"{row / 8} mg",
        lambda row: f"<{row / 8}" if row % 3 == 0 else row / 8,
        lambda row: "abcde"[row % 5] * 2 if row % 4 == 0 else row * 3,
    ],
    ids=["units", "bounds", "words"],
)
def test_damaged_numbers_are_not_taken_for_identifiers(add, spoil):
    frame = BASE.assign(level=[str(spoil(row)) for row in range(ROWS)])
    with pytest.raises(InputError, match="row 1, column 'level': .* is not a number"):
        add(frame)
    assert add(frame, text=("level",), keep=("level",)).text_features == ["level"]


def test_serial_numbers_among_codes_still_are(add):
    tickets = [f"QX {row}" if row % 4 == 0 else str(7000 + row) for row in range(ROWS)]
    assert add(BASE.assign(ticket=tickets)).left_out == {"ticket": "it identifies rows"}
