"""Keeps text in a CSV file from running as a formula when a spreadsheet opens it."""

import re

# Text that already starts with apostrophes gets one more, so that unescaping is exact.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_HARMLESS = re.compile(r"[+-]+|[+-](\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
_QUOTED = re.compile(r"'.+'", re.DOTALL)


def escape_cell(text: str) -> str:
    """Put an apostrophe before what could be a formula. Signed numbers, bare signs and quoted text stay as they are."""
    is_safe = not _FORMULA.match(text) or _HARMLESS.fullmatch(text) or _QUOTED.fullmatch(text)
    return text if is_safe else f"'{text}"


def unescape_cell(text: str) -> str:
    """The inverse of `escape_cell`, but for a formula that ends in an apostrophe, which then looks quoted."""
    is_escaped = text.startswith("'") and not _QUOTED.fullmatch(text) and escape_cell(text[1:]) == text
    return text[1:] if is_escaped else text
