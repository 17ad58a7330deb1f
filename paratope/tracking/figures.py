"""Confusion matrices and curves as SVG, from templates: a plotting library would take longer than most trials."""

import heapq
import re
from html import escape

from paratope.records import Confusion

_MOST_CLASSES = 50
_LONGEST_LABEL = 60
_LETTER = 7  # pixels, about

_PAGE = """\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" \
font-family="sans-serif" font-size="12" text-anchor="middle" fill="#1f272d">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="22" text-anchor="start" font-size="14" font-weight="bold">{title}</text>
<text x="12" y="40" text-anchor="start" fill="#5f7281">{note}</text>
<g transform="translate({left} {top})">
<text x="{across}" y="{above}" font-weight="bold">Predicted</text>
<text transform="translate({beside} {down}) rotate(-90)" font-weight="bold">Actual</text>
{marks}
<rect width="{grid_width}" height="{grid_height}" fill="none" stroke="#c0cdd8"/>
</g>
</svg>
"""


_CURVES = {
    "roc": ("ROC curve", "False positive rate", "True positive rate"),
    "precision_recall": ("Precision and recall", "Recall", "Precision"),
    "calibration": ("Calibration", "Predicted probability", "Observed share"),
}
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1f272d", "#999933")
_DASHES = ("none", "8 3", "2 3", "8 3 2 3")
_SIDE = 320

_CHART = """\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" \
font-family="sans-serif" font-size="12" fill="#1f272d">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="22" font-size="14" font-weight="bold">{title}</text>
<text x="12" y="40" fill="#5f7281">{note}</text>
<g transform="translate(64 56)">
<text x="160" y="360" text-anchor="middle" font-weight="bold">{across}</text>
<text transform="translate(-42 160) rotate(-90)" text-anchor="middle" font-weight="bold">{up}</text>
{marks}
</g>
</svg>
"""


def curve_svg(kind: str, lines: dict[str, list[list[float]]], rows: str) -> str:
    """`lines` has each class's x values and y values, all from 0 to 1."""
    title, across, up = _CURVES[kind]
    shown = list(lines)[: len(_COLORS) * len(_DASHES)]
    marks = [_tick(step / 5) for step in range(6)]
    if kind != "precision_recall":
        marks.append(f'<path d="M0 {_SIDE} L{_SIDE} 0" stroke="#8a9ba8" stroke-dasharray="4 4"/>')
    for position, name in enumerate(shown):
        dashes, color = divmod(position, len(_COLORS))
        pen = f'fill="none" stroke="{_COLORS[color]}" stroke-width="2" stroke-dasharray="{_DASHES[dashes]}"'
        points = [(round(x * _SIDE, 1), round((1 - y) * _SIDE, 1)) for x, y in zip(*lines[name], strict=True)]
        marks.append(f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}" {pen}/>')
        if kind == "calibration":  # each point is a bin of rows
            marks += [f'<circle cx="{x}" cy="{y}" r="3" fill="{_COLORS[color]}"/>' for x, y in points]
        legend = 8 + 18 * position
        marks.append(f'<path d="M{_SIDE + 16} {legend} h24" {pen}/>')
        marks.append(f'<text x="{_SIDE + 46}" y="{legend + 4}">{escape(_label(name))}</text>')
    return _CHART.format(
        width=_SIDE + 130 + _LETTER * max((len(_label(name)) for name in shown), default=0),
        height=max(_SIDE + 110, 72 + 18 * len(shown)),
        title=title,
        note=escape(rows if len(shown) == len(lines) else f"{rows}; the first {len(shown)} classes"),
        across=across,
        up=up,
        marks="\n".join(marks),
    )


def _tick(share: float) -> str:
    x, y = round(share * _SIDE), round((1 - share) * _SIDE)
    return (
        f'<path d="M{x} 0 v{_SIDE} M0 {y} h{_SIDE}" stroke="#e3e9ee"/>'
        f'<text x="{x}" y="{_SIDE + 18}" text-anchor="middle">{share:g}</text>'
        f'<text x="-8" y="{y + 4}" text-anchor="end">{share:g}</text>'
    )


def confusion_svg(matrix: Confusion, title: str) -> str:
    rows = _largest([sum(counts) for counts in matrix.counts])
    columns = rows if matrix.actual == matrix.predicted else _largest([*map(sum, zip(*matrix.counts, strict=True))])
    is_cut = len(rows) < len(matrix.actual) or len(columns) < len(matrix.predicted)
    actual, predicted = [_label(matrix.actual[i]) for i in rows], [_label(matrix.predicted[j]) for j in columns]
    side = max(64 if len(columns) <= 6 else 32, _LETTER * len(str(max(map(max, matrix.counts)))) + 8)
    widest = _LETTER * max(map(len, predicted))
    is_slanted = widest > side - 4
    left, top = 48 + _LETTER * max(map(len, actual)), 96 + (int(0.71 * widest) if is_slanted else 0)

    marks = []
    for x, label in enumerate(predicted):
        slant = ' rotate(-45)" text-anchor="start' if is_slanted else ""
        marks.append(f'<text transform="translate({x * side + side // 2} -8){slant}">{escape(label)}</text>')
    for y, (row, label) in enumerate(zip(rows, actual, strict=True)):
        counts, baseline = matrix.counts[row], y * side + side // 2 + 4
        total = sum(counts)
        marks.append(f'<text x="-8" y="{baseline}" text-anchor="end">{escape(label)}</text>')
        for x, column in enumerate(columns):
            if count := counts[column]:
                ink = ' fill="#fff"' if count > 0.6 * total else ""
                marks.append(
                    f'<rect x="{x * side}" y="{y * side}" width="{side}" height="{side}" fill="#0e538b" '
                    f'opacity="{0.06 + 0.94 * count / total:.2f}"/>'
                    f'<text x="{x * side + side // 2}" y="{baseline}"{ink}>{count}</text>'
                )
    grid_width, grid_height = side * len(columns), side * len(rows)
    return _PAGE.format(
        width=max(360, left + grid_width + 16 + (int(0.71 * widest) if is_slanted else 0)),
        height=top + grid_height + 16,
        title=escape(title),
        note=f"The {_MOST_CLASSES} largest classes; the CSV file has all."
        if is_cut
        else "Shaded by share of the actual class.",
        left=left,
        top=top,
        across=grid_width // 2,
        above=66 - top,
        beside=22 - left,
        down=grid_height // 2,
        marks="\n".join(marks),
        grid_width=grid_width,
        grid_height=grid_height,
    )


def _largest(totals: list[int]) -> list[int]:
    return sorted(heapq.nlargest(_MOST_CLASSES, range(len(totals)), key=totals.__getitem__))


def _label(name: str) -> str:
    """Short, and without the characters that XML cannot hold."""
    text = re.sub("[\0-\x1f\ud800-\udfff\ufffe\uffff]", " ", name)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"
