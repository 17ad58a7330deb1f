"""The study's results as a paper's table."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from paratope.datasets import write_table
from paratope.pipelines.results.comparison import Comparison
from paratope.pipelines.results.summary import Row, best_first

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def results_table(summary: list[dict[str, Any]]) -> pd.DataFrame:
    """Without the columns that this study has nothing for."""
    rows = [
        {
            "data set": row["dataset"],
            "algorithm": row["algorithm"],
            f"test {row['metric']}": row["test_score"],
            **dict(zip(("95% low", "95% high"), row["test_interval"] or (None, None), strict=True)),
            f"search {row['metric']}": row["search_score"],
            "detectors": row["detectors"],
            "trials": row["trials"],
            "caveat": row["caveat"],
        }
        for row in summary
    ]
    return pd.DataFrame(rows).dropna(axis="columns", how="all")


def write_tables(summary: list[Row], comparison: Comparison, folder: Path) -> None:
    table = results_table(summary)
    write_table(table, folder / "results.csv")
    (folder / "results.md").write_text(to_markdown(table), encoding="utf-8")
    (folder / "results.tex").write_text(to_latex(table), encoding="utf-8")


def to_html(summary: list[Row]) -> str:
    return str(results_table(best_first(summary)).to_html(index=False, na_rep="", float_format="{:.3f}".format))


def to_markdown(table: pd.DataFrame) -> str:
    lines = [f"| {' | '.join(re.sub(r'([_*|<`])', _backslashed, cell) for cell in row)} |" for row in text_rows(table)]
    rule = "".join("|---:" if is_number else "|---" for is_number in _are_numbers(table)) + "|"
    return "\n".join([lines[0], rule, *lines[1:], ""])


def to_latex(table: pd.DataFrame) -> str:
    """Needs the booktabs package."""
    lines = [
        " & ".join(re.sub(r"[\\~^&%$#_{}]", _for_latex, cell) for cell in row) + r" \\" for row in text_rows(table)
    ]
    columns = "".join("r" if is_number else "l" for is_number in _are_numbers(table))
    opening = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", lines[0], r"\midrule"]
    return "\n".join([*opening, *lines[1:], r"\bottomrule", r"\end{tabular}", ""])


def text_rows(table: pd.DataFrame) -> list[list[str]]:
    """The header, then each row."""
    return [
        list(table.columns),
        *([_text(name, value) for name, value in row.items()] for row in table.to_dict("records")),
    ]


def _text(column: str, value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.{1 if column == 'detectors' else 3}f}" if isinstance(value, float) else str(value)


def _are_numbers(table: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]


def _backslashed(match: re.Match[str]) -> str:
    return "\\" + match[0]


def _for_latex(match: re.Match[str]) -> str:
    return _LATEX.get(match[0]) or _backslashed(match)
