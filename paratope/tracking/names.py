"""The tags that the mirror knows its runs by, and users' names and values in forms that MLflow accepts."""

import functools
import json
import re
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

ROLE = "paratope.role"
SEARCH = "paratope.search"
TRIAL = "paratope.trial"
PARENT = "mlflow.parentRunId"
RUN_NAME = "mlflow.runName"
DESCRIPTION = "mlflow.note.content"

# A role is `trial` or `search`. A word before it, `retired` or `outside`, keeps the run off the leaderboards.
IS_TRIAL = f"tags.`{ROLE}` LIKE '%trial'"
IS_PARENT = f"tags.`{ROLE}` LIKE '%search'"

_LONGEST_KEY = 200
_LONGEST_TEXT = 5000
_WORDS = {
    "<=": "at most",
    "≤": "at most",
    ">=": "at least",
    "≥": "at least",
    "<": "under",
    ">": "over",
    "=": "equals",
    "+": "plus",
    "%": "percent",
    "&": "and",
}
_SIGN = re.compile("|".join(map(re.escape, _WORDS)))


def as_keys(names: Iterable[str]) -> dict[str, str]:
    """A key for each name. Only where two would be spelt alike does one that had to change end with a hash."""
    spelt = {name: as_key(name) for name in names}
    uses = Counter(spelt.values())
    return {name: key if key == name or uses[key] == 1 else f"{key}-{digest(name)}" for name, key in spelt.items()}


@functools.lru_cache(maxsize=10_000)
def as_key(name: str) -> str:
    """MLflow refuses most punctuation, so `recall.<50` becomes `recall.under 50`."""
    key, signs = _SIGN.subn(lambda sign: f" {_WORDS[sign[0]]} ", name)
    if signs:
        key = " ".join(key.split()).replace(". ", ".")
    return re.sub(r"[^\w. -]|^\.", "_", key)[:_LONGEST_KEY] or "_"


def as_text(value: Any) -> str:
    """Nested values become JSON. What is too long is cut visibly."""
    whole = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    text = re.sub("[\0\ud800-\udfff]", "\ufffd", whole)
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}… (cut, {digest(whole)})"


def as_code(value: Any) -> str:
    """Markdown in which nothing of the value can become a link, an image or markup."""
    one_line = " ".join(as_text(value).replace("`", "'").split())
    return f"`{one_line[:500] or ' '}`"


def digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:8]
