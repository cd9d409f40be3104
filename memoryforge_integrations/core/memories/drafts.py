"""From a caller's arguments to memories and links that are checked, and ready to be written."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from ..embeddings import Vectors
from ..errors import InvalidInputError
from ..records import USER_KINDS, Edge, Memory
from ..storage.rows.memories import Entry, MemoryColumns, rows_of
from ..util import clock
from ..util.digests import digest
from ..validation import (
    MAX_TEXT_BYTES,
    checked_choice,
    checked_expiry,
    checked_id,
    checked_instant,
    checked_list,
    checked_metadata,
    checked_relation,
    checked_text,
)
from .confidence import UNRATED


@dataclass(frozen=True, slots=True)
class Draft:
    """A checked memory that is yet to be stored, with its links."""

    entry: Entry
    edges: Sequence[Edge]
    has_own_id: bool  # If not, the caller has asked to take nothing from a memory that says the same.
    replaces: str | None = None


@dataclass(frozen=True, slots=True)
class DraftBatch:
    """Drafts by column, which is how they are written."""

    rows: MemoryColumns
    searched_texts: Sequence[str]
    vectors: Sequence[Vectors | None]  # For None, the store's embedder makes one.
    has_own_id: Sequence[bool]
    edges: Sequence[Edge] = ()
    replaces: Mapping[int, str] = field(default_factory=dict)  # By position, the ids of the facts that end.
    in_parts: bool = True  # Whether long texts are stored in parts too.


def batch_of(drafts: Sequence[Draft]) -> DraftBatch:
    return DraftBatch(
        rows_of([each.entry for each in drafts]),
        [each.entry.searched_text for each in drafts],
        [None] * len(drafts),
        [each.has_own_id for each in drafts],
        [edge for each in drafts for edge in each.edges],
        {position: each.replaces for position, each in enumerate(drafts) if each.replaces},
    )


def draft(
    now: datetime,
    /,
    text: str,
    *,
    id: str | None = None,
    kind: str = "semantic",
    metadata: Mapping[str, Any] | None = None,
    ttl: float | timedelta | None = None,
    links: Iterable[tuple[str, str]] = (),
    steps: Iterable[str] = (),
    created_at: datetime | None = None,
    replaces: str | None = None,
    pinned: bool = False,
) -> Draft:
    checked_text(text, "text")
    checked_choice(kind, USER_KINDS, "kind")
    metadata = checked_metadata(metadata)
    steps = checked_list(steps, "steps")
    if sum(len(step) for step in steps if isinstance(step, str)) > MAX_TEXT_BYTES:
        raise InvalidInputError(f"The steps are too long: the limit is {MAX_TEXT_BYTES:,} characters in all.")
    steps = [checked_text(step, "step") for step in steps]
    if steps and kind != "procedural":
        raise InvalidInputError('Only a procedure has steps. Pass kind="procedural".')
    if pinned not in (True, False):
        raise InvalidInputError(f"pinned must be True or False, not {pinned!r}.")
    has_own_id = id is not None
    if id is None:
        # The same fact gets the same id, so writers that race still store it once.
        id = uuid.uuid4().hex if kind == "episodic" else digest(text, kind, metadata, *steps)
    created_at = now if created_at is None else checked_instant(created_at, "created_at")
    expires_at = None if ttl is None else checked_expiry(ttl, now)
    memory = Memory(
        checked_id(id), text, kind, metadata, UNRATED, created_at, expires_at, steps, bool(pinned)
    )
    edges = [checked_edge(id, *_pair(link)) for link in checked_list(links, "links")]
    return Draft(Entry(memory), edges, has_own_id, None if replaces is None else checked_id(replaces))


def drafts_of(items: Iterable[Mapping[str, Any]]) -> list[Draft]:
    drafts, items = [], checked_list(items, "items")
    for number, (item, now) in enumerate(zip(items, clock.instants(len(items)), strict=True)):
        try:
            if not isinstance(item, Mapping):
                raise InvalidInputError(
                    f'It must be a mapping, as in {{"text": ...}}, not {type(item).__name__}.'
                )
            drafts.append(draft(now, **item))
        except (InvalidInputError, TypeError) as error:
            reason = str(error).replace("draft()", "remember()")
            raise InvalidInputError(f"Item {number}: {reason} Nothing was stored.") from None
    return drafts


def checked_edge(source: str, target: str, relation: str) -> Edge:
    if checked_id(source) == checked_id(target):
        raise InvalidInputError(f"The memory {source!r} cannot link to itself.")
    return Edge(source, target, checked_relation(relation))


def _pair(link: Any) -> tuple[str, str]:
    if not isinstance(link, tuple | list) or len(link) != 2:
        raise InvalidInputError(f"A link must be a pair (target_id, relation), not {link!r}.")
    return link[0], link[1]
