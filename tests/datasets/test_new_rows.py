import gzip
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paratope.algorithms.shared.preprocessing import Preprocessor
from paratope.datasets import conform, raw, read_for_model, schema_of
from paratope.datasets.formats import delimited
from paratope.errors import InputError
from paratope.read_options import ReadOptions

TRAINING = "mass,wet,code,pain,class\n1.5,TRUE,01,None,a\n-999,FALSE,02,mild,b\n2,TRUE,,None,a\n"


def features_and_schema(dataset):
    features = dataset.load()[dataset.features]
    return features, json.loads(json.dumps(schema_of(features, dataset.reading)))


@pytest.fixture
def schema_from(add):
    return lambda source, **options: features_and_schema(add(source, **options))[1]


@pytest.fixture
def read(save):
    """The only part of a small file."""

    def read(source, schema, **options):
        (part,) = read_for_model(save(source) if isinstance(source, str) else source, schema, ReadOptions(**options))
        return part

    return read


def assert_rows(frame, **expected):
    np.testing.assert_equal(frame.to_dict("list"), expected)


def test_files_and_frames_give_the_training_features(add, save, read):
    features, schema = features_and_schema(add(TRAINING, text=("code",), missing=(-999,)))
    frame = pd.read_csv(save(TRAINING))
    for again in read(TRAINING, schema).features, conform(frame, schema), conform(features, schema):
        assert list(map(str, again.dtypes)) == list(map(str, features.dtypes))
        pd.testing.assert_frame_equal(again.astype(object), features.astype(object))


def test_columns_are_matched_by_name_and_typed_by_the_schema(schema_from, read):
    schema = schema_from(TRAINING, text=("code",))
    part = read("class;Pain;code;x;wet;x;MASS\n;severe;2;x;;y;\n", schema)
    assert_rows(part.features, mass=[np.nan], wet=[np.nan], code=["02"], pain=["severe"])
    with pytest.raises(InputError, match="lacks a column that the model needs: 'wet'"):
        read("mass,code,pain\n1,01,mild\n", schema)
    with pytest.raises(InputError, match="columns 1 and 5 are both called 'mass'"):
        read("mass,wet,code,pain,mass\n1,true,01,mild,2\n", schema)
    with pytest.raises(InputError, match="line 2, column 'mass': 'big' is not a number"):
        read("mass,wet,code,pain\nbig,true,01,mild\n", schema)


def test_the_training_notation_reaches_new_files(schema_from, read):
    training = "dose\tseen\tclass\n2,125\t25/03/2020\ta\n1500\t01/04/2020\tb\n"
    schema = schema_from(training, decimal=",")
    assert_rows(
        read("dose\tseen\n1,375\t02/04/2020\n", schema).features, dose=[1.375], seen=[pd.Timestamp("2020-04-02")]
    )
    american = read("dose,seen\n1.375,04/02/2020\n2,04/13/2020\n", schema).features
    assert_rows(american, dose=[1.375, 2], seen=[pd.Timestamp("2020-04-02"), pd.Timestamp("2020-04-13")])
    lone = schema_from(training, decimal=",", drop=("seen",))
    assert_rows(read("dose\n1,375\n\n4,125\n", lone).features, dose=[1.375, np.nan, 4.125])


def test_a_row_of_empty_cells_is_a_row_and_a_blank_line_is_not(schema_from, read):
    schema = schema_from("u,v,class\n1,2,a\n3,4,b\n")
    gap = np.nan
    assert_rows(read("u,v\n,\n1,2\n\n?,NA\n,\n", schema).features, u=[gap, 1, gap, gap], v=[gap, 2, gap, gap])
    assert_rows(read("u,v\n,\n", schema).features, u=[gap], v=[gap])


def test_identifiers_are_carried_over_as_written(schema_from, read):
    schema = schema_from("ticket,u,class\n" + "".join(f"T{n},{n / 7},{'ab'[n % 2]}\n" for n in range(30)))
    new = "remark,ticket,u,Sample ID,class\nfine,007,1,'=A1,a\nlate,,2,s2,B\n"
    part = read(new, schema)
    assert_rows(part.identifiers, ticket=["007", ""], **{"Sample ID": ["=A1", "s2"]})
    assert list(part.labels) == ["a", "b"]
    assert list(read(new, schema, keep=("remark", "u"), drop=(4,)).identifiers) == ["remark", "ticket", "u"]
    unnamed = read("tag,u,w\n" + "".join(f"K-{n},1,{n}.5\n" for n in range(9)), schema)
    assert list(unnamed.identifiers) == ["tag"]


