import datetime as dt

import numpy as np
import pandas as pd
import pytest

from paratope.errors import InputError
from paratope.values import TEXT

DAYS = pd.Series(pd.date_range("2019-12-20", periods=40, freq="3D", unit="us"))
FRAME = pd.DataFrame({"seen": DAYS, "stay": DAYS.diff() / 7 * np.arange(40) // pd.Timedelta(1, "s")})
FRAME = FRAME.assign(stay=pd.to_timedelta(FRAME["stay"], unit="s"), label=np.repeat(["early", "late"], 20))


@pytest.mark.parametrize("style", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d %b %Y", "%B %d, %Y"])
def test_dates_and_durations_are_quantities_in_every_style(add, style):
    dataset = add(FRAME.to_csv(index=False, date_format=style))
    assert (dataset.time_features, dataset.text_features) == ({"seen": "dates", "stay": "durations"}, [])
    pd.testing.assert_frame_equal(dataset.load(), FRAME.astype({"stay": "timedelta64[us]", "label": TEXT}))
    assert dataset.fingerprint == add(FRAME).fingerprint == add(dataset.path).fingerprint


def test_typed_times_of_workbooks_and_parquet(add, tmp_path):
    frame = FRAME.assign(seen=DAYS.dt.date, stay=[dt.time(hour % 24, 5) for hour in range(40)])
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    dataset = add(tmp_path / "a.xlsx")
    assert dataset.load()["stay"][2] == pd.Timedelta("2h5min")
    assert dataset.fingerprint == add(tmp_path / "a.parquet").fingerprint == add(frame).fingerprint


def test_a_day_and_month_that_could_be_swapped_need_the_option(add):
    text = "seen,class\n01/02/2021,a\n03/02/2021,b\n"
    with pytest.raises(InputError, match="line 2, column 'seen': '01/02/2021' may have.*--date-order"):
        add(text)
    assert add(text, date_order="mdy").load()["seen"].dt.month.tolist() == [1, 3]
    assert add(text, text=("seen",)).text_features == ["seen"]
    settled = add("born,seen,class\n30/01/1980,01/02/2021,a\n02/02/1990,03/02/2021,b\n")
    assert (settled.load()["seen"].dt.month.tolist(), settled.reading["date_order"]) == ([2, 2], "dmy")


def test_a_stray_word_among_dates_is_refused(add):
    text = FRAME.to_csv(index=False).replace("2019-12-23", "soon")
    with pytest.raises(InputError, match="line 3, column 'seen': 'soon' is not one of the column's dates"):
        add(text)
    assert add(text, missing=("soon",)).missing_cells["seen"] == 1


@pytest.mark.parametrize("values", ["10-14 15-19", "1.2.10 1.3.0", "2D 3D", "5m 10m", "1:40 1:160", "May June"])
def test_categories_that_only_resemble_times_stay_categories(add, values):
    assert add(pd.DataFrame({"x": values.split(), "class": ["a", "b"]})).text_features == ["x"]


def test_bins_and_periods_of_pandas(add, tmp_path):
    frame = pd.DataFrame(
        {"band": pd.cut([1, 7, 3], [0, 5, 10]), "month": pd.period_range("2020-01", periods=3, freq="M")}
    )
    table = add(frame.assign(label=["a", "b", "b"])).load()
    assert table["band"].tolist() == ["(0, 5]", "(5, 10]", "(0, 5]"]
    assert table["month"].tolist() == pd.date_range("2020-01-01", periods=3, freq="MS").tolist()
    frame.assign(band=frame["band"].astype("interval"), label=["a", "b", "b"]).to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(add(tmp_path / "a.parquet").load(), table)
