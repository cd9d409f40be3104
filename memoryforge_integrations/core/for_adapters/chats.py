"""Chat messages, kept whole and in order, and the window of them that fits a token budget.

A message's id is made of its session, its state (active or archived) and a sort key. The sort key is the
time of its batch, a random number that keeps simultaneous batches apart, and its number in the batch.
"""

import base64
import itertools
import json
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Final, Literal, NamedTuple, TypeAlias

from pydantic_core import to_jsonable_python

from ..forge import MemoryForge, handle_of
from ..memories import write
from ..memories.confidence import UNRATED
from ..records import MESSAGE_KIND, Memory
from ..storage.rows import id_ranges, memories
from ..storage.rows.branch import Reader, Writer
from ..storage.rows.id_ranges import IdRange
from ..storage.rows.memories import Entry
from ..util import clock
from ..util.clock import microseconds
from ..util.digests import digits
from ..validation import checked_limit, checked_metadata, checked_text, storable

MessageState: TypeAlias = Literal["0", "1"]

ACTIVE: Final[MessageState] = "0"
ARCHIVED: Final[MessageState] = "1"

_BYTES = "memoryforge:bytes"
_TIME_DIGITS = 18
_SORT_KEY_DIGITS = _TIME_DIGITS + 9 + 7


class StoredMessage(NamedTuple):
    """A message as every framework can read it, and as the one named by `format` wrote it."""

    role: str  # "user", "assistant", "system" or "tool".
    text: str
    format: str
    body: dict[str, Any]


def sessions(forge: MemoryForge) -> list[str]:
    found = handle_of(forge).branch.read(lambda reader: id_ranges.distinct_metadata(reader, MESSAGE_KIND))
    return sorted({metadata["session_id"] for metadata in found})


class Chat:
    """One session's messages. Where a method takes a state, None means both states."""

    def __init__(self, forge: MemoryForge, session_id: str) -> None:
        self._store, self._branch = handle_of(forge)
        self._session_id = checked_text(session_id, "session_id")
        self._prefix = f"message-{digits(38, session_id)}"

    def read(self, state: MessageState | None = ACTIVE, *, last: int | None = None) -> list[StoredMessage]:
        """The messages, oldest first; only the `last` few if asked."""
        limit = None if last is None else checked_limit(last, "The number of messages")
        entries = self._branch.read(lambda reader: self._entries(reader, state, limit))
        return list(map(_message, entries))

    def count(self, state: MessageState | None = ACTIVE) -> int:
        return len(self._branch.read(lambda reader: id_ranges.ids_in(reader, self._id_range(state))))

    def append(self, messages: Sequence[StoredMessage], state: MessageState = ACTIVE) -> None:
        if entries := self._new_entries(messages, state):
            ids = [entry.memory.id for entry in entries]
            self._branch.write(ids, lambda writer: memories.put(writer, entries))

    def replace(self, messages: Sequence[StoredMessage], state: MessageState = ACTIVE) -> None:
        """Make these the whole session, in one transaction."""
        entries = self._new_entries(messages, state)

        def swap(writer: Writer) -> None:
            # An unchanged beginning keeps its rows, or a merge of two branches would hold it twice.
            pairs = zip(self._entries(writer, state, None), entries, strict=False)
            kept = {old.memory.id for old, _ in itertools.takewhile(lambda pair: _is_unchanged(*pair), pairs)}
            self._remove(
                writer, [id for id in id_ranges.ids_in(writer, self._id_range(None)) if id not in kept]
            )
            memories.put(writer, entries[len(kept) :])

        self._write(swap)

    def clear(self, state: MessageState | None = None) -> None:
        self._write(lambda writer: self._remove(writer, id_ranges.ids_in(writer, self._id_range(state))))

    def take(self, state: MessageState | None, part: slice, *, archive: bool = False) -> list[StoredMessage]:
        """Delete or archive a slice of the messages in this state, and return those messages."""
        # Chosen outside the transaction, which would take further messages if it were repeated.
        chosen = self._branch.read(lambda reader: self._entries(reader, state, None))[part]

        def move(writer: Writer) -> None:
            remaining = memories.fetch(writer, [entry.memory.id for entry in chosen])
            self._remove(writer, list(remaining))
            if archive:
                memories.put(writer, list(map(self._archived, remaining.values())))

        if chosen:
            self._write(move)
        return list(map(_message, chosen))

    def _id_range(self, state: MessageState | None) -> IdRange:
        low, high = self._prefix + (state or ACTIVE), self._prefix + (state or ARCHIVED)
        return IdRange(MESSAGE_KIND, low, high + "9" * _SORT_KEY_DIGITS)

    def _entries(self, reader: Reader, state: MessageState | None, limit: int | None) -> list[Entry]:
        found = id_ranges.entries_in(reader, self._id_range(state), limit, last=True)
        return sorted(found, key=lambda entry: _sort_key(entry.memory.id))

    def _new_entries(self, messages: Sequence[StoredMessage], state: MessageState) -> list[Entry]:
        def latest(reader: Reader) -> int:
            both = self._id_range(ACTIVE), self._id_range(ARCHIVED)
            ids = [id for id_range in both for id in id_ranges.ids_in(reader, id_range, 1, last=True)]
            return max((int(_sort_key(id)[:_TIME_DIGITS]) for id in ids), default=0)

        now = clock.now()
        # A writer whose clock is behind still comes after what it could have read.
        time = max(microseconds(now), self._branch.read(latest) + 1)
        batch = f"{self._prefix}{state}{time:0{_TIME_DIGITS}d}{secrets.randbelow(10**9):09d}"
        entries = []
        for number, (role, text, format, body) in enumerate(messages):
            metadata = checked_metadata({"session_id": self._session_id, "role": role})
            text = storable(f"{role}: {text}")
            memory = Memory(f"{batch}{number:07d}", text, MESSAGE_KIND, metadata, UNRATED, now, None)
            # As JSON within JSON, since its escapes keep every character that a database would refuse.
            entries.append(Entry(memory, {"format": format, "body": _as_json(body)}))
        return entries

    def _archived(self, entry: Entry) -> Entry:
        id = self._prefix + ARCHIVED + _sort_key(entry.memory.id)
        return replace(entry, memory=replace(entry.memory, id=id))

    def _remove(self, writer: Writer, ids: Sequence[str]) -> None:
        write.remove(self._store, writer, ids)

    def _write(self, work: Callable[[Writer], None]) -> None:
        self._store.vectors.retry_after_reembed(lambda: self._branch.write(None, work))


