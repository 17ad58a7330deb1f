"""Where a column's values lie along an axis, be they numbers, dates or categories."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from numpy.typing import NDArray
from pandas.api.types import is_datetime64_dtype, is_numeric_dtype

from paratope.pipelines.results.report.chart import tick_labels

_BINS = 16
_MOST_CATEGORIES = 8


@dataclass(frozen=True)
class Scale:
    rows: NDArray[np.float64]
    points: NDArray[np.float64]
    edges: NDArray[np.float64]
    """Of the bins in which the rows are counted, so that no row can be read from the figure."""
    ticks: dict[float, str]
    """Empty for plain numbers."""

    @classmethod
    def of(cls, rows: "pd.Series[Any]", points: "pd.Series[Any]") -> "Scale":
        if is_numeric_dtype(rows) and is_numeric_dtype(points):
            return cls._of_numbers(rows.to_numpy(float, na_value=np.nan), points.to_numpy(float))
        if is_datetime64_dtype(rows) and is_datetime64_dtype(points):
            start, day = points.min(), pd.Timedelta(days=1)
            scale = cls.of((rows - start) / day, (points - start) / day)
            form = "%Y-%m-%d" if np.ptp(scale.edges) > 3 else "%Y-%m-%d %H:%M"
            return replace(scale, ticks={days: (start + days * day).strftime(form) for days in scale.edges[1::7]})
        return cls._of_categories(rows.astype(str), points.astype(str))

    @classmethod
    def _of_numbers(cls, rows: NDArray[np.float64], points: NDArray[np.float64]) -> "Scale":
        """A few outlying rows are left off it."""
        usual = np.quantile(np.append(rows[np.isfinite(rows)], points[0]), [0.005, 0.995])
        span = np.append(usual, points)
        return cls(rows, points, np.histogram_bin_edges(span[np.isfinite(span)], _BINS), {})

    @classmethod
    def _of_categories(cls, rows: "pd.Series[str]", points: "pd.Series[str]") -> "Scale":
        commonest = pd.Index(sorted(points.value_counts().index[:_MOST_CATEGORIES]))
        row_places, places = (commonest.get_indexer(part) % (len(commonest) + 1) for part in (rows, points))
        names = [*commonest, "others"] if places.max() == len(commonest) else list(commonest)
        spread = np.random.RandomState(zlib.crc32(repr(rows.name).encode())).uniform(-0.3, 0.3, len(places))
        return cls(row_places, places + spread, np.arange(-0.5, len(names)), dict(enumerate(names)))

    def name_ticks(self, axis: Axis, rotation: int = 0) -> None:
        if names := list(self.ticks.values()):
            fits = len(names) * max(map(len, names)) <= 36
            axis.set_ticks(list(self.ticks), tick_labels(names), rotation=0 if fits else rotation)
