"""Random marks by which a cache tells the history that it has read from another with the same ticks.

A restored backup takes the clock back, and later writes count through the same ticks again. So each tick
also puts a random *stamp* at the front of its shard's list. A cache goes on only if the stamp that it last
saw stands as far down that list as the tick has moved.
"""

import secrets
from typing import Any

from sqlalchemy import Integer, Text, func, literal, literal_column

from ..db.backend import Backend
from ..db.tables import clocks

_WIDTH = 4  # Characters, of 6 bits each.
_READ_WITH_THE_CLOCK = 12

LATEST = literal_column(f"substr(stamps, 1, {_READ_WITH_THE_CLOCK * _WIDTH})", Text)


def new() -> str:
    return secrets.token_urlsafe(3)


def kept_characters(backend: Backend) -> int:
    """A cache that has missed more of one shard's writes starts again, which costs most on SQLite."""
    return _WIDTH * (768 if backend.is_in_process else 128)


def next_tick(backend: Backend, stamp: Any = None) -> dict[str, Any]:
    """The values of an UPDATE that advances clocks."""
    longer = (literal(new(), Text) if stamp is None else stamp).concat(clocks.c.stamps)
    ends = (literal_column(str(number), Integer) for number in (1, kept_characters(backend)))
    return {"tick": clocks.c.tick + 1, "stamps": func.substr(longer, *ends)}


def restart() -> dict[str, Any]:
    """The values of an UPDATE after which every cache of those branches starts again."""
    return {"tick": clocks.c.tick + 1, "horizon": clocks.c.tick + 1, "stamps": new()}


def lead_to(earlier: str, later: str, ticks: int) -> bool:
    """Whether the later list shows that so many ticks led to it from the earlier."""
    return later[ticks * _WIDTH :][:_WIDTH] == earlier[:_WIDTH]
