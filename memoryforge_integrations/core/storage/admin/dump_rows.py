"""The records in which a store is exported, imported and copied: a namespace's header, then its rows."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from ...embeddings import Vectors
from ...records import Edge
from ..db import tables
from ..rows import links
from ..rows.embedders import EmbedderId
from ..rows.events import Event
from ..rows.lineage import Origin
from ..rows.memories import Entry
from ..rows.visibility import ALIVE, Layers

RowType = Literal["memory", "link", "event"]
TABLES = {"memory": tables.memories, "link": tables.links, "event": tables.events}


class Lifespan(NamedTuple):
    """The line and epochs in which a version of a row lives. The default is for a row with no history."""

    line: int = 0
    born: int = 0
    died: int = ALIVE
    shadowed: bool = False


@dataclass(frozen=True)
class DumpRow:
    """One version of a memory, a link or an event."""

    row_type: RowType
    id: str
    value: Entry | Edge | Event | None  # None marks a deletion.
    lifespan: Lifespan = field(default_factory=Lifespan)
    on_main: bool = True
    vector: Vectors | None = None

    @classmethod
    def of(cls, value: Entry | Edge) -> "DumpRow":
        if isinstance(value, Entry):
            return cls("memory", value.memory.id, value)
        return cls("link", links.id_of(value), value)

    @property
    def key(self) -> tuple[str, int, int]:
        return self.id, self.lifespan.line, self.lifespan.died


class DumpedBranch(NamedTuple):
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
class NamespaceHeader:
    """Names the namespace of the rows that follow, and lists its branches and snapshots."""

    namespace: str
    clock: int = 0  # It grows with the source's writes, and so tells an older export from a newer.
    tips: tuple[DumpedBranch, ...] = ()  # Empty if there is only `main`.
    origins: tuple[Origin, ...] = ()


@dataclass(frozen=True)
class DumpSource:
    identity: str
    embedder: EmbedderId | None


DumpRecord: TypeAlias = NamespaceHeader | DumpRow
