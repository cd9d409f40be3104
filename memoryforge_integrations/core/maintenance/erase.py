"""`erase()`: removing a namespace, or one user from it, on every branch and for good."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace

from ..errors import InvalidInputError
from ..records import MESSAGE_KIND, UNCOUNTED_KINDS, id_of_request, namespace_of
from ..storage.admin import erasure
from ..storage.admin.erasure import Stored
from ..storage.index import warm_start
from ..storage.rows import id_ranges
from ..storage.rows.branch import MAIN, Branch, Reader, Writer
from ..storage.rows.memories import Entry
from ..storage.store import Handle, Store

logger = logging.getLogger("memoryforge")

_NAME_KEYS = ("user", "user_id")  # By which programs mark a memory as one person's.


def erase_namespace(handle: Handle) -> int:
    """Return how many memories and events it had."""
    store, branch = handle
    branch.require_writable()
    if branch.name != MAIN:
        raise InvalidInputError(
            f"erase() removes the whole namespace, so call it on main. To delete the branch {branch.name!r}, "
            "use versions.delete()."
        )
    erased = _erase_whole(store, branch)
    store.leave_no_copy(branch.namespace)
    return erased


def erase_user(handle: Handle, name: str, key: str, erase_events: Callable[[Writer, str], int]) -> int:
    """Return how many memories and events were theirs.

    Args:
        key: The digest of the name, which is all that adapters store of it.
        erase_events: Removes that key's part of the failure loop, and counts its events.
    """
    store, branch = handle
    main = Branch(branch.database, branch.namespace)
    own = replace(main, namespace=namespace_of(name, branch.namespace))

    def erase(writer: Writer) -> int:
        with writer.backend.long_timeout(writer.connection):
            theirs = _memories_of(writer, name, key)
            erasure.remove(writer, "memory", [each.version for each in theirs])
            erased = erase_events(writer, key)
            erasure.finish(writer, store.vectors.tables(writer.connection))
        counted = (each for each in theirs if each.value.memory.kind not in UNCOUNTED_KINDS)
        return erased + len({each.version.id for each in counted})

    branch.require_writable()
    erased = _erase_whole(store, own)
    if main.read(lambda reader: reader.head.ticks):  # A lock would create the namespace.
        erased += store.vectors.retry_after_reembed(lambda: main.maintain(None, erase))
        store.vectors.retry_after_reembed(lambda: warm_start.renew(main, store.vectors.current))
    store.leave_no_copy(main.namespace, own.namespace)
    return erased


def _erase_whole(store: Store, main: Branch) -> int:
    def erase(writer: Writer) -> tuple[int, int]:
        with writer.backend.long_timeout(writer.connection):
            counts = erasure.count_ids(writer, UNCOUNTED_KINDS), erasure.migrated_records(writer)
            erasure.erase_namespace(
                writer.connection, store.vectors.tables(writer.connection), main.namespace
            )
        return counts

    erased, migrated = store.vectors.retry_after_reembed(lambda: main.maintain(None, erase))
    if migrated:
        logger.warning("AgentCore still has %d records of the erased namespace. Delete them there.", migrated)
    return erased


def _memories_of(reader: Reader, name: str, key: str) -> list[Stored[Entry]]:
    spellings: list[str | int] = [name, *([int(name)] if _is_a_number(name) else [])]
    marks = {("speaker", key), *((each, spelling) for each in _NAME_KEYS for spelling in spellings)}
    theirs = erasure.memories_with(reader, marks)
    turns = (
        each.value.memory.metadata for each in theirs if each.value.memory.metadata.get("speaker") == key
    )
    sessions = {each["session_id"] for each in turns if isinstance(each.get("session_id"), str)}
    # The classic memory gives each user a session of their own, which may have no turn.
    all_sessions = (each["session_id"] for each in id_ranges.distinct_metadata(reader, MESSAGE_KIND))
    sessions.update(each for each in all_sessions if each.endswith(f"/{key}"))
    return [*theirs, *_messages_in(reader, sessions, key)]


def _is_a_number(name: str) -> bool:
    return name.isdecimal() and len(name) < 100 and str(int(name)) == name


def _messages_in(reader: Reader, sessions: set[str], key: str) -> Iterator[Stored[Entry]]:
    """All that these sessions have, but for other people's requests and what answered those."""
    rows = erasure.memories_with(reader, {("session_id", session) for session in sessions})
    of_others = {each.version.id for each in rows if each.value.memory.metadata.get("speaker", key) != key}
    is_anothers: dict[str, bool] = {}  # By session, as of its latest request.
    for each in sorted(rows, key=lambda row: (row.value.memory.created_at, row.version.id)):
        memory = each.value.memory
        if memory.kind == MESSAGE_KIND:
            session, (role, _, words) = memory.metadata["session_id"], memory.text.partition(": ")
            if role == "user":
                is_anothers[session] = id_of_request(session, words) in of_others
            if not is_anothers.get(session):
                yield each
