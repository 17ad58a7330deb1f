"""Figures of how a search went."""

import itertools
from collections.abc import Iterator, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from paratope.pipelines.results import wording
from paratope.pipelines.results.history import History
from paratope.pipelines.results.report.chart import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Chart,
    add_legend,
    bars,
    label_axes,
    number_ticks,
    thinned,
)
from paratope.pipelines.results.report.importance import importances
from paratope.pipelines.spec.plan import Plan
from paratope.records import Trial
from paratope.tracking.pareto import pareto_front

_MOST_TRIALS_NAMED = 30


def search_charts(plan: Plan, history: History, winner: Trial) -> Iterator[Chart]:
    score, *others = plan.record.objectives
    if len(history.trials) > 1 and history.space.searched:
        yield _history(history, score, winner)
    if plan.study.search.sampler != "one_at_a_time" and len(history.space.searched) > 1:
        yield from _importances(history)
    for other in others:
        yield _front(history.complete, other, score, winner)


def mark_winner(axes: Axes, x: float, y: float) -> Artist:
    return axes.plot(x, y, "*", color=ORANGE, markersize=12, markeredgecolor=INK, markeredgewidth=0.6, zorder=5)[0]


def _history(history: History, score: str, winner: Trial) -> Chart:
    complete = history.complete
    pruned = thinned([trial.number for trial in history.trials if trial.state == "pruned"])
    leaders = list({trial.number: trial for trial in itertools.accumulate(complete, _better)}.values())

    def draw(axes: Axes) -> None:
        keys: dict[str, Artist] = {}
        shown = thinned(complete)
        (keys["complete"],) = axes.plot(_numbers(shown), _values(shown, score), "o", color=BLUE, alpha=0.7)
        steps = [*_numbers(leaders), history.trials[-1].number], _values([*leaders, leaders[-1]], score)
        (keys["best so far"],) = axes.step(*steps, where="post", color=ORANGE)
        keys["winner"] = mark_winner(axes, winner.number, winner.metrics[score])
        if pruned:
            along_the_axis = axes.get_xaxis_transform()
            (keys["pruned"],) = axes.plot(pruned, [0.02] * len(pruned), "|", color=GREY, transform=along_the_axis)
        axes.margins(y=0.1)
        number_ticks(axes.xaxis, are_whole=True)
        label_axes(axes, "trial", f"search {score}")
        add_legend(axes, keys)

    is_tie = winner.metrics[score] != leaders[-1].metrics[score]
    caption = "The winner's score is within noise of the best, and its probabilities are better." if is_tie else ""
    return Chart("history", "Search history", caption, draw)


def _importances(history: History) -> Iterator[Chart]:
    distinct = [trial for trial in history.measured if trial.duplicate_of is None]
    scores = [history.measure.values[trial.number] for trial in distinct]
    if shares := importances(history.space.searched, [trial.params for trial in distinct], scores):
        caption = (
            f"What each parameter alone explains of how {len(distinct):,} trials rank by {history.measure.name}. "
            "The rest is noise, or owed to several together."
        )
        yield bars("importances", "Parameter importances", caption, shares, "share of the variance")


def _front(trials: list[Trial], other: str, score: str, winner: Trial) -> Chart:
    front = pareto_front(trials)

    def draw(axes: Axes) -> None:
        keys: dict[str, Artist] = {}
        for label, part, color in (("trial", thinned(trials), GREY), ("Pareto front", front, BLUE)):
            (keys[label],) = axes.plot(_values(part, other), _values(part, score), "o", color=color)
        keys["winner"] = mark_winner(axes, winner.metrics[other], winner.metrics[score])
        label_axes(axes, f"{other}, mean over the folds", f"search {score}")
        add_legend(axes, keys)

    points = [
        f"{trial.number} ({wording.score(trial.metrics[score])} with {wording.value(trial.metrics[other])})"
        for trial in front[:_MOST_TRIALS_NAMED]
    ]
    caption = f"On the front: {wording.count(len(front), 'trial')}, from {', '.join(points)}. Export one with --trial."
    return Chart(f"pareto-{other}", "Pareto front", caption, draw)


def _better(first: Trial, second: Trial) -> Trial:
    return second if second.losses < first.losses else first


def _numbers(trials: Sequence[Trial]) -> list[int]:
    return [trial.number for trial in trials]


def _values(trials: Sequence[Trial], metric: str) -> list[float]:
    return [trial.metrics[metric] for trial in trials]
