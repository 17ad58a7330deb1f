import gzip
import re

import numpy as np
import pandas as pd
import pytest

from paratope.datasets import limits, read_table
from paratope.datasets.formats import delimited
from paratope.errors import InputError
from paratope.read_options import ReadOptions


def clean_frame(rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "größe": rng.uniform(-9, 9, rows).round(2),
            "count": rng.integers(5, size=rows),
            "income": rng.uniform(1000, 9000, rows).round(1),
            "colour": pd.Categorical(rng.choice(["café", "red", "blue"], rows)),
            "class": pd.array(rng.choice(["None", "NA", "sick"], rows), pd.StringDtype(na_value=np.nan)),
        }
    )
    frame.loc[rows - 3, "größe"] = np.nan
    return frame


def with_missing(text, word):
    return text.replace("\n,", f"\n{word},")


def european(text):
    return text.replace(",", ";").replace(".", ",")


FORMS = {
    "clean": lambda text: text,
    "semicolons and decimal commas": european,
    "semicolons and points": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "aligned": lambda text: re.sub(r"([^,\n]+),?", lambda cell: f"{cell[1]:>9}", with_missing(text, "?")),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "gzip": lambda text: gzip.compress(text.encode(), mtime=0),
    "titles": lambda text: "Clinic data\nExported on Monday, by Ann\n\n" + text,
    "padded titles": lambda text: "Clinic data,,,,\nYear,2020,,,\n,,,,\n" + text,
    "windows titles": lambda text: ("sep=;\n\nClinic\n\n" + european(text)).replace("\n", "\r\n"),
    "empty rows": lambda text: text.replace("sick\n", "sick\n\n,,,,\n", 2) + ",,,,\n  \n",
    "trailing separators": lambda text: text.replace("\n", ",,\n"),
    "some trailing separators": lambda text: text.replace("sick\n", "sick,\n"),
    "margin": lambda text: re.sub(r"(?m)^(?=.)", ",", text),
    "spaces": lambda text: text.replace(",", " , ").replace("\n", " \n"),
    "spaces and quotes": lambda text: re.sub(r",([^,\n]+)", r', "\1"', text),
    "question mark": lambda text: with_missing(text, "?"),
    "NA": lambda text: with_missing(text, "NA"),
    "n/a": lambda text: with_missing(text, "n/a"),
    "thousands": lambda text: re.sub(r"(\d)(\d{3}\.\d)", r'"\1,\2"', text),
    "thousands by points": lambda text: re.sub(r";(\d)(\d{3},\d)", r";\1.\2", european(text)),
    "thousands by spaces": lambda text: re.sub(r";(\d)(\d{3},\d)", ";\\1\u00a0\\2", european(text)),
    "currency": lambda text: re.sub(r"(\d{4}\.\d)", r"$\1", text),
    "brackets": lambda text: re.sub(r"-([\d.]+)", r"(\1)", text),
    "separate accents": lambda text: text.replace("é", "e\u0301").replace("ö", "o\u0308"),
}


@pytest.fixture(params=[30, 5000], ids=["small", "large"])
def frame(request):
    return clean_frame(request.param)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(add, frame, form):
    dataset = add(FORMS[form](frame.to_csv(index=False, lineterminator="\n")))
    pd.testing.assert_frame_equal(dataset.load(), frame)
    assert dataset.fingerprint == add(frame).fingerprint


def test_large_regular_files_take_the_quick_path(add, monkeypatch):
    monkeypatch.delattr(delimited, "gather")
    text = clean_frame(5000).to_csv(index=False)
    for form in "clean", "titles", "windows titles", "trailing separators", "utf-16", "gzip", "question mark":
        assert add(FORMS[form](text)).rows == 5000


