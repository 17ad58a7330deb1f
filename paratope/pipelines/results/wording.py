"""Numbers, parameters and lists as the tables and the report write them."""

import json
from collections.abc import Iterable
from typing import Any

from paratope.pipelines.results.summary import Row
from paratope.records import Params


def score(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def interval(ends: list[float] | None) -> str:
    return (" to " if ends and ends[0] < 0 else "–").join(map(score, ends or ()))


def with_interval(value: float | None, ends: list[float] | None) -> str:
    return score(value) + (f" ({interval(ends)})" if ends else "")


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_statement(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_value(p)}"


def value(given: Any) -> str:
    if isinstance(given, float):
        return f"{given:.4g}" if abs(given) < 10_000 else f"{given:.7g}"
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False, default=str)


def parameters(params: Params) -> str:
    return ", ".join(f"{name} = {value(given)}" for name, given in params.items()) or "the defaults"


def winner(row: Row) -> str:
    """Its parameters, or an ensemble's members."""
    if row["best_trial"] is not None:
        return parameters(row["params"])
    members = row["params"]["members"] if row["params"] else []
    return " + ".join(f"{member['weight']:.2f} × {member['algorithm']} (trial {member['trial']})" for member in members)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def listing(names: Iterable[str], last: str = "and") -> str:
    *firsts, final = names
    return f"{', '.join(firsts)} {last} {final}" if firsts else final
