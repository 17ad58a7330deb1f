"""Tells which of the known categories a value is, however it is spelled."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime
from unicodedata import normalize

MOST_CATEGORIES = 64
TRUTHS = {"true": 1, "yes": 1, "t": 1, "y": 1, "false": 0, "no": 0, "f": 0, "n": 0}


def meaning(cell: object) -> object:
    """What is left of a value when its spelling is ignored: the same for 1, "01" and "1.0", or for True and "TRUE"."""
    text = normalize("NFKC", str(cell)).strip()
    if re.fullmatch(r"[-+]?[0-9]{1,30}", text):
        return int(text)
    return float(text) if re.fullmatch(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+)", text) else text.casefold().removesuffix(".")


def commonest(values: Sequence[str], counts: Sequence[int], limit: int | None) -> list[str]:
    """The values that occur, most frequent first. If there are too many, one that occurs once is likely a name."""
    too_many = limit is not None and sum(map(bool, counts)) > limit
    least = 2 if too_many else 1
    ranked = sorted((-count, value) for count, value in zip(counts, values, strict=True) if count >= least)
    return list(dict.fromkeys(value for _, value in ranked))[:limit]


def respell(values: Sequence[str], categories: Collection[str]) -> list[str]:
    """Each value as the category that it stands for. One that fits none, or several equally well, stays as it is."""
    strangers = set(values).difference(categories)
    likenesses: list[Callable[[str], object]] = [str.casefold, meaning, _gist]
    if all(_truth(category) is not None for category in categories):
        likenesses.append(_truth)
    spellings: dict[str, str] = {}
    for likeness in likenesses:
        if not strangers:
            break
        alike = defaultdict(list)
        for category in categories:
            alike[likeness(category)].append(category)
        matches = {value: alike[likeness(value)] for value in strangers}
        spellings |= {value: found[0] for value, found in matches.items() if len(found) == 1}
        strangers = {value for value, found in matches.items() if not found}
    return [spellings.get(value, value) for value in values]


def _gist(text: str) -> object:
    """Looser than `meaning`: quotes, spaces, a decimal comma and the way a moment is written do not count either."""
    if re.match(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if re.fullmatch(r"[-+]?\d+,(\d\d?|\d{4,})", text):
        return meaning(text.replace(",", "."))
    return meaning("".join(text.strip("'\"").split()))


def _truth(text: str) -> object:
    """1 or 0 for a way to say yes or no, else None."""
    value = meaning(text)
    return value if value in (0, 1) else TRUTHS.get(str(value))
