"""Figures of what a winner gets right and wrong, and of how its GA converged."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap

from paratope.pipelines.results.findings import Entry, Findings
from paratope.pipelines.results.report.chart import (
    BLUE,
    GREY,
    INK,
    LINE,
    Chart,
    add_legend,
    label_axes,
    name_rows,
    number_ticks,
    row_height,
    series_style,
    thinned,
    tick_labels,
)
from paratope.pipelines.tasks import probabilities
from paratope.pipelines.tasks.outcomes import Outcomes
from paratope.records import Confusion

_MOST_CLASSES = 50
_MOST_RUNS, _MOST_LINES_NAMED = 10, 8
_CHARACTER = 0.08  # in inches
_SHADES = LinearSegmentedColormap.from_list("shades", ["#cfe0f3", BLUE])
_CURVES = {
    "roc": ("ROC curve", "false positive rate", "true positive rate"),
    "precision_recall": ("Precision-recall curve", "recall", "precision"),
    "calibration": ("Calibration curve", "predicted probability", "observed share"),
}


def score_charts(findings: Findings, entry: Entry) -> Iterator[Chart]:
    """Of the test, or without one, of the search's folds."""
    table, is_tested = findings.plan.tables[entry.search.dataset], entry.winner.test_score is not None
    evidence, rows = (entry.tested, "the test") if is_tested else (entry.searched, "the search's folds")
    if evidence.confusion:
        yield confusion_matrix(evidence.confusion, rows)
    by_kind = evidence.curves
    if not is_tested and evidence.probabilities:
        by_kind = probabilities.curves(Outcomes.of(table, findings.folds(entry, "search")))
    for kind, curves in by_kind.items():
        if curves:
            yield _curves(kind, curves, len(table.classes), rows)


def fit_charts(entry: Entry) -> Iterator[Chart]:
    if histories := [history for history in entry.tested.description.get("fitness_history", []) if history]:
        yield _convergence(histories)
    if frequencies := entry.searched.description.get("test_frequencies"):
        yield _frequencies(sorted(frequencies, reverse=True))


def confusion_matrix(confusion: Confusion, rows: str) -> Chart:
    counts = np.array(confusion.counts)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    down, across = _shown_classes(confusion)
    actual, predicted = [confusion.actual[n] for n in down], [confusion.predicted[n] for n in across]
    caption = (
        f"Numbers count the rows of {rows}. A shade is the share of its actual class, and only an empty cell is white."
    )
    if counts.shape != (len(down), len(across)):
        caption += f" Of {counts.shape[0]:,} × {counts.shape[1]:,} cells, these are the {len(down)} × {len(across)}"
        caption += " with most errors." if confusion.actual == confusion.predicted else " with most rows."
    counts, shares = counts[np.ix_(down, across)], shares[np.ix_(down, across)]

    roomy = min(0.7, 2.4 / len(across))
    is_upright = _CHARACTER * max(map(len, predicted)) < roomy
    width = max(roomy, _CHARACTER * (len(str(counts.max())) + 1), 0 if is_upright else row_height(predicted) - LINE / 3)
    height = max(min(0.5, 2.0 / len(down)), row_height(actual) - LINE / 3)

    def draw(axes: Axes) -> None:
        filled = np.argwhere(counts)
        corners = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
        squares = [corners + centre for centre in filled[:, ::-1]]
        axes.add_collection(PolyCollection(squares, facecolors=_SHADES(shares[counts > 0]), edgecolors="white"))
        for row, column in filled if len(across) > 10 else np.ndindex(counts.shape):
            color = "white" if shares[row, column] > 0.65 else INK if counts[row, column] else GREY
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=color, in_layout=False)
        name_rows(axes, actual)
        turned: dict[str, Any] = {} if is_upright else {"rotation": 90, "multialignment": "right"}
        axes.set_xticks(range(len(across)), tick_labels(predicted), **turned)
        axes.set_xlim(-0.5, len(across) - 0.5)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(True)
        label_axes(axes, "predicted", "actual")

    size = width * len(across), height * len(down)
    return Chart("confusion-matrix", "Confusion matrix", caption, draw, size)


def _shown_classes(confusion: Confusion) -> tuple[list[int], list[int]]:
    """Their positions, down and across."""
    counts = np.array(confusion.counts)
    down, across = counts.sum(axis=1), counts.sum(axis=0)
    if confusion.actual == confusion.predicted:
        down = across = down + across - 2 * counts.diagonal()
    largest = [sorted(np.argsort(-sizes, kind="stable")[:_MOST_CLASSES]) for sizes in (down, across)]
    return largest[0], largest[1]


def _curves(kind: str, curves: dict[str, list[list[float]]], classes: int, rows: str) -> Chart:
    title, x_name, y_name = _CURVES[kind]

    def draw(axes: Axes) -> None:
        keys: dict[str, Artist] = {}
        if kind != "precision_recall":
            axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
        shapes: dict[str, Any] = {"calibration": {"marker": "o"}, "precision_recall": {"drawstyle": "steps-pre"}}
        for position, (label, (x, y)) in enumerate(curves.items()):
            (keys[label],) = axes.plot(x, y, **series_style(position), **shapes.get(kind, {}))
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        label_axes(axes, x_name, y_name)
        add_legend(axes, keys)

    caption = f"In {rows}"
    if classes > 2:
        shown = "each class" if len(curves) == classes else f"{len(curves)} of the {classes} classes, each"
        caption += f", for {shown} against the rest"
    return Chart(kind.replace("_", "-"), title, f"{caption}.", draw, (2.8, 2.3))


def _convergence(histories: list[list[list[float]]]) -> Chart:
    """A history has a row for each generation, with a fitness for each island."""
    lines = {
        f"{f'GA {run}, ' if histories[1:] else ''}island {island}": list(enumerate(fitnesses))
        for run, history in enumerate(histories[:_MOST_RUNS], 1)
        for island, fitnesses in enumerate(zip(*history, strict=True), 1)
    }

    def draw(axes: Axes) -> None:
        keys: dict[str, Artist] = {}
        for position, (label, points) in enumerate(lines.items()):
            (keys[label],) = axes.plot(*zip(*thinned(points), strict=True), linewidth=1, **series_style(position))
        number_ticks(axes.xaxis, are_whole=True)
        label_axes(axes, "generation", "fitness")
        if 1 < len(keys) <= _MOST_LINES_NAMED:
            add_legend(axes, keys)

    return Chart("convergence", "GA convergence", "The best fitness of each island, in the fit on all rows.", draw)


def _frequencies(ranked: list[float]) -> Chart:
    def draw(axes: Axes) -> None:
        axes.stairs(ranked, np.arange(len(ranked) + 1) + 0.5, fill=True, color=BLUE)
        axes.set_ylim(0, 1.03)
        number_ticks(axes.xaxis, are_whole=True)
        label_axes(axes, "tests, most chosen first", "share of runs")

    return Chart("test-frequencies", "Test frequencies", f"Ω = {ranked.count(0)} tests were never chosen.", draw)
