"""A figure for each searched parameter: the trials along its range or by its choices, and the winner."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from paratope.pipelines.results import wording
from paratope.pipelines.results.history import History, Measure
from paratope.pipelines.results.report.chart import (
    BLUE,
    GREY,
    INK,
    Chart,
    add_legend,
    label_axes,
    name_rows,
    number_ticks,
    rows_size,
    thinned,
)
from paratope.pipelines.results.report.search_charts import mark_winner
from paratope.pipelines.search.samplers.designs import OneAtATime
from paratope.pipelines.spec.plan import Plan
from paratope.pipelines.spec.space import Choice, Dimension, Range
from paratope.records import Trial

_MOST_UNTRIED = 12


def parameter_charts(plan: Plan, history: History, winner: Trial) -> Iterator[Chart]:
    sweeps = None
    if plan.study.search.sampler == "one_at_a_time" and history.search.algorithm in plan.algorithms:
        sweeps = OneAtATime(plan.algorithms[history.search.algorithm], plan.study.search, history.search, 1)
    is_swept = sweeps is not None and len(history.search.revisions) <= 1  # a revised sweep has other numbers
    for name in history.space.searched:
        trials = [trial for trial in history.measured if name in trial.params]
        if sweeps and is_swept:
            trials = [trial for trial in trials if sweeps.swept(trial.number) == name]
        if len(trials) < 2:
            continue
        dimension, shown = history.space.dimensions[name], thinned(trials)
        if bounds := _as_range(dimension):
            yield _along_range(name, bounds, shown, history.measure, winner, is_swept)
        else:
            yield _by_choice(name, dimension, shown, history.measure, winner)


def _as_range(dimension: Dimension) -> Range | None:
    """A long list of numbers is drawn as a range too."""
    if not isinstance(dimension, Choice):
        return dimension
    numbers = [choice for choice in dimension.choices if type(choice) in (int, float)]
    if len(numbers) < max(4, len(dimension.choices)):
        return None
    low, high = min(numbers), max(numbers)  # type: ignore[type-var]
    return Range(low=low, high=high, log=low > 0 and high > 50 * low)  # type: ignore[arg-type, operator]


def _along_range(
    name: str, bounds: Range, trials: Sequence[Trial], measure: Measure, winner: Trial, is_swept: bool
) -> Chart:
    def has_place(trial: Trial) -> bool:
        """A default can be None, or 0 beside a log range."""
        value = trial.params.get(name)
        return type(value) in (int, float) and (value > 0 or not bounds.log)  # type: ignore[operator]

    def place(trial: Trial) -> tuple[float, float]:
        return trial.params[name], measure.values[trial.number]

    def draw(axes: Axes) -> None:
        placed = sorted(filter(has_place, trials), key=place)
        keys = _plot_trials(axes, placed, place, "-" if is_swept else "")
        if has_place(winner) and winner.number in measure.values:
            keys["winner"] = mark_winner(axes, *place(winner))
        for bound in (bounds.low, bounds.high):
            keys["bounds"] = axes.axvline(bound, color=GREY, linestyle="--", linewidth=1)
        _scale(axes, bounds)
        axes.margins(y=0.08)
        label_axes(axes, name, measure.name)
        add_legend(axes, keys)

    searched = f"Searched from {wording.value(bounds.low)} to {wording.value(bounds.high)}."
    return Chart(f"parameter-{name}", name, f"{searched} {_winners_value(name, winner)}", draw)


def _by_choice(name: str, dimension: Dimension, trials: Sequence[Trial], measure: Measure, winner: Trial) -> Chart:
    def word(trial: Trial) -> str:
        return wording.value(trial.params[name])

    has_winner = name in winner.params and winner.number in measure.values
    tried = [word(trial) for trial in ([*trials, winner] if has_winner else trials)]
    words = list(dict.fromkeys([*map(wording.value, dimension.levels(_MOST_UNTRIED)[:_MOST_UNTRIED]), *tried]))

    def place(trial: Trial) -> tuple[float, float]:
        spread = (trial.number * 0.618 % 1 - 0.5) / 2  # so that equal scores do not hide each other
        return measure.values[trial.number], words.index(word(trial)) + spread

    def draw(axes: Axes) -> None:
        keys = _plot_trials(axes, trials, place)
        for row, choice in enumerate(words):
            if scores := [measure.values[trial.number] for trial in trials if word(trial) == choice]:
                (keys["median"],) = axes.plot([np.median(scores)] * 2, [row - 0.35, row + 0.35], color=INK)
        if has_winner:
            keys["winner"] = mark_winner(axes, *place(winner))
        name_rows(axes, words)
        label_axes(axes, measure.name, name)
        add_legend(axes, keys)

    width, height = rows_size(words)
    return Chart(f"parameter-{name}", name, _winners_value(name, winner), draw, (width, max(height, 1.6)))


def _plot_trials(
    axes: Axes, trials: Sequence[Trial], place: Callable[[Trial], tuple[float, float]], line: str = ""
) -> dict[str, Artist]:
    keys: dict[str, Artist] = {}
    for state, style, color, fill in (("pruned", "o", GREY, "none"), ("complete", f"o{line}", BLUE, "full")):
        if points := [place(trial) for trial in trials if trial.state == state]:
            (keys[state],) = axes.plot(*zip(*points, strict=True), style, color=color, fillstyle=fill, alpha=0.8)
    return keys


def _scale(axes: Axes, bounds: Range) -> None:
    if bounds.log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    number_ticks(axes.xaxis, bounds.is_integer)
    low, high = axes.get_xlim()
    if bounds.log and high > 10 * low:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high < 500 * low else (1,), numticks=6))


def _winners_value(name: str, winner: Trial) -> str:
    if name not in winner.params:
        return "It does not apply to the winner."
    return f"The winner has {wording.value(winner.params[name])}."
