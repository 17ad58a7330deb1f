"""A confusion matrix as SVG, from a template: a plotting library would take longer than most trials."""

import heapq
import re
from html import escape

from paratope.records import Confusion

_MOST_CLASSES = 50
_LONGEST_LABEL = 28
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