@pytest.mark.parametrize("form", ["clean", "semicolons and decimal commas", "aligned"])
def test_a_file_without_header_loses_no_row(add, frame, form):
    dataset = add(FORMS[form](frame.to_csv(index=False, header=False)))
    pd.testing.assert_frame_equal(dataset.load(), frame.set_axis([f"column_{n}" for n in range(1, 6)], axis=1))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1.5,2,sick", "the row has 3 cells"),
        ("1.5,2,1000.5,red,sick,more", "the row has 6 cells"),
        ("tall,2,1000.5,red,sick", "column 'größe': 'tall' is not a number"),
        ("1.5,two,1000.5,red,sick", "column 'count': 'two' is not a number"),
        ("-inf,2,1000.5,red,sick", "column 'größe': the value is infinite"),
        ("1e999,2,1000.5,red,sick", "column 'größe': the value is infinite"),
        ("1.5,2,1000.5,red,Sick", "column 'class': the label 'Sick' differs"),
        ('1.5,2,1000.5,red,"sick', "a quotation mark"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(add, frame, row, message):
    lines = ["A title", "", *frame.to_csv(index=False).splitlines()]
    lines[5:5] = ["", "1.5,2,1000.5,red,"]
    lines.insert(len(lines) - 5, row)
    with pytest.raises(InputError, match=f"line {len(lines) - 5}[:,] {message}"):
        add("\n".join(lines))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("a,class\n", "no rows"),
        ("a,b,a,class\n1,2,3,x\n", "columns 1 and 3 are both called 'a'"),
        ("1,2\n1,2,3,4,x\n5,6,7,8,y\n2,2,2,2,x\n", "line 1: the row has 2 cells"),
        ("a;class\n1.234;x\n987;y\n", "line 2, column 'a': '1.234' may have a decimal mark"),
        ("вес,class\n1,ЃЌ\n".encode("cp1251"), "--encoding"),
        (gzip.compress(b"a,class\n1,x\n" * 50, mtime=0)[:-9], "Cannot read"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "If it is a table"),
    ],
)
def test_unreadable_files_are_explained(add, content, message):
    with pytest.raises(InputError, match=message):
        add(content)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a;b\n1.234;1\n", {"decimal": ","}, {"a": [1234], "b": [1]}),
        ("a;b\n1.234;1\n", {"decimal": "."}, {"a": [1.234], "b": [1]}),
        ("a;b\n1.234;1,5\n", {}, {"a": [1234], "b": [1.5]}),
        ("вес\nда\n".encode("cp1251"), {"encoding": "cp1251"}, {"вес": ["да"]}),
        ("€\tb\n7.5\ty\n", {}, {"€": [7.5], "b": ["y"]}),
        ("ü,b\n1,ÉLEVÉ\n".encode("cp1252"), {}, {"ü": [1], "b": ["ÉLEVÉ"]}),
        ("a:b\n1:2\n", {"separator": ":"}, {"a": [1], "b": [2]}),
        ("x,y\na,b\n1,2\n", {"skip_rows": 1}, {"a": [1], "b": [2]}),
        ("7,5\n1,2\n", {"header": True}, {"7": [1], "5": [2]}),
        ("a,b\nc,d\n", {"header": False}, {"column_1": ["a", "c"], "column_2": ["b", "d"]}),
        ("a,b\n01,2\n", {"text": ("A",)}, {"a": ["01"], "b": [2]}),
        ("a,b\n1,2\n", {"drop": (1,)}, {"b": [2]}),
        ("a\n1\n-999\nlow\n", {"missing": (-999, "low")}, {"a": [1, np.nan, np.nan]}),
        ("a,b\n12.5%,TRUE\n", {}, {"a": [0.125], "b": ["true"]}),
        ('a,b\n1,"two\nlines, ""quoted"""\n2,#x\n', {}, {"a": [1, 2], "b": ['two\nlines, "quoted"', "#x"]}),
        ("a\n9007199254740993\n", {}, {"a": [9007199254740993]}),
        ('"a" "b"\n"r1" 5 6\n"r2" 7 8\n', {"drop": (1,)}, {"a": [5, 7], "b": [6, 8]}),
        ("0,1,2\n5,3,4\n", {}, {"0": [5], "1": [3], "2": [4]}),
        ("400,410,420,kind\n5,3,4,x\n", {"drop": ("400,410",)}, {"420": [4], "kind": ["x"]}),
        ("doors\n2\n4\nmore\n2\nmore\n", {}, {"doors": ["2", "4", "more", "2", "more"]}),
        ("name\nAnn Lee\nBo\n", {}, {"name": ["Ann Lee", "Bo"]}),
    ],
)
def test_readings(save, content, options, expected):
    np.testing.assert_equal(read_table(save(content), ReadOptions(**options)).to_dict("list"), expected)


