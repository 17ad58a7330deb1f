"""Keeps text in a CSV file from running as a formula when a spreadsheet opens it."""

import re

# Text that already starts with apostrophes gets one more, so that unescaping is exact.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_HARMLESS = re.compile(r"[+-]+|[+-](\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?|'.+'", re.DOTALL)


def escape_cell(text: str) -> str:
    """Put an apostrophe before what could be a formula. Signed numbers, bare signs and quoted text stay as they are."""
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def unescape_cell(text: str) -> str:
    """The inverse of `escape_cell`, but for a formula that ends in an apostrophe, which then looks quoted."""
    return text[1:] if text.startswith("'") and escape_cell(text[1:]) == text else text
