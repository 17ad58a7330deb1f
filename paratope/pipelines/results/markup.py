"""A table of texts, written as Markdown, LaTeX or HTML. In each, the texts stay text."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

_LONGEST_UNBROKEN = 30
_NUMBERS = re.compile(r"(?:[-+–<\d.,%()/ ]|e[-+]|to)*")
_BREAKABLE = re.compile(r"(?<![\w.])[\d.]+(?:–|e-)[\d.]+")
_MARKDOWN_SPECIALS = re.compile(r"[\\*|<`\[\]$~&]|(?<![^\W_])_|_(?![^\W_])")  # snake_case needs no escape
_LATEX = str.maketrans(
    {special: f"\\{special}" for special in "&%$#_{}"}
    | {special: f"{{{special}}}" for special in "[]*"}  # after a line's end they would be its arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "†": r"$^\dagger$",
        "‡": r"$^\ddagger$",
        "×": r"$\times$",
        "–": "--",
    }
)


@dataclass(frozen=True)
class Cell:
    text: str
    is_bold: bool = False
    mark: str = ""
    """Refers to a note."""


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[Cell | str]], notes: Sequence[str] = ()) -> Self:
        """Without the columns that are empty."""
        cells = {name: [Cell(c) if isinstance(c, str) else c for c in column] for name, column in columns.items()}
        shown = {name: column for name, column in cells.items() if any(cell.text for cell in column)}
        return cls(list(shown), [list(row) for row in zip(*shown.values(), strict=True)], list(notes))

    @property
    def kinds(self) -> list[str]:
        """What each column holds: `number`, `name` or `prose`."""
        return [_kind([row[column].text for row in self.rows]) for column in range(len(self.header))]

    def markdown(self) -> str:
        def line(cells: Sequence[Cell]) -> str:
            texts = [("**{}**" if cell.is_bold else "{}").format(_markdown(cell.text)) + cell.mark for cell in cells]
            return f"| {' | '.join(texts)} |"

        rule = "".join("|---:" if kind == "number" else "|---" for kind in self.kinds) + "|"
        table = "\n".join([line(list(map(Cell, self.header))), rule, *map(line, self.rows)])
        return "\n\n".join([table, *map(_markdown, self.notes)]) + "\n"

    def latex(self) -> str:
        """Needs the booktabs package."""

        def line(cells: Sequence[Cell]) -> str:
            texts = [
                (r"\textbf{%s}" if cell.is_bold else "%s") % _latex(cell.text) + _latex(cell.mark) for cell in cells
            ]
            return " & ".join(texts) + r" \\"

        paragraph = rf"p{{{0.55 / max(1, self.kinds.count('prose')):.2f}\linewidth}}"
        columns = "".join({"number": "r", "name": "l", "prose": paragraph}[kind] for kind in self.kinds)
        opening = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(list(map(Cell, self.header))), r"\midrule"]
        notes = [rf"\par\noindent{{\footnotesize {_latex(note)}\par}}" for note in self.notes]
        return "\n".join([*opening, *map(line, self.rows), r"\bottomrule", r"\end{tabular}", *notes, ""])

    def html(self) -> str:
        def line(tag: str, cells: Sequence[Cell], kinds: Sequence[str]) -> str:
            texts = [("<b>{}</b>" if cell.is_bold else "{}").format(html_text(cell.text)) + cell.mark for cell in cells]
            tags = [f'<{tag} class="{kind}">{text}</{tag}>' for kind, text in zip(kinds, texts, strict=True)]
            return f"<tr>{''.join(tags)}</tr>"

        kinds = self.kinds
        header_kinds = [f"{kind} {_kind([name])}" for kind, name in zip(kinds, self.header, strict=True)]
        header = line("th", list(map(Cell, self.header)), header_kinds)
        body = "\n".join(line("td", row, kinds) for row in self.rows)
        notes = "".join(f'<p class="note">{html_text(note)}</p>' for note in self.notes)
        return f'<div class="scroll"><table><thead>{header}</thead><tbody>{body}</tbody></table></div>{notes}'


def html_text(text: str) -> str:
    """A browser would break the line within an interval or an exponent."""
    return _BREAKABLE.sub(r'<span style="white-space: nowrap">\g<0></span>', html.escape(text, quote=False))


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _kind(texts: list[str]) -> str:
    if all(map(_NUMBERS.fullmatch, texts)):
        return "number"
    return "prose" if max(map(len, texts)) > _LONGEST_UNBROKEN else "name"


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", printable(text))


def _latex(text: str) -> str:
    hyphens = re.split("(?<=-)(?=-)", printable(text))  # which would join into a dash
    return "{}".join(part.translate(_LATEX) for part in hyphens)
