"""Figures that compare algorithms."""

import math

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from scipy.stats import studentized_range

from paratope.pipelines.results.comparison import Ranking
from paratope.pipelines.results.report.chart import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Chart,
    add_legend,
    label_axes,
    name_rows,
    number_ticks,
    row_height,
    rows_size,
)
from paratope.pipelines.results.summary import Row


def intervals(rows: list[Row]) -> Chart:
    """Of one data set, in the rows' order."""
    rows = [row for row in rows if row["search_score"] is not None]
    names, metric = [row["algorithm"] for row in rows], rows[0]["metric"]
    tested = {place: row for place, row in enumerate(rows) if row["test_score"] is not None}
    baseline = next((row["baseline"] for row in rows if row["baseline"] is not None), None)

    def draw(axes: Axes) -> None:
        keys: dict[str, Artist] = {}
        for place, row in tested.items():
            if row["test_interval"]:
                axes.plot(row["test_interval"], [place, place], "|-", color=BLUE, markersize=6)
        if tested:
            scores = [row["test_score"] for row in tested.values()]
            (keys["test, 95% interval"],) = axes.plot(scores, list(tested), "o", color=BLUE, markersize=6)
        scores = [row["search_score"] for row in rows]
        (keys["search (optimistic)"],) = axes.plot(scores, range(len(rows)), "x", color=ORANGE, markersize=6)
        if baseline is not None:
            keys["the largest class"] = axes.axvline(baseline, color=GREY, linestyle="--", linewidth=1)
        name_rows(axes, names)
        label_axes(axes, metric)
        add_legend(axes, keys)

    better = "More" if rows[0]["direction"] == "maximize" else "Less"
    overlap = " Tested on the same rows, two algorithms can differ though their intervals overlap."
    caption = f"{better} is better.{overlap if len(tested) > 1 else ''}"
    return Chart("intervals", f"Scores on {rows[0]['dataset']}", caption, draw, rows_size(names))


def critical_difference(ranking: Ranking) -> Chart:
    """Demšar's diagram (2006), with Nemenyi's test."""
    names = sorted(ranking.mean_ranks, key=ranking.mean_ranks.__getitem__)
    ranks = [ranking.mean_ranks[name] for name in names]
    difference = nemenyi_difference(len(names), ranking.datasets)
    joined = cliques(ranks, difference)
    top = -0.7 - 0.3 * len(joined)

    def draw(axes: Axes) -> None:
        left, right = 0.8, max(len(names), 1 + difference) + 0.2
        for place, rank in enumerate(ranks):
            axes.plot([left, rank, rank], [place, place, top], color=BLUE, linewidth=1)
        for level, (low, high) in enumerate(joined, 1):
            axes.plot([low - 0.04, high + 0.04], [top + 0.3 * level] * 2, color=INK, linewidth=3)
        axes.plot([1, 1 + difference], [len(names)] * 2, "|-", color=ORANGE, markersize=6)
        ranked = [f"{name} ({rank:.2f})" for name, rank in zip(names, ranks, strict=True)]
        name_rows(axes, [*ranked, f"critical difference ({difference:.2f})"])
        axes.set(xlim=(left, right), ylim=(len(names) + 0.5, top))
        number_ticks(axes.xaxis, are_whole=True)
        axes.xaxis.tick_top()
        axes.xaxis.set_label_position("top")
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines["top"].set_visible(True)
        label_axes(axes, f"mean rank over {ranking.datasets} data sets")

    caption = "Rank 1 is the best. A thick bar joins algorithms that Nemenyi's test at 5% cannot tell apart."
    size = rows_size(names)[0], (len(names) + 0.5 - top) * row_height([f"{name} (1.00)" for name in names])
    return Chart("critical-difference", "Critical-difference diagram", caption, draw, size)


def nemenyi_difference(algorithms: int, datasets: int) -> float:
    """The least difference between two mean ranks that counts at the 5% level."""
    quantile = studentized_range.ppf(0.95, algorithms, math.inf) / math.sqrt(2)
    return float(quantile * math.sqrt(algorithms * (algorithms + 1) / (6 * datasets)))


def cliques(ranks: list[float], difference: float) -> list[tuple[float, float]]:
    """The ends of each longest run of the sorted ranks that lies within the difference."""
    first_by_last: dict[int, int] = {}
    for first, rank in enumerate(ranks):
        last = sum(other - rank < difference for other in ranks) - 1
        first_by_last.setdefault(last, first)
    return [(ranks[first], ranks[last]) for last, first in first_by_last.items() if first < last]
