"""What a user should know of a winner, beside its score."""

from collections.abc import Iterator

from paratope.errors import InputError
from paratope.pipelines.spec.algorithm import Algorithm
from paratope.pipelines.spec.space import Range
from paratope.records import Metrics, Params

_EDGE = 0.02  # of a range's width
_IGNORED_RECALL = 0.2
_MOST_CLASSES_SHOWN = 12


def edges(algorithm: Algorithm, params: Params) -> Iterator[str]:
    """The parameters that sit at an end of their range, where the estimator would take values beyond it."""
    for name in algorithm.space.searched:
        dimension = algorithm.space.dimensions[name]
        if not isinstance(dimension, Range) or params.get(name) not in dimension or dimension.low == dimension.high:
            continue
        share = dimension.share(params[name])
        if _EDGE < share < 1 - _EDGE:
            continue
        end = "low" if share <= _EDGE else "high"
        for wider in _beyond(dimension, end):
            if _is_valid(algorithm, params, name, wider):
                yield f"{name} = {params[name]:.4g} is at the {end} edge of its range; try {end}: {wider:.4g}."
                break


def ignored_classes(metrics: Metrics) -> Iterator[str]:
    """Each class's recall, if the winner all but ignores one."""
    recalls = {name.removeprefix("recall."): value for name, value in metrics.items() if name.startswith("recall.")}
    if recalls and min(recalls.values()) < _IGNORED_RECALL:
        worst_first = sorted(recalls, key=recalls.__getitem__)[:_MOST_CLASSES_SHOWN]
        listed = ", ".join(f"{label} {recalls[label]:.2f}" for label in worst_first)
        yield f"It all but ignores a class. Recall: {listed}{', …' if len(recalls) > len(worst_first) else '.'}"


def _beyond(dimension: Range, end: str) -> list[float]:
    """Values past the end, the boldest first."""
    bound, sign = (dimension.low, -1) if end == "low" else (dimension.high, 1)
    if dimension.log:
        values = [bound * factor**sign for factor in (10, 3, 1.5)]
    else:
        values = [bound + sign * share * (dimension.high - dimension.low) for share in (1, 0.5, 0.1)]
    values = [round(value) for value in values] if dimension.is_integer else values
    keeps_its_sign = [value for value in values if value > 0 or dimension.low < 0]
    return [value for value in keeps_its_sign if value != bound]


def _is_valid(algorithm: Algorithm, params: Params, name: str, value: float) -> bool:
    searched = {other: params[other] for other in algorithm.space.searched if other in params}
    try:
        algorithm.queued(searched | {name: value})
    except InputError:
        return False
    return True