HEADERLESS = "".join(f"{50_000 + 13 * n},{n % 7 / 2},{n % 3 + 0.5},{n % 2}\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("7,1.5,2.5,1\n", {}),
        ("7,1.5,2.5,\n", {}),
        ("7,1.5,2.5,1,\n", {}),
        ("7,1.5,2.5\n", {}),
        ("1.5,2.5\n", {}),
        ("1.5,2.5,1\n", {"drop": (3,)}),
        ("1.5,2.5,1\n", {"target": "last"}),
        ("column_3,column_2\n2.5,1.5\n", {}),
    ],
)
def test_a_headerless_file_is_read_in_the_one_way_that_fits(schema_from, read, text, options):
    assert_rows(read(text, schema_from(HEADERLESS), **options).features, column_2=[1.5], column_3=[2.5])


def test_a_headerless_file_that_fits_two_ways_or_none_is_refused(schema_from, read):
    schema = schema_from(HEADERLESS)
    released = {key: schema[key] for key in ("columns", "missing", "classes")}
    for known in schema, released:
        with pytest.raises(InputError, match="no header.*all but the label or the features and the label"):
            read("1.5,2.5,1\n", known)
        assert_rows(read("7,1.5,2.5\n", known).features, column_2=[1.5], column_3=[2.5])
        assert_rows(conform([[1.5, 2.5]], known), column_2=[1.5], column_3=[2.5])
    with pytest.raises(InputError, match="no header, and 5 columns"):
        read("1,2,3,4,5\n", schema)


def test_what_the_model_has_not_seen_is_counted(schema_from, read):
    rng = np.random.default_rng(0)
    sugar = np.append(rng.uniform(70, 200, 199), 0)  # a stray zero puts small values inside the range
    train = pd.DataFrame({"sugar": sugar, "age": rng.uniform(20, 80, 200), "bmi": rng.uniform(18, 35, 200)})
    train = train.assign(ward=rng.choice(["east", "west"], 200), label=rng.choice(["a", "b"], 200))
    schema = schema_from(train)
    assert read(train.to_csv(index=False), schema).notes == []
    new = pd.DataFrame({"sugar": [5.5, 7, 9], "age": [30, 400, 50], "bmi": np.nan, "ward": ["EAST", "icu", "icu"]})
    sugar, age, bmi, ward = read(new.to_csv(index=False), schema).notes
    assert "'sugar' is far outside the training range" in sugar and "3 of 3 rows" in sugar
    assert "'age' is far outside" in age and "1 of 3 rows" in age
    assert bmi == "Column 'bmi' is empty in all 3 rows."
    assert "'ward' has new categories" in ward and ward.endswith("2 of 3 rows: 'icu'.")
    with pytest.warns(UserWarning, match="'bmi' is empty"):
        conform(new, schema)


def test_a_schema_lists_only_the_categories_that_preprocessing_keeps():
    features = pd.DataFrame({"town": pd.Categorical(np.random.default_rng(0).zipf(1.3, 3000).astype(str))})
    (used,) = Preprocessor().fit(features).columns_.categories
    assert schema_of(features, {})["columns"][0]["categories"] == sorted(used)
    assert len(used) == 64 < len(schema_of(features, {}, most_categories=None)["columns"][0]["categories"])


def clinic(rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "dose": rng.uniform(1, 9, rows).round(3),
            "visits": rng.integers(4, size=rows),
            "smokes": rng.random(rows) < 0.5,
            "ward": rng.choice(["Day care", "Crèche", "3", "NA"], rows),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(400, size=rows), unit="D"),
            "stay": pd.to_timedelta(rng.integers(1, 3000, size=rows), unit="min"),
        }
    )
    gaps = rng.random(frame.shape) < 0.15
    gaps[5] = True
    frame = frame.astype({"smokes": "boolean"}).mask(gaps)
    return frame.assign(case_id=[f"{row:04}" for row in range(rows)], label=rng.choice(["ill", "well"], rows))


def european(frame):
    return frame.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")


def respelled(frame):
    minutes = frame["stay"].dt.total_seconds() / 60
    return frame.assign(
        smokes=frame["smokes"].map({True: "Yes", False: "no"}),
        ward=frame["ward"].str.replace("Day care", " DAY  CARE").str.replace("3", "3.0"),
        stay=minutes.map("{:.0f} min".format, na_action="ignore"),
    )


