"""A memory as the text of one record, or of several if it is long. AWS may drop anything else."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.errors import InvalidInputError, SchemaError
from ...core.memories.drafts import checked_edge
from ...core.records import Edge
from ...core.storage.admin.sync_ledger import PartKey
from ...core.storage.rows.memories import Entry
from ...transfer.json_fields import optional, required, to_entry, to_fields
from . import ratings
from .ratings import Totals

FORMAT = "memoryforge"
VERSION = 1

# AWS allows 16,000, and does not say of what. The rest is room for ratings, so that one always fits.
_MAX_BYTES = 15_400
_SMALLEST_PIECE = 1000
_HEAD = {"namespace": str, "id": str, "kind": str, "hash": str, "text_hash": str, "part": int, "parts": int}
_CONTENT = ("format", "version", *_HEAD, "memory", "piece")


@dataclass(frozen=True)
class Part:
    content: dict[str, Any]  # All that the source decides.
    ratings: Totals

    @property
    def key(self) -> PartKey:
        return self.content["id"], self.content["part"]

    @property
    def hash(self) -> str:
        return _hash(_json(self.content))

    def text(self, entry: Entry, totals: Totals) -> str:
        if self.content["part"]:
            return _json(self.content)
        return _json(self.content | ratings.summary(ratings.applied(entry, totals)) | {"ratings": totals})


def split(namespace: str, entry: Entry, edges: Sequence[Edge]) -> list[Part]:
    fields = to_fields(entry)
    if edges:
        fields["links"] = [[edge.target, edge.relation] for edge in edges]
    whole = _json(fields)
    head = {"format": FORMAT, "version": VERSION, "namespace": namespace, "id": entry.memory.id}
    head |= {"kind": entry.memory.kind, "hash": _hash(whole), "text_hash": _hash(entry.searched_text)}
    head |= {"part": 0, "parts": 1}
    if _size(content := head | {"memory": fields}) <= _MAX_BYTES:
        return [Part(content, {})]
    if (room := _MAX_BYTES - _size(head | {"piece": " " * 20})) < _SMALLEST_PIECE:
        raise InvalidInputError("Its id and namespace leave no room in a record of 16,000 bytes.")
    pieces = list(_pieces(whole, room))
    return [
        Part(head | {"part": n, "parts": len(pieces), "piece": piece}, {}) for n, piece in enumerate(pieces)
    ]


def parse(text: str) -> Part | None:
    """None if the text is not one of ours."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if not isinstance(body, dict) or body.get("format") != FORMAT:
        return None
    if body.get("version") != VERSION:
        raise SchemaError(
            f"A record in AgentCore has format {body.get('version')}, and this release reads {VERSION}. "
            "Upgrade memoryforge-integrations."
        )
    try:
        for name, kind in _HEAD.items():
            required(body, name, kind)
        given = optional(body, "ratings", dict) or {}
        totals = {name: count for name in ratings.NAMES if (count := optional(given, name, int))}
    except InvalidInputError:
        return None
    return Part({name: body[name] for name in _CONTENT if name in body}, totals)


def join(parts: Sequence[Part]) -> tuple[Entry, list[Edge]]:
    """The memory in all of its parts, given in order."""
    try:
        fields = parts[0].content.get("memory") or json.loads(
            "".join(part.content["piece"] for part in parts)
        )
        entry = to_entry(fields)
        return entry, [checked_edge(entry.memory.id, *link) for link in fields.get("links", ())]
    except (LookupError, TypeError, ValueError) as error:
        raise InvalidInputError(f"Its record is damaged: {error}") from None


def _pieces(text: str, room: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        length = room
        while (size := _size(piece := text[start : start + length])) > room:
            length = len(piece) * room // size
        yield piece
        start += length


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _size(value: Any) -> int:
    return len(_json(value).encode())


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
