"""Figures of a search's winner."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from paratope.algorithms.shared.preprocessing import Preprocessor
from paratope.pipelines.results.findings import Entry, Findings
from paratope.pipelines.results.report.plot import (
    BLUE,
    MOST_POINTS,
    PALETTE,
    Figure,
    axis,
    bars,
    dots,
    figure,
    label,
    line,
    named_axis,
)
from paratope.pipelines.tasks.table import Table
from paratope.records import Confusion


def model_figures(findings: Findings, finalist: Entry) -> Iterator[Figure]:
    searched, final = finalist.searched, finalist.tested
    assert searched is not None
    for title, confusion in (
        ("Confusion matrix of the test", final.confusion),
        ("Confusion matrix of the search's folds", searched.confusion),
    ):
        if confusion:
            yield _confusion(title, confusion)
    if histories := final.description.get("fitness_history"):
        yield _convergence(histories)
    if frequencies := searched.description.get("test_frequencies"):
        ranked = sorted(frequencies, reverse=True)
        trace = line(list(range(1, len(ranked) + 1)), ranked, "frequency", BLUE, "hv", fill="tozeroy")
        caption = f"Ω = {ranked.count(0)} tests were never chosen."
        yield figure("Test frequencies", [trace], axis("tests, most chosen first"), axis("share of runs"), caption)
    table = findings.plan.tables[finalist.search.dataset]
    if final.detectors:
        detectors = pd.read_parquet(io.BytesIO(final.detectors))
        match findings.plan.algorithms[finalist.search.algorithm].entry.detectors:
            case "tests":
                shares = detectors[detectors.columns.intersection(table.features.columns)].astype(bool).mean()
                caption = "A feature in every test is obligatory or pseudo-obligatory."
                yield bars("Features in the selected tests", shares[shares > 0].to_dict(), "share of tests", caption)
            case "points":
                yield _detectors_over_data(table, detectors)


def _confusion(title: str, confusion: Confusion) -> Figure:
    trace: dict[str, Any] = {
        "type": "heatmap",
        "z": confusion.counts,
        "colorscale": [[0, "#fff"], [1, BLUE]],
        "zmin": 0,
    }
    trace |= {"showscale": False, "xgap": 1, "ygap": 1, "hovertemplate": "%{z} rows<extra></extra>"}
    trace |= {"texttemplate": "%{z}"} if len(confusion.predicted) <= 15 else {}
    x = named_axis("predicted", confusion.predicted, showgrid=False)
    y = named_axis("actual", confusion.actual, showgrid=False, autorange="reversed")
    return figure(title, [trace], x, y, height=int(np.clip(20 * len(confusion.actual) + 120, 300, 900)))


def _convergence(histories: list[list[list[float]]]) -> Figure:
    traces: list[dict[str, Any]] = []
    for run, history in enumerate(histories[:10]):
        for island, fitness in enumerate(zip(*history, strict=True)):
            name = f"{f'GA {run + 1}, ' if histories[1:] else ''}island {island + 1}"
            traces.append(line(list(range(len(fitness))), list(fitness), name, PALETTE[len(traces) % len(PALETTE)]))
    caption = "The best fitness of each island, in the fit on all rows." + (
        " Each class has its own GA." if histories[1:] else ""
    )
    return figure(
        "GA convergence", traces, axis("generation"), axis("fitness"), caption, showlegend=1 < len(traces) <= 8
    )


def _detectors_over_data(table: Table, detectors: pd.DataFrame) -> Figure:
    rows = np.random.RandomState(0).permutation(len(table.features))[:MOST_POINTS]
    detectors = detectors.iloc[:: max(1, -(-len(detectors) // MOST_POINTS))]
    preprocessor = Preprocessor().fit(table.features.take(rows))
    # A column of zeros lets data with one feature have two axes.
    data, cells = (
        np.pad(preprocessor.transform(part), ((0, 0), (0, 1))) for part in (table.features.take(rows), detectors)
    )
    plane = PCA(2, random_state=0).fit(data)
    data, cells = plane.transform(data).round(4), plane.transform(cells).round(4)
    names = [str(name) for name in table.classes] or ["rows"]
    colors = {name: PALETTE[n % len(PALETTE)] for n, name in enumerate(names)}
    traces = []
    for n, name in enumerate(names):
        x, y = data[table.truth[rows] == n].T.tolist()
        traces.append(dots(x, y, name, marker={"color": colors[name], "size": 5, "opacity": 0.35}))
    extra = detectors.drop(columns=table.features.columns)
    owners = extra.iloc[:, -1].astype(str).tolist() if len(extra.columns) else [""] * len(cells)
    marker = {
        "color": [colors.get(o, "#fff") for o in owners],
        "symbol": "diamond",
        "size": 9,
        "line": {"width": 1, "color": "#000"},
    }
    x, y = cells.T.tolist()
    traces.append(dots(x, y, "detectors", marker=marker, text=list(map(label, owners))))
    share = np.nan_to_num(plane.explained_variance_ratio_).sum()
    caption = f"The first two principal components, with {share:.0%} of the variance."
    return figure(
        "Detectors over the data",
        traces,
        axis("component 1"),
        axis("component 2"),
        caption,
        showlegend=len(names) <= 10,
    )
