"""A winner's detectors and rules, in the user's columns and units."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from paratope.pipelines.results import wording
from paratope.pipelines.results.markup import Cell, Sheet
from paratope.pipelines.results.report.chart import (
    MOST_POINTS,
    Chart,
    add_legend,
    bars,
    label_axes,
    series_style,
)
from paratope.pipelines.results.report.scale import Scale
from paratope.pipelines.tasks.table import Table

_MOST_ROWS, _MOST_COLUMNS = 12, 8
_MOST_CLASSES_NAMED = 12
_GREYS = LinearSegmentedColormap.from_list("greys", ["#eef1f5", "#b4bdc9"])


@dataclass(frozen=True)
class Detectors:
    frame: pd.DataFrame
    kind: str
    """As in the catalog."""
    table: Table

    def charts(self) -> Iterator[Chart]:
        if self.kind == "tests":
            shares = self.frame[self._features].astype(bool).mean()
            caption = "A feature in every test is obligatory or pseudo-obligatory."
            title = "Features in the selected tests"
            yield bars("features", title, caption, shares[shares > 0].to_dict(), "share of tests")
        elif self.kind == "points" and self._telling:
            yield self._over_data()

    def sheet(self) -> Sheet:
        if self.kind == "tests":
            is_used = self.frame[self._features].head(_MOST_ROWS).astype(bool)
            tests = [[Cell(", ".join(map(str, is_used.columns[row])))] for row in is_used.to_numpy()]
            return Sheet(["the test's features"], tests, _left_out(len(self.frame), "detectors.csv"))
        columns = self._telling[:_MOST_COLUMNS] if self.kind == "points" else self._features[:_MOST_COLUMNS]
        spread = np.unique(np.linspace(0, len(self.frame) - 1, _MOST_ROWS).round().astype(int))
        notes = _left_out(len(self.frame), "detectors.csv")
        if len(columns) < len(self._features):
            notes.append(f"These are {len(columns)} of the {len(self._features):,} features.")
        return _sheet(self.frame.iloc[spread][[*self._extras[-_MOST_COLUMNS:], *columns]], notes)

    @cached_property
    def _features(self) -> list[str]:
        return list(self.frame.columns.intersection(self.table.features.columns))

    @cached_property
    def _extras(self) -> list[str]:
        return list(self.frame.columns.difference(self._features, sort=False))

    @cached_property
    def _owners(self) -> "pd.Series[str]":
        """Each detector's class or cluster."""
        labels = [name for name in self._extras if name.rstrip("_") == "label"]
        return self.frame[labels[0]].astype(str) if labels else pd.Series("detector", self.frame.index)

    @cached_property
    def _telling(self) -> list[str]:
        """The features in which the detectors differ: numbers first, by how well they part the detectors' owners."""
        varying = self.frame[self._features].loc[:, lambda frame: frame.nunique() > 1]
        ranks = varying.select_dtypes("number").rank()
        between = ranks.groupby(self._owners).transform("mean").var() / ranks.var()
        numbers = between.sort_values(ascending=False, kind="stable").index
        return [*numbers, *varying.columns.difference(numbers, sort=False)] or self._features

    def _over_data(self) -> Chart:
        names = self._telling[:2]
        shown = np.random.RandomState(0).permutation(len(self.frame))[:MOST_POINTS]
        owners = self._owners.iloc[shown].to_numpy()
        scales = [Scale.of(self.table.features[name], self.frame[name].iloc[shown]) for name in names]
        if len(scales) == 1:
            scales.append(Scale.of(pd.Series([], dtype=str), pd.Series(owners)))
        across, up = scales

        def draw(axes: Axes) -> None:
            if len(up.rows):
                counts = np.histogram2d(across.rows, up.rows, (across.edges, up.edges))[0].T
                axes.pcolor(across.edges, up.edges, np.ma.masked_equal(np.sqrt(counts), 0), cmap=_GREYS)
            keys: dict[str, Artist] = {}
            for position, owner in enumerate(sorted(set(owners))):
                is_own, marker = owners == owner, "os^Dv"[(position + position // 10) % 5]
                look = {"color": series_style(position)["color"], "markeredgecolor": "white", "markeredgewidth": 0.4}
                (keys[owner],) = axes.plot(across.points[is_own], up.points[is_own], marker, markersize=6, **look)
            axes.use_sticky_edges = False
            across.name_ticks(axes.xaxis, rotation=90)
            up.name_ticks(axes.yaxis)
            label_axes(axes, *map(str, names))
            if len(keys) <= _MOST_CLASSES_NAMED:
                add_legend(axes, keys)

        caption = (
            f"{wording.count(len(self.frame), 'detector')} of the final model, on the features that part them best. "
            "The darker the grey, the more rows lie there."
        )
        return Chart("detectors", "Detectors over the data", caption, draw, (3.2, 2.6))


def read_frame(parquet: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(parquet))


def rules_sheet(rules: pd.DataFrame) -> Sheet:
    return _sheet(rules.iloc[:_MOST_ROWS, :_MOST_COLUMNS], _left_out(len(rules), "rules.csv"))


def rules_charts(rules: pd.DataFrame) -> Iterator[Chart]:
    """A user's class may give its rules other columns."""
    if {"rule", "label", "importance"} <= set(rules.columns):
        texts = rules["rule"] + " → " + rules["label"].astype(str)
        shares = rules["importance"].groupby(texts).sum().to_dict()
        caption = "The final model's rules, each with the class that it favours."
        yield bars("rules", "The most important rules", caption, shares, "share of importance", most=6)


def _sheet(frame: pd.DataFrame, notes: list[str]) -> Sheet:
    def text(value: Any) -> str:
        return "" if pd.isna(value) else wording.value(value) if isinstance(value, float) else str(value)

    rows = [[Cell(text(value)) for value in row] for row in frame.itertuples(index=False)]
    return Sheet(list(map(str, frame.columns)), rows, notes)


def _left_out(rows: int, file: str) -> list[str]:
    return [f"These are {_MOST_ROWS} of {rows:,}. An export's {file} has all."] if rows > _MOST_ROWS else []
