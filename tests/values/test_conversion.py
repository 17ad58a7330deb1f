import datetime as dt

import numpy as np
import pandas as pd
import pytest

from paratope.algorithms.shared.preprocessing import Preprocessor
from paratope.errors import InputError
from paratope.values import CellError, Notation, arrow_column, convert

NUMBERS, DATES, DURATIONS = ({"type": kind} for kind in ("numbers", "dates", "durations"))


def text(*categories):
    return {"type": "text", "categories": list(categories)}


def converted(cells, learned, **notation):
    return pd.Series(convert(arrow_column(pd.Series(cells)), learned, Notation(**notation))).tolist()


@pytest.mark.parametrize("cells", [[True, False], [1, 0], [1.0, 0.0], ["yes", "NO"], ["TRUE", "false"], ["Y", "n"]])
def test_a_truth_is_the_same_in_every_spelling(cells):
    assert converted(cells, text("false", "true")) == ["true", "false"]
    assert converted(cells, text("No", "Yes")) == ["Yes", "No"]
    assert converted(cells, NUMBERS | {"low": 0, "high": 1}) == [1, 0]


def test_yes_is_no_number_in_a_column_of_measurements():
    with pytest.raises(CellError, match="'yes' is not a number"):
        converted(["yes"], NUMBERS | {"low": 0, "high": 90})


@pytest.mark.parametrize(
    ("cell", "categories", "expected"),
    [
        (3.0, ["3", "more"], "3"),
        (3, ["3.0", "more"], "3.0"),
        ("3,5", ["3.5", "more"], "3.5"),
        (" new  YORK", ["New York", "Rome"], "New York"),
        ("(0,5]", ["(0, 5]"], "(0, 5]"),
        ("aa", ["Aa", "aa"], "aa"),
        ("AA", ["Aa", "aa"], "AA"),
        (1, ["01", "1"], "1"),
        ("001", ["01", "1"], "001"),
        ("y", ["1", "2"], "y"),
        ("?", ["?", "a"], "?"),
        ("?", ["a"], np.nan),
        ("NA", ["EU", "NA"], "NA"),
        ("NA", ["EU"], np.nan),
        ("2024-03-01", ["2024-03-01 00:00:00.000000"], "2024-03-01 00:00:00.000000"),
    ],
)
def test_a_category_is_respelled_only_where_that_is_unambiguous(cell, categories, expected):
    np.testing.assert_equal(converted([cell], text(*categories)), [expected])


@pytest.mark.parametrize(
    "cell",
    [
        pd.Timestamp("2021-04-01"),
        pd.Timestamp("2021-04-01 02:00", tz="Europe/Rome"),
        dt.date(2021, 4, 1),
        pd.Period("2021Q2"),
        "2021-04-01",
        20210401,
        44287,
        "2021/4/1 00:00",
        "2021-04-01T00:00:00.000000000Z",
        "2021-04",
        "2021Q2",
        "1 April 2021",
        "Apr 1, 2021",
        "01-Apr-21",
        "01.04.2021",
        "1/4/21 12:00 AM",
    ],
)
def test_a_day_is_the_same_in_every_form(cell):
    assert converted([cell, None], DATES, date_order="dmy") == [pd.Timestamp("2021-04-01"), pd.NaT]


@pytest.mark.parametrize(
    "cell",
    [
        *(pd.Timedelta(minutes=90).as_unit(unit) for unit in ("s", "ms", "ns")),
        dt.time(1, 30),
        *[
            "0 days 01:30:00",
            "1:30",
            "01:30:00",
            "1:30 AM",
            "PT1H30M",
            "90 min",
            "1.5 h",
            "1,5 hours",
            "1h30m",
            "5400s",
        ],
    ],
)
def test_a_duration_is_the_same_in_every_unit(cell):
    assert converted([cell, None], DURATIONS) == [pd.Timedelta(minutes=90), pd.NaT]


@pytest.mark.parametrize(
    ("cells", "learned", "message"),
    [
        (["2021-01-01", "03/04/2021"], DATES, "'03/04/2021' may have the day or the month first.*--date-order"),
        (["2021-01-01", "2021-02-30"], DATES, "'2021-02-30' is not a date"),
        ([None, 2021], DATES, "'2021' is not a date"),
        ([None, 90], DURATIONS, "'90' is not a time or a duration"),
        ([None, pd.Timedelta(hours=1)], NUMBERS, "is not a number"),
    ],
)
def test_what_is_no_such_value_is_refused_with_its_row(cells, learned, message):
    with pytest.raises(CellError, match=message) as caught:
        converted(cells, learned)
    assert caught.value.row == 1


@pytest.mark.parametrize(
    ("cells", "usual", "high", "expected"),
    [
        (["2,750"], ",", 5000, [2.75]),
        (["2,750"], ".", 5000, [2750]),
        (["2,750", "3,5"], ".", 5000, [2.75, 3.5]),
        (["2.750"], ",", 9, [2.75]),
        (["2,750"], None, 9, [2.75]),
    ],
)
def test_a_doubtful_mark_follows_the_column_then_the_range_then_training(cells, usual, high, expected):
    assert converted(cells, NUMBERS | {"low": 0, "high": high}, usual_decimal=usual) == expected


def test_a_mark_that_nothing_settles_is_refused():
    with pytest.raises(CellError, match="--decimal"):
        converted(["2,750"], NUMBERS | {"low": 0, "high": 5000}, usual_decimal=None)


def test_estimators_read_frames_by_the_same_rules():
    train = pd.DataFrame(
        {
            "seen": pd.to_datetime(["2020-01-01", "2020-01-11", None]),
            "stay": pd.to_timedelta([1, 3, 2], unit="h"),
            "month": pd.period_range("2020-01", periods=3, freq="M"),
            "fasting": [True, False, True],
            "smokes": ["yes", "no", "no"],
            "ward": ["Day Care", "3", "3"],
        }
    )
    respelled = pd.DataFrame(
        {
            "seen": ["1 Jan 2020", "2020-01-11", ""],
            "stay": ["60 min", "3:00", "PT2H"],
            "month": ["2020-01", "2020-02", "2020-03"],
            "fasting": ["yes", "no", "TRUE"],
            "smokes": [1, 0, 0],
            "ward": ["day  care", 3.0, "3.0"],
        }
    )
    preprocessor = Preprocessor().fit(train)
    points = preprocessor.transform(train)
    np.testing.assert_allclose(points[:, :2], [[0, 0], [1, 1], [0.5, 0.5]])
    np.testing.assert_array_equal(preprocessor.transform(respelled), points)
    np.testing.assert_array_equal(Preprocessor().fit_transform(respelled)[:, :3], points[:, :3])
    assert (
        preprocessor.table(points)["seen"].tolist()
        == pd.to_datetime(["2020-01-01", "2020-01-11", "2020-01-06"]).tolist()
    )
    with pytest.raises(InputError, match="Column 'seen' should hold dates: '5' is not a date"):
        preprocessor.transform(train.assign(seen=5))
