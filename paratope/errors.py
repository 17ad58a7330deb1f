"""The failures that are explained to the user in a sentence instead of a traceback."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something the user gave cannot be used. The command line exits with status 2."""


class StudyError(RuntimeError):
    """Valid work could not be finished. The command line exits with status 1."""


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest known name, or the first few when none is near."""
    names = list(known)
    by_folded = {name.casefold(): name for name in names}
    if near := difflib.get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]!r}?"
    if not names:
        return "There are none yet."
    return f"Choose from: {', '.join(names[:20])}{', …' if len(names) > 20 else ''}."
