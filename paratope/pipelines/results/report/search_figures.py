"""Figures of how a search went. Each function is given the search's complete trials."""

import itertools
import json
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import optuna

from paratope.pipelines.results.optuna_export import optuna_study
from paratope.pipelines.results.report.plot import (
    BLUE,
    GREY,
    MOST_POINTS,
    ORANGE,
    Figure,
    axis,
    bars,
    dots,
    figure,
    line,
    named_axis,
)
from paratope.pipelines.search.samplers.designs import OneAtATime
from paratope.pipelines.spec.plan import Plan
from paratope.pipelines.spec.space import Range
from paratope.records import SearchRecord, Trial
from paratope.tracking.pareto import pareto_front

_FEWEST_FOR_IMPORTANCES = 20


def search_figures(plan: Plan, search: SearchRecord, trials: list[Trial]) -> Iterator[Figure]:
    score, shown = plan.record.score_name, _thinned(trials)
    leaders = itertools.accumulate(trials, _better)
    records = list({trial.number: trial for trial in leaders}.values())
    best = line(
        [*_numbers(records), trials[-1].number], _values([*records, records[-1]], score), "best so far", shape="hv"
    )
    traces = [dots(_numbers(shown), _values(shown, score), "trial"), best]
    yield figure("Search history", traces, axis("trial"), axis(f"search {score}"), showlegend=True)
    distinct = [trial for trial in shown if trial.duplicate_of is None]
    is_varied = (
        len({trial.losses[0] for trial in distinct}) > 1 and len(plan.algorithms[search.algorithm].space.searched) > 1
    )
    if len(distinct) >= _FEWEST_FOR_IMPORTANCES and is_varied and plan.study.search.sampler != "one_at_a_time":
        study = optuna_study(plan, search, distinct)
        sign = 1 if plan.record.objectives[score] == "minimize" else -1
        with warnings.catch_warnings(action="ignore"):  # of `target`, and of parameters that few trials have
            importances = optuna.importance.get_param_importances(study, target=lambda t: sign * t.values[0])
        if importances:
            caption = "Which parameters set the best trials apart from the rest, by Optuna's estimate."
            yield bars("Parameter importances", importances, "share", caption)
    front = pareto_front(trials) if len(plan.record.objectives) > 1 else []
    for other in list(plan.record.objectives)[1:]:
        traces = [
            dots(_values(part, other), _values(part, score), name, color, text=[f"trial {n}" for n in _numbers(part)])
            for part, name, color in ((shown, "trial", GREY), (front, "Pareto front", ORANGE))
        ]
        caption = f"On the front: trials {', '.join(map(str, _numbers(front)[:30]))}. Export one with --trial."
        yield figure("Pareto front", traces, axis(other), axis(f"search {score}"), caption, showlegend=True)


def parameter_figures(plan: Plan, search: SearchRecord, trials: list[Trial]) -> Iterator[Figure]:
    """A curve for each number and a box plot for each choice."""
    algorithm, score = plan.algorithms[search.algorithm], plan.record.score_name
    sweeps = (
        OneAtATime(algorithm, plan.study.search, search, 1) if plan.study.search.sampler == "one_at_a_time" else None
    )
    sign = 1 if plan.record.objectives[score] == "minimize" else -1
    for name in algorithm.space.searched:
        dimension = algorithm.space.dimensions[name]
        own = [t for t in _thinned(trials) if name in t.params and (sweeps is None or sweeps.swept(t.number) == name)]
        is_curve = isinstance(dimension, Range) or all(type(choice) in (int, float) for choice in dimension.choices)
        if is_curve and (own := [trial for trial in own if type(trial.params[name]) in (int, float)]):
            own.sort(key=lambda trial: trial.params[name])
            trace = dots(
                [t.params[name] for t in own],
                _values(own, score),
                "trial",
                mode="lines+markers" if sweeps else "markers",
            )
            scale = "log" if isinstance(dimension, Range) and dimension.log else "linear"
            yield figure(name, [trace], axis(name, type=scale), axis(f"search {score}"))
        elif own:
            by_choice: dict[str, list[float]] = defaultdict(list)
            for trial in own:
                by_choice[_word(trial.params[name])] += (
                    [sign * x for x in trial.fold_losses] if sweeps else [trial.metrics[score]]
                )
            traces = [
                {"type": "box", "x0": n, "y": by_choice[choice], "name": "", "boxmean": True, "marker": {"color": BLUE}}
                for n, choice in enumerate(sorted(by_choice))
            ]
            caption = f"Over {'folds' if sweeps else 'trials'}; the dashed line is the mean."
            yield figure(name, traces, named_axis("", sorted(by_choice)), axis(f"search {score}"), caption)


def _thinned(trials: list[Trial]) -> list[Trial]:
    return trials[:: -(-len(trials) // MOST_POINTS)]


def _better(first: Trial, second: Trial) -> Trial:
    return second if second.losses < first.losses else first


def _numbers(trials: list[Trial]) -> list[int]:
    return [trial.number for trial in trials]


def _values(trials: list[Trial], metric: str) -> list[float]:
    return [trial.metrics[metric] for trial in trials]


def _word(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
