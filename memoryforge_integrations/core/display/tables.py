"""Records as HTML tables, in the notebook's own table style and theme."""

import json
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, TypeVar

_MAX_ROWS = 30
_MAX_TEXT = 400
_KEPT_ENDING = 150  # The end is where a traceback or a log says what went wrong.
_LEFT = 'style="text-align:left;vertical-align:top"'


class Code(str):
    """A cell that is set in a fixed-width font."""


class Share(float):
    """A cell from 0 to 1 that is drawn as a bar."""


Cells = Mapping[str, Any]


class Row:
    """A record that a notebook shows as a table of its `_cells`."""

    __slots__ = ()

    def _cells(self) -> Cells:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        rows = (
            f"<tr><th {_LEFT}>{name}</th>{_cell(value)}</tr>"
            for name, value in self._cells().items()
            if _is_filled(value)
        )
        return f"<table>{''.join(rows)}</table>"


def cells_of(row: Row) -> Cells:
    return row._cells()  # noqa: SLF001  Like `_asdict`, it is underscored only to stay off public records.


R = TypeVar("R", bound=Row)


class Rows(list[R]):
    """A list that a notebook shows as one table."""

    def _repr_html_(self) -> str | None:
        shown = self[:_MAX_ROWS]
        if not shown or len({type(row) for row in shown}) > 1 or not isinstance(shown[0], Row):
            return None  # The notebook then shows the plain list.
        return table(list(map(cells_of, shown)), len(self))


def table(rows: Sequence[Cells], total: int) -> str:
    names = [name for name in rows[0] if any(_is_filled(row[name]) for row in rows)]
    head = "".join(f"<th {_LEFT}>{name}</th>" for name in names)
    body = "".join(f"<tr>{''.join(_cell(row[name]) for name in names)}</tr>" for row in rows[:_MAX_ROWS])
    rest = f"<p>and {total - _MAX_ROWS:,} more</p>" if total > _MAX_ROWS else ""
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{rest}"


def arguments(values: Mapping[str, Any] | None) -> Code:
    pairs = (values or {}).items()
    return Code("\n".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in pairs))


def _is_filled(value: Any) -> bool:
    return value not in (None, "")


def _cell(value: Any) -> str:
    if isinstance(value, Share):
        bar = f'<span style="display:inline-block;height:8px;width:{48 * value:.0f}px;background:#4c7fe0">'
        return (
            f'<td style="text-align:left;vertical-align:top;white-space:nowrap">{value:.2f} {bar}</span></td>'
        )
    text = "" if value is None else str(value)
    if len(text) > _MAX_TEXT:
        text = f"{text[: _MAX_TEXT - _KEPT_ENDING]} … {text[-_KEPT_ENDING:]}"
    text = escape(text).replace("\n", "<br>")
    if isinstance(value, Code):
        text = f'<span style="font-family:monospace">{text}</span>'
    # The classes keep MathJax from reading what lies between two dollar signs as a formula.
    return f'<td {_LEFT} class="tex2jax_ignore mathjax_ignore">{text}</td>'