def _as_json(body: dict[str, Any]) -> str:
    """A message may carry any object, such as a tool's artifact. What has no JSON form is kept as text."""
    return json.dumps(body, separators=(",", ":"), default=_jsonable, skipkeys=True)


def _jsonable(value: Any) -> Any:
    # Some providers' images and signatures are bytes, and must be sent back as bytes.
    if isinstance(value, bytes):
        return {_BYTES: base64.b64encode(value).decode()}
    return to_jsonable_python(value, bytes_mode="base64", fallback=str)


def _with_bytes(value: dict[str, Any]) -> Any:
    if value.keys() == {_BYTES}:
        with suppress(TypeError, ValueError):
            return base64.b64decode(value[_BYTES], validate=True)
    return value


def _is_unchanged(old: Entry, new: Entry) -> bool:
    """Whether the old row can stand for the new one: it is the same message, and sorts no later."""
    return (old.memory.text, old.details) == (new.memory.text, new.details) and old.memory.id <= new.memory.id


def _sort_key(id: str) -> str:
    return id[-_SORT_KEY_DIGITS:]


def _message(entry: Entry) -> StoredMessage:
    role, details = entry.memory.metadata["role"], entry.details or {}
    text = entry.memory.text.removeprefix(f"{role}: ")
    return StoredMessage(role, text, details["format"], json.loads(details["body"], object_hook=_with_bytes))


def window_start(roles: Sequence[str], cost: Callable[[int], int], budget: int) -> int:
    """The position of the first message in the longest run of latest messages that fits the budget.

    `cost` gives the cost of the message at a position. The window starts at a message from the user, as
    some providers demand, unless not even the latest turn fits.
    """
    turn = step = None
    for position in reversed(range(len(roles))):
        if (budget := budget - cost(position)) < 0:
            break
        if roles[position] == "user":
            turn = position
        if roles[position] != "tool":
            step = position
    else:
        return 0
    return turn if turn is not None else step if step is not None else len(roles)
