"""The form in which rows travel between databases: a namespace's outline, and then its rows."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from ...embeddings import Vectors
from ...records import Edge
from ..db import tables
from ..rows import links
from ..rows.embedders import Signature
from ..rows.events import Event
from ..rows.lineage import Origin
from ..rows.memories import Entry
from ..rows.visibility import ALIVE, Layers

Sort = Literal["memory", "link", "event"]
TABLES = {"memory": tables.memories, "link": tables.links, "event": tables.events}


class Span(NamedTuple):
    """Where in its namespace's history a version lives. The default is that of no history at all."""

    line: int = 0
    born: int = 0
    died: int = ALIVE
    shadowed: bool = False


@dataclass(frozen=True)
class Row:
    sort: Sort
    id: str
    value: Entry | Edge | Event | None  # None marks a deletion.
    span: Span = field(default_factory=Span)
    on_main: bool = True
    vector: Vectors | None = None

    @classmethod
    def of(cls, value: Entry | Edge) -> "Row":
        if isinstance(value, Entry):
            return cls("memory", value.memory.id, value)
        return cls("link", links.id_of(value), value)

    @property
    def key(self) -> tuple[str, int, int]:
        return self.id, self.span.line, self.span.died


class Tip(NamedTuple):
    """A branch or a snapshot. `main` has none of the fields after `frozen`."""

    name: str
    line: int
    epoch: int
    ancestors: Layers
    frozen: bool
    number: int | None = None
    parent: str | None = None
    token: str | None = None
    created_at: datetime | None = None


@dataclass(frozen=True)
class Outline:
    namespace: str
    clock: int = 0  # It grows with the source's writes, and so tells an older export from a newer.
    tips: tuple[Tip, ...] = ()  # Empty if there is only `main`.
    origins: tuple[Origin, ...] = ()


@dataclass(frozen=True)
class Source:
    identity: str
    embedder: Signature | None


Parcel: TypeAlias = Outline | Row
