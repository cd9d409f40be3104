"""What a caller gets back from the store."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Final, Literal

from .display import graph
from .display.tables import Cells, Code, Row, Share, arguments, cells_of
from .util.digests import digest

USER_KINDS: Final = ("semantic", "episodic", "procedural")
LESSON_KIND: Final = "failure"
MESSAGE_KIND: Final = "message"
ITEM_KIND: Final = "item"  # A value in a key-value store. Its passages are what a search finds it by.
PASSAGE_KIND: Final = "passage"
PART_KIND: Final = "part"  # A piece of a long memory, which has a vector of its own.
PENDING_KIND: Final = "pending"  # Marks a turn from which facts are yet to be drawn.
DROPPED_KIND: Final = "dropped"  # Marks a turn that was forgotten, so that it is not stored again.
ASKED_KIND: Final = "asked"  # Marks whose request a chat message is.
MARK_KINDS: Final = (PENDING_KIND, DROPPED_KIND, ASKED_KIND)
UNEMBEDDED_KINDS: Final = (MESSAGE_KIND, ITEM_KIND, *MARK_KINDS)
UNCOUNTED_KINDS: Final = (PASSAGE_KIND, PART_KIND, *MARK_KINDS)  # They only serve another row.

# The relations of the links that MemoryForge makes itself.
REPLACES: Final = "replaces"
DRAWN_FROM: Final = "drawn_from"

SearchMode = Literal["hybrid", "vector", "text"]


@dataclass(frozen=True, slots=True)
class Memory(Row):
    """One stored memory. `metadata` is exactly what was given, and only a procedure has `steps`.

    Attributes:
        pinned: Long-term memory shows it in every turn.
        valid_until: When it was replaced or ended. From then on it is history.
        fact_id: What the versions of a fact have in common. None if it is the only one.
        first_created_at: Its earliest `created_at`, if it was stored again later.
    """

    id: str
    text: str
    kind: str
    metadata: dict[str, Any]
    confidence: float
    created_at: datetime
    expires_at: datetime | None
    steps: list[str] = field(default_factory=list)
    pinned: bool = False
    valid_until: datetime | None = None
    fact_id: str | None = None
    first_created_at: datetime | None = None

    @property
    def valid_from(self) -> datetime:
        return self.first_created_at or self.created_at

    def _cells(self) -> Cells:
        return {
            "Memory": with_steps(self),
            "Kind": self.kind,
            "Metadata": arguments(self.metadata),
            "Expires": self.expires_at and f"{self.expires_at:%Y-%m-%d %H:%M:%S %Z}",
            "Ended": self.valid_until and f"{self.valid_until:%Y-%m-%d %H:%M:%S %Z}",
            "Id": Code(self.id),
        }


@dataclass(frozen=True, slots=True)
class Match(Row):
    """A memory and how well it answers a query, from 0 to 1. Of a long one, `excerpt` is the best part."""

    memory: Memory
    score: float
    excerpt: str | None = None

    def _cells(self) -> Cells:
        return {"Score": Share(self.score), **cells_of(self.memory)}


@dataclass(frozen=True, slots=True)
class Node:
    """A memory in an explanation, `hop` links away from one that matches the query."""

    memory: Memory
    hop: int
    score: float


@dataclass(frozen=True, slots=True)
class Edge:
    """A link between two memories, given by their ids."""

    source: str
    target: str
    relation: str


@dataclass(frozen=True, slots=True)
class Explanation:
    """What `why` found, nearest first. `truncated` says that more is linked than is shown."""

    nodes: list[Node]
    edges: list[Edge]
    truncated: bool

    def to_svg(self) -> str | None:
        """The graph as a picture, which is also how a notebook shows it. None if nothing was found."""
        boxes = [graph.Box(n.memory.id, n.hop, n.memory.kind, n.memory.text, n.score) for n in self.nodes]
        arrows = [graph.Arrow(edge.source, edge.target, edge.relation) for edge in self.edges]
        note = "More is linked than is shown." if self.truncated else ""
        return graph.picture(boxes, arrows, note) if boxes else None

    _repr_svg_ = to_svg


def with_steps(memory: Memory) -> str:
    return "\n".join([memory.text, *(f"{number}. {step}" for number, step in enumerate(memory.steps, 1))])


def item_and_passage_ids(item_id: str, details: Mapping[str, Any] | None) -> list[str]:
    """The ids of an item and of its passages."""
    stem = PASSAGE_KIND + item_id.removeprefix(ITEM_KIND)
    return [item_id, *(f"{stem}{number}" for number in range((details or {}).get("passages", 0)))]


@dataclass(frozen=True, slots=True)
class Statement:
    """SQL that was sent, without its parameters' values, and how long the database took to answer."""

    sql: str
    seconds: float


def id_of_request(session_id: str, request: str) -> str:
    """Of the mark that says who asked it. A chat message names no speaker, and a session may have several."""
    return f"{ASKED_KIND}-{digest(session_id, request)}"


def namespace_of(user: str, namespace: str) -> str:
    """Where long-term memory keeps the turns of a user whom a server has authenticated."""
    return f"{namespace}/{user}"