def test_a_thousands_reading_is_stated(add):
    assert "'1,234' is read as 1234" in add('a,class\n"1,234",x\n5,y\n').notes[0]


@pytest.mark.parametrize("limit", ["MAX_CELLS", "MAX_COLUMNS", "MAX_TEXT_BYTES", "MAX_LINE_LENGTH"])
@pytest.mark.parametrize("form", ["clean", "gzip"])
def test_input_past_a_limit_is_refused_before_it_is_loaded(add, monkeypatch, limit, form):
    monkeypatch.setattr(limits, limit, 4)
    monkeypatch.delattr(delimited, "gather")
    with pytest.raises(InputError, match="limit|line of over"):
        add(FORMS[form](clean_frame(30).to_csv(index=False)))


@pytest.mark.parametrize("word", ["€7", "ÉLEVÉ", "±½", "µg/m³"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_three_encodings_need_no_prose(save, word, encoding):
    assert read_table(save(f"ü,b\n0.913,{word}x\n".encode(encoding))).to_dict("list") == {
        "ü": [0.913],
        "b": [f"{word}x"],
    }


def test_another_code_page_shows_in_the_note(add):
    assert "which gives 'âåñ'; --encoding" in add("вес,class\n1,a\n".encode("cp1251")).notes[0]


def test_quoted_labels_keep_both_quotes(add):
    assert add("1.5,'-1'\n2.5,'1'\n3.5,'+x'\n").classes == ["'+x'", "'-1'", "'1'"]


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("repeats", [1, 3000], ids=["small", "large"])
def test_where_text_is_quoted_a_bare_na_is_missing(add, separator, repeats):
    rows = '1.5,"NA","up"\nNA,NA,"down"\n2.5,"EU",NA\n3.5,"EU","up"\n'
    dataset = add(('"x","region","class"\n' + rows * repeats).replace(",", separator), keep=("x", "region"))
    assert (dataset.classes, dataset.rows) == (["down", "up"], 3 * repeats)
    np.testing.assert_equal(dataset.load()["region"][:2].tolist(), ["NA", np.nan])


def test_a_repeated_name_matters_only_among_the_columns_that_are_used(add):
    text = "a,b,a,class\n1,2,3,x\n"
    assert add(text, drop=(3,)).load().to_dict("list") == {"a": [1], "b": [2], "class": ["x"]}
    assert add(text, drop=(1,)).load().to_dict("list") == {"b": [2], "a": [3], "class": ["x"]}
    assert add(text, drop=("a",)).features == add("a,b,a,class\n,2,,x\n").features == ["b"]
    with pytest.raises(InputError, match="columns 1 and 3 are both called 'a'"):
        add(text, target="a")


@pytest.mark.parametrize(
    ("footer", "options"),
    [
        ("Source: the clinic\n", {}),
        ("Source: the clinic,,,,\n", {}),
        ("\nNotes:\n,,,,made by Ann\n\n", {}),
        ("Mean,2,4000,,all\n\nChecked\n", {"skip_footer": 2}),
    ],
)
def test_notes_under_the_table_are_skipped(add, frame, footer, options):
    dataset = add(frame.to_csv(index=False) + footer, **options)
    pd.testing.assert_frame_equal(dataset.load(), frame)
    assert any("--skip-footer" in note for note in dataset.notes) == (not options)


@pytest.mark.parametrize("form", ["clean", "gzip", "utf-16"])
def test_a_table_just_past_the_limit_is_refused_unparsed(add, monkeypatch, form):
    text = FORMS[form](clean_frame(5000).to_csv(index=False))
    monkeypatch.setattr(limits, "MAX_CELLS", 25_000)
    assert add(text).rows == 5000
    monkeypatch.setattr(limits, "MAX_CELLS", 24_999)
    monkeypatch.delattr(delimited, "gather")
    monkeypatch.delattr(delimited, "read_regular")
    with pytest.raises(InputError, match="5,000 rows of 5 columns"):
        add(text)
