"""A figure of the report, and the one style in which it is drawn for the page and for files."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Bbox

from paratope.pipelines.results.markup import printable

BLUE, ORANGE, GREY, INK, RED = "#2b6cb0", "#dd6b20", "#8793a3", "#1a202c", "#9b2c2c"
MOST_POINTS = 2000
WIDTH, HEIGHT, LINE = 3.2, 2.1, 0.16  # in inches: of the axes, and of a line of text

_COLORS = [BLUE, ORANGE, "#2f855a", "#c53030", "#6b46c1", "#975a16", "#d53f8c", "#4a5568", "#b7a60b", "#0987a0"]
_LONGEST_WORD = 60
_LEGEND_WIDTH = 54  # in characters
_MARGIN = 0.06
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "text.color": INK,
    "axes.titley": 1,  # or every drawing would search for a title's place
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "legend.frameon": False,
    "figure.dpi": 72,
    "svg.fonttype": "none",
    "font.sans-serif": ["DejaVu Sans"],
}


@dataclass(frozen=True)
class Chart:
    name: str
    """For its files."""
    title: str
    caption: str
    draw: Callable[[Axes], None]
    size: tuple[float, float] = (WIDTH, HEIGHT)
    """Of the axes. The figure grows around them to hold every label."""


@dataclass(frozen=True)
class Drawing:
    """A chart as a page shows it."""

    chart: Chart
    svg: str
    pixels: int
    """Its width."""


def for_page(chart: Chart, key: str) -> Drawing:
    """`key` keeps its ids apart from those of the page's other drawings."""
    text = io.StringIO()
    with _drawn(chart, key) as (figure, bounds):
        figure.savefig(
            text, format="svg", bbox_inches=bounds, metadata=dict.fromkeys(("Date", "Creator", "Type", "Format"))
        )
    svg = text.getvalue()[text.getvalue().index("<svg") :]
    return Drawing(chart, re.sub(r'<g id="\w[\w.]*"', "<g", svg), round(96 * bounds.width))


def save(chart: Chart, folder: Path, name: str, caveats: Sequence[str]) -> None:
    """A file travels alone, so its scores' caveats are written in it."""
    title, caption = printable(chart.title), printable(chart.caption)
    with _drawn(chart, name, caveats) as (figure, bounds):
        about = {"Title": title, "Description": caption, "Date": None}
        figure.savefig(folder / f"{name}.svg", bbox_inches=bounds, metadata=about)
        about = {"Title": title, "Subject": caption, "CreationDate": None}
        figure.savefig(folder / f"{name}.pdf", bbox_inches=bounds, metadata=about)


def wrapped(text: Any, width: int = 30) -> str:
    """Never cut, and broken within a word only where that is very long."""
    words = textwrap.wrap(printable(str(text)), width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(part for line in words for part in textwrap.wrap(line, max(width, _LONGEST_WORD)))


def label_axes(axes: Axes, x: str, y: str = "") -> None:
    axes.set_xlabel(wrapped(x, 46))
    axes.set_ylabel(wrapped(y, 32))


def number_ticks(axis: Axis, are_whole: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(5, integer=are_whole, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value or 0:.7g}"))


def tick_labels(names: Sequence[Any]) -> list[str]:
    """Many names get a line each, as one that is wrapped makes every row taller."""
    return [wrapped(name, 30 if len(names) <= 10 else _LONGEST_WORD) for name in names]


def name_rows(axes: Axes, names: Sequence[Any]) -> None:
    """Row 0 is at the top."""
    axes.set_yticks(range(len(names)), tick_labels(names))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def row_height(names: Sequence[Any]) -> float:
    return LINE * (0.6 + max(label.count("\n") + 1 for label in tick_labels(names)))


def rows_size(names: Sequence[Any]) -> tuple[float, float]:
    """Of axes with a row for each name."""
    return WIDTH - 0.6, max(0.6, len(names) * row_height(names))


def add_legend(axes: Axes, handles: dict[str, Artist]) -> None:
    """Above the axes, where it hides nothing."""
    labels = [wrapped(label, 40) for label in handles]
    widths = [len(label) + 5 for label in labels]
    columns = len(labels) if sum(widths) <= _LEGEND_WIDTH else max(1, _LEGEND_WIDTH // max(widths))
    spacing = {"borderaxespad": 0.2, "borderpad": 0, "columnspacing": 1, "handletextpad": 0.4, "handlelength": 1.6}
    axes.legend(handles.values(), labels, loc="lower left", bbox_to_anchor=(0, 1.02), ncols=columns, **spacing)


def series_style(position: int) -> dict[str, Any]:
    """Dashes tell apart what the colours no longer can."""
    rounds, color = divmod(position, len(_COLORS))
    return {"color": _COLORS[color], "linestyle": ("-", "--", ":")[rounds % 3]}


def bars(name: str, title: str, caption: str, shares: dict[str, float], measure: str, most: int = 20) -> Chart:
    largest = sorted(shares, key=shares.__getitem__, reverse=True)[:most]

    def draw(axes: Axes) -> None:
        drawn = axes.barh(range(len(largest)), [shares[key] for key in largest], height=0.6, color=BLUE)
        axes.bar_label(drawn, fmt="%.2f", padding=3)
        axes.set_xlim(0, min(1, 1.2 * max(shares.values(), default=0)) or 1)
        name_rows(axes, largest)
        label_axes(axes, measure)

    left_out = f" These are the largest {len(largest)} of {len(shares):,}." if len(shares) > len(largest) else ""
    return Chart(name, title, caption + left_out, draw, rows_size(largest))


def thinned(items: Sequence[Any]) -> Sequence[Any]:
    return items[:: max(1, -(-len(items) // MOST_POINTS))]


@contextmanager
def _drawn(chart: Chart, key: str, caveats: Sequence[str] = ()) -> Iterator[tuple[Figure, Bbox]]:
    """The figure, and its bounds in inches. The user's own style is set aside only meanwhile."""
    # Some publishers want TrueType fonts. They take three times as long, so that is left to the user's matplotlibrc.
    own = {"svg.hashsalt": key, "pdf.fonttype": matplotlib.rcParams["pdf.fonttype"]}
    with matplotlib.style.context(["default", _STYLE, own]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # whatever shows an SVG has fonts of its own
        figure = Figure(chart.size)
        axes = figure.add_axes((0, 0, 1, 1))
        number_ticks(axes.xaxis)
        number_ticks(axes.yaxis)
        chart.draw(axes)
        bounds = figure.get_tightbbox()
        if caveats:
            text = "\n".join(wrapped(caveat, 66) for caveat in caveats)
            corner = bounds.x0, bounds.y0 - LINE / 2
            figure.text(*corner, text, transform=figure.dpi_scale_trans, va="top", size=8, color=RED)
            bounds = figure.get_tightbbox()
        yield figure, bounds.padded(_MARGIN)
