"""Linked memories as an SVG picture, one column for each hop.

The colours are attributes that read on light and dark pages alike, and a style sheet can override them.
"""

import re
import textwrap
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

_WIDTH, _HEIGHT = 236, 82
_COLUMN_GAP, _ROW_GAP, _MARGIN, _HEADING = 116, 16, 8, 26
_LINES, _LINE_CELLS, _LABEL_CELLS = 3, 32, 16
_GREY = "#7b8494"
_COLOURS = {"failure": "#c2410c", "outcome": "#64748b", "episodic": "#7c3aed", "procedural": "#0f766e"}
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

Point = tuple[float, float]


class Box(NamedTuple):
    id: str
    column: int
    kind: str
    text: str
    score: float


class Arrow(NamedTuple):
    source: str
    target: str
    label: str


def picture(boxes: Sequence[Box], arrows: Sequence[Arrow], note: str = "") -> str:
    corners = _arranged(boxes, arrows)
    columns = sorted({box.column for box in boxes})
    right = max((x for x, _ in corners.values()), default=0)
    loops = any(corners[arrow.source][0] == corners[arrow.target][0] == right for arrow in arrows)
    width = right + _WIDTH + _MARGIN + _COLUMN_GAP * loops
    bottom = max((y + _HEIGHT for _, y in corners.values()), default=0)
    height = bottom + _MARGIN + _HEADING * bool(note)
    labels: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for arrow in arrows:
        labels[arrow.source, arrow.target].append(arrow.label)
    parts = [
        *(_text((_left(column), 14), _heading(column), "note", _GREY) for column in columns),
        *(
            _arrow(corners[source], corners[target], ", ".join(names), below=(target, source) in labels)
            for (source, target), names in labels.items()
        ),
        *(_box(box, corners[box.id]) for box in boxes),
        _text((_MARGIN, bottom + 22), note, "note", _GREY) if note else "",
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'viewBox="0 0 {width:g} {height:g}" font-family="system-ui, sans-serif" font-size="12">'
        '<marker id="memoryforge-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" '
        f'orient="auto"><path d="M0 0L8 4L0 8z" fill="{_GREY}"/></marker>{"".join(parts)}</svg>'
    )


def _arranged(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> dict[str, Point]:
    """Each box's top left corner. A column follows the order of its neighbours, so few arrows cross."""
    corners: dict[str, Point] = {}
    sizes = Counter(box.column for box in boxes)

    def height_of_neighbours(box: Box) -> float:
        linked = [arrow[:2] for arrow in arrows if box.id in arrow[:2]]
        heights = [corners[id][1] for ends in linked for id in ends if id in corners]
        return sum(heights) / max(len(heights), 1)

    for column in sorted(sizes):
        # A short column is centred, but never so far down that a tall picture begins empty.
        first = min(max(sizes.values()) - sizes[column], 4) / 2
        for row, box in enumerate(sorted((b for b in boxes if b.column == column), key=height_of_neighbours)):
            corners[box.id] = _left(column), _HEADING + (first + row) * (_HEIGHT + _ROW_GAP)
    return corners


def _left(column: int) -> float:
    return _MARGIN + column * (_WIDTH + _COLUMN_GAP)


def _heading(column: int) -> str:
    return {0: "Best matches", 1: "1 link away"}.get(column, f"{column} links away")


def _box(box: Box, corner: Point) -> str:
    (x, y), colour = corner, _COLOURS.get(box.kind, "#2563eb")
    lines = _wrapped(box.text, _LINE_CELLS, _LINES)
    kind = "lesson" if box.kind == "failure" else box.kind
    return (
        f'<g class="node {_safe(box.kind)}"><title>{_safe(box.text[:1000])}\n{_safe(box.id)}</title>'
        f'<rect x="{x:g}" y="{y:g}" width="{_WIDTH}" height="{_HEIGHT}" rx="8" '
        f'fill="#fff" stroke="{colour}"/>'
        + _text((x + 10, y + 19), kind, "kind", colour, 'font-weight="600"')
        + _text((x + _WIDTH - 10, y + 19), f"{box.score:.2f}", "note", _GREY, 'text-anchor="end"')
        + "".join(_text((x + 10, y + 38 + 16 * n), line, "body", "#1c2230") for n, line in enumerate(lines))
        + "</g>"
    )


def _arrow(source: Point, target: Point, label: str, *, below: bool) -> str:
    # Of two arrows between the same boxes, one runs lower.
    drop = _HEIGHT / 2 + (22 if below and source > target else 0)
    y1, y2 = source[1] + drop, target[1] + drop
    x1 = source[0] + _WIDTH * (source[0] <= target[0])
    x2 = target[0] + _WIDTH * (target[0] <= source[0])
    if x1 == x2:  # Within a column it bulges to the right.
        bend, position, anchor = x1 + 30, (x1 + 27, (y1 + y2) / 2 + 4), "start"
    else:  # The label is at the far end, where the arrows of a fan have parted.
        far_x, far_y, near_y = (x2, y2, y1) if x2 > x1 else (x1, y1, y2)
        bend, anchor = min(x1, x2) + 24, "end"
        position = far_x - 9, far_y + (17 if far_y > near_y else -8)
    return (
        f'<path class="edge" d="M{x1:g} {y1:g}C{bend:g} {y1:g} {bend:g} {y2:g} {x2:g} {y2:g}" fill="none" '
        f'stroke="{_GREY}" stroke-width="1.3" marker-end="url(#memoryforge-arrow)"/>'
    ) + _text(position, "".join(_wrapped(label, _LABEL_CELLS, 1)), "note", _GREY, f'text-anchor="{anchor}"')


def _text(at: Point, text: str, role: str, colour: str, more: str = "") -> str:
    return f'<text class="{role}" x="{at[0]:g}" y="{at[1]:g}" fill="{colour}" {more}>{_safe(text)}</text>'


def _wrapped(text: str, cells: int, count: int) -> list[str]:
    text = " ".join(text[: 4 * cells * count].split())
    wide = sum(unicodedata.east_asian_width(char) in "WF" or char.isupper() for char in text)
    lines = textwrap.wrap(text, round(cells / (1 + wide / max(len(text), 1))))
    return lines if len(lines) <= count else [*lines[: count - 1], lines[count - 1] + "…"]


def _safe(text: str) -> str:
    return escape(_NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text))
