"""Figures as the plain data that Plotly's script draws, in one style."""

import html
from dataclasses import dataclass
from typing import Any

BLUE, ORANGE, GREY = "#2b6cb0", "#dd6b20", "#a0aec0"
PALETTE = [BLUE, ORANGE, "#2f855a", "#c53030", "#6b46c1", "#975a16", "#d53f8c", "#4a5568", "#b7a60b", "#0987a0"]
MOST_POINTS = 2000


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    spec: dict[str, Any]


def label(value: Any) -> str:
    """Plotly reads its texts as HTML of a kind, links included."""
    return html.escape(str(value), quote=False)


def axis(title: str, **settings: Any) -> dict[str, Any]:
    look = {"automargin": True, "gridcolor": "#edf2f7", "zeroline": False, "minorloglabels": "complete"}
    return {"title": {"text": label(title), "standoff": 10}} | look | settings


def named_axis(title: str, names: list[Any], **settings: Any) -> dict[str, Any]:
    """An axis whose positions 0, 1, … bear names."""
    ticks = [label(text if len(text := str(name)) <= 28 else f"{text[:27]}…") for name in names]
    return axis(title, tickvals=list(range(len(names))), ticktext=ticks, **settings)


def dots(x: list[Any], y: list[Any], name: str, color: str = BLUE, **settings: Any) -> dict[str, Any]:
    marker = {"color": color, "size": 6, "opacity": 0.7}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": label(name), "marker": marker} | settings


def line(
    x: list[Any], y: list[Any], name: str, color: str = ORANGE, shape: str = "linear", **more: Any
) -> dict[str, Any]:
    return dots(x, y, name, color, mode="lines", line={"color": color, "shape": shape, "width": 2}) | more


def figure(
    title: str, traces: list[Any], x: dict[str, Any], y: dict[str, Any], caption: str = "", **layout: Any
) -> Figure:
    style = {
        "xaxis": x,
        "yaxis": y,
        "height": 300,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.0},
        "showlegend": False,
    }
    return Figure(title, caption, {"data": traces, "layout": style | layout})


def bars(title: str, values: dict[str, float], measure: str, caption: str) -> Figure:
    """The largest twenty."""
    largest = sorted(values, key=values.__getitem__)[-20:]
    trace = {"type": "bar", "orientation": "h", "x": [values[name] for name in largest], "marker": {"color": BLUE}}
    return figure(
        title, [trace], axis(measure), named_axis("", largest), caption, height=max(300, 20 * len(largest) + 50)
    )


def score_figure(summary: list[dict[str, Any]]) -> Figure:
    rows = [row for row in reversed(summary) if row["search_score"] is not None]
    places = list(range(len(rows)))
    traces = [
        dots(
            [row["search_score"] for row in rows],
            places,
            "search score (optimistic)",
            marker={"color": ORANGE, "symbol": "x-thin-open", "size": 8},
        )
    ]
    if tested := [(place, row) for place, row in enumerate(rows) if row["test_score"] is not None]:
        scores = [row["test_score"] for _, row in tested]
        ends = [row["test_interval"] or [row["test_score"]] * 2 for _, row in tested]
        error = {
            "array": [high - score for score, (_, high) in zip(scores, ends, strict=True)],
            "arrayminus": [score - low for score, (low, _) in zip(scores, ends, strict=True)],
            "color": BLUE,
        }
        traces.append(
            dots(
                scores,
                [p for p, _ in tested],
                "test score, 95% interval",
                error_x=error,
                marker={"color": BLUE, "size": 9},
            )
        )
    names = named_axis("", [f"{row['dataset']} · {row['algorithm']}" for row in rows], range=[-0.7, len(rows) - 0.3])
    return figure("", traces, axis(rows[0]["metric"]), names, height=110 + 30 * len(rows), showlegend=True)