def arff(frame):
    kinds = {name: "numeric" if name in ("dose", "visits") else "string" for name in frame}
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    rows = frame.astype(object).map("'{}'".format, na_action="ignore").fillna("?")
    return f"@relation r\n{head}@data\n" + "".join(",".join(row) + "\n" for row in rows.to_numpy())


def as_bytes(text_of, encoding="utf-8"):
    return lambda frame, path: path.write_bytes(text_of(frame).encode(encoding))


FORMS = {
    "csv": as_bytes(lambda frame: frame.to_csv(index=False)),
    "european": as_bytes(european, "cp1252"),
    "tsv": as_bytes(lambda frame: frame[frame.columns[::-1]].to_csv(index=False, sep="\t", na_rep="?"), "utf-16"),
    "respelled": as_bytes(lambda frame: respelled(frame).to_csv(index=False, date_format="%d %b %Y")),
    "numbered": as_bytes(lambda frame: frame.astype({"smokes": float}).to_csv(index=False)),
    "gzip": lambda frame, path: path.write_bytes(gzip.compress(frame.to_csv(index=False).encode(), mtime=0)),
    "arff": as_bytes(arff),
    "parquet": lambda frame, path: frame.astype({"stay": "timedelta64[ms]"}).to_parquet(path),
    "excel": lambda frame, path: respelled(frame).to_excel(path, index=False, engine="openpyxl"),
}
CLINIC = clinic(40)


@pytest.mark.parametrize("training_form", ["european", "parquet"])
def test_any_few_rows_in_any_form_give_the_training_features(add, read, tmp_path, training_form):
    path = tmp_path / "table"
    FORMS[training_form](CLINIC, path)
    features, schema = features_and_schema(add(path))
    assert [column["type"] for column in schema["columns"]] == ["numbers"] * 2 + ["text"] * 2 + ["dates", "durations"]
    preprocessor = Preprocessor().fit(features)
    points = preprocessor.transform(features)

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(list(FORMS)), st.lists(st.integers(0, 39), min_size=1, max_size=4) | st.just(range(40)))
    def check(form, rows):
        FORMS[form](CLINIC.iloc[list(rows)], path)
        part = read(path, schema, date_order="dmy" if training_form == "parquet" else None)
        np.testing.assert_array_equal(preprocessor.transform(part.features), points[rows])
        assert part.identifiers["case_id"].tolist() == CLINIC["case_id"][rows].tolist()

    check()
    np.testing.assert_array_equal(preprocessor.transform(conform(respelled(CLINIC), schema)), points)


@pytest.mark.parametrize("form", ["csv", "european", "gzip", "arff", "parquet", "folder", "irregular"])
def test_a_long_file_is_read_in_parts_that_make_the_whole(add, tmp_path, monkeypatch, form):
    frame, path = clinic(1500), tmp_path / "table"
    frame.loc[1400, "ward"] = "two\nlines" if form == "irregular" else "3"
    features, schema = features_and_schema(add(frame))
    if form == "folder":
        frame.assign(half=frame.index // 750).to_parquet(path, partition_cols=["half"])
    else:
        FORMS.get(form, FORMS["csv"])(frame, path)
    monkeypatch.setattr(raw, "PART_CELLS", 4000)
    monkeypatch.setattr(delimited, "_LARGE_BYTES", 0)
    parts = list(read_for_model(path, schema))
    assert max(len(part.features) for part in parts) < 750
    joined = pd.concat([part.features.astype(object) for part in parts], ignore_index=True)
    pd.testing.assert_frame_equal(joined, features.astype(object))


def test_a_later_part_is_refused_with_its_own_line(schema_from, save, monkeypatch):
    schema = schema_from("seen,u,class\n25/03/2020,1,a\n01/04/2020,2,b\n")
    monkeypatch.setattr(raw, "PART_CELLS", 4)
    with pytest.raises(InputError, match="line 4, column 'seen': '04/13/2020' is not a date.*--date-order"):
        list(read_for_model(save("seen,u\n04/01/2020,1\n04/02/2020,1\n04/13/2020,1\n"), schema))


def test_libsvm_rows_may_leave_out_features_and_add_others(schema_from, read):
    schema = schema_from("1 1:0.5 3:2\n-1 2:4\n")
    part = read("-1 2:1.5 7:1\n+1\n", schema)
    assert_rows(part.features, feature_1=[0, 0], feature_2=[1.5, 0], feature_3=[0, 0])
    assert list(part.labels) == ["-1", "1"]


def test_reading_for_a_model_imports_no_learning_library():
    code = "import sys, paratope.datasets; sys.exit(bool({'sklearn', 'numba', 'mlflow'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
