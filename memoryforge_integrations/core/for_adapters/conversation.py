"""Long-term memory in a conversation: which memories to show, and storing turns."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..chat_models import checked_model
from ..errors import MemoryForgeError, ReadOnlyError, StorageError, for_log
from ..experience.access import DEFAULT_MAX_WAIT, Access
from ..experience.shared import shared_by
from ..facts import background, instructions, keeping, recalling, rows
from ..facts.turns import MAX_MESSAGE, Speaker, Turn, is_a_fact, is_a_turn
from ..filters import Selection, one_of
from ..forge import MemoryForge, handle_of
from ..memories import write
from ..records import MARK_KINDS, USER_KINDS, Match, Memory
from ..storage.rows import memories
from ..storage.store import Handle
from ..util.quoting import cut
from ..validation import checked_count, checked_score, storable
from .notes import as_shown

logger = logging.getLogger("memoryforge")


MIN_SCORE = 0.15

_MAX_SKIPPED = 50


def relevant(forge: MemoryForge, speaker: Speaker, query: str, count: int, min_score: float) -> list[Match]:
    """All that is pinned, the newest first, and then the best matches with what was said later."""
    handle = handle_of(forge)
    pinned = [Match(each, 1.0) for each in reversed(instructions.pinned_for(handle, speaker))]
    if not query.strip() or not count:
        return pinned
    query = storable(cut(query, MAX_MESSAGE))
    found = recalling.finder_for(handle, speaker).matches(query, count, "hybrid", 0, min_score)
    return pinned + [each for each in recalling.with_later(handle, speaker, found) if not each.memory.pinned]


def distinct(candidates: Iterable[Match], k: int) -> list[Memory]:
    """The pinned ones, and the first `k` others. Of those that say or ask the same, the latest stands."""
    kept: dict[tuple[str, ...], Match] = {}
    for match in candidates:
        memory = match.memory
        key = Turn.of(memory).request, *memory.steps
        if key not in kept or (
            memory.created_at > kept[key].memory.created_at and not kept[key].memory.pinned
        ):
            kept[key] = match
    pinned = [each.memory for each in kept.values() if each.memory.pinned]
    return pinned + [as_shown(each) for each in kept.values() if not each.memory.pinned][:k]


class ConversationMemory:
    """Recalls memories for a request and stores finished turns, for the adapters that do both."""

    def __init__(self, *, k: int, min_score: float, fail_closed: bool, model: Any) -> None:
        self.k, self._min_score = checked_count(k, "k"), checked_score(min_score)
        self._fail_closed, self._model = fail_closed, None if model is None else checked_model(model)

    def candidates(self, forge: MemoryForge, speaker: Speaker, request: str, spare: int) -> list[Match]:
        """The memories relevant to a request, best first, with `spare` more to replace any already shown."""
        count = self.k and 2 * self.k + min(spare, _MAX_SKIPPED)
        try:
            return self._access(handle_of(forge)).unless_stalled(
                lambda: relevant(forge, speaker, request, count, self._min_score)
            )
        except MemoryForgeError as error:
            if self._fail_closed:
                raise
            logger.warning("The agent goes on without its long-term memory. %s", for_log(error))
            return []

    def unseen(
        self, speaker: Speaker, candidates: Iterable[Match], visible: Collection[Turn]
    ) -> list[Memory]:
        """The best few that repeat neither each other nor a turn in the prompt."""
        ids, texts = set(map(speaker.id_of, visible)), {turn.text for turn in visible}
        return distinct(
            (c for c in candidates if c.memory.id not in ids and c.memory.text not in texts), self.k
        )

    def recall(
        self, forge: MemoryForge, speaker: Speaker, request: str, visible: Collection[Turn]
    ) -> list[Memory]:
        return self.unseen(speaker, self.candidates(forge, speaker, request, len(visible)), visible)

    def keep(
        self,
        forge: MemoryForge,
        speaker: Speaker,
        turns: Sequence[Turn],
        *,
        fresh: bool,
        earlier: Sequence[Turn] = (),
    ) -> None:
        """Store turns as events. A session's turn is stored once, however often it is reported.

        One that is `fresh` was said just now, so it takes today's date even if it was said before.
        """
        if speaker.is_known:
            handle = handle_of(forge)
            self._write(handle, speaker, lambda: self._store(handle, speaker, turns, earlier, fresh=fresh))

    def keep_own(
        self,
        forge: MemoryForge,
        speaker: Speaker,
        requests: Sequence[str],
        turns_without: Callable[[set[str]], list[Turn]],
        *,
        fresh: bool,
        only_the_last: bool = False,
    ) -> None:
        """As `keep`, less the turns whose requests came from the session's other users."""
        handle, session = handle_of(forge), speaker.key and speaker.session_id

        def store() -> None:
            others = rows.asked_by_others(handle, speaker, session, requests) if session else set()
            own, first = turns_without(others), -1 if only_the_last else 0
            self._store(handle, speaker, own[first:], own[:first], fresh=fresh)

        if speaker.is_known:
            self._write(handle, speaker, store)

    def _store(
        self, handle: Handle, speaker: Speaker, turns: Sequence[Turn], earlier: Sequence[Turn], *, fresh: bool
    ) -> None:
        new, has_model = turns if fresh else rows.unhandled(handle, speaker, turns), self._model is not None
        keeping.keep(handle, speaker, new, earlier=earlier, for_a_model=has_model)
        for _ in new if has_model else ():
            background.learn_soon(handle, speaker, self._model)

    def note_asking(self, forge: MemoryForge, speaker: Speaker, request: str) -> None:
        """For a framework whose stored messages do not say who wrote them."""
        if speaker.key and (session := speaker.session_id):
            handle = handle_of(forge)
            self._write(handle, speaker, lambda: rows.mark_asked(handle, speaker, session, request))

    def _write(self, handle: Handle, speaker: Speaker, write: Callable[[], None]) -> None:
        """This never fails closed: the model has answered, and raising would lose the answer."""

        def or_warn() -> None:
            try:
                write()
            except ReadOnlyError:
                pass  # An agent on a snapshot recalls, and learns nothing.
            except MemoryForgeError as error:
                logger.warning("This turn was not added to long-term memory. %s", for_log(error))

        with suppress(StorageError):  # It goes on behind the agent.
            self._access(handle).wait_for(background.store_soon(handle, speaker, or_warn), writes=True)

    def _access(self, handle: Handle) -> Access:
        max_wait = None if self._fail_closed else DEFAULT_MAX_WAIT
        return shared_by(handle.store.database).access(handle.branch, max_wait)

    def forget(self, forge: MemoryForge, speaker: Speaker) -> None:
        """Delete what `keep` stored for a session."""
        handle = handle_of(forge)
        background.wait_for_turns(handle.store.database, handle.branch.namespace)
        session = Selection(
            (*USER_KINDS, *MARK_KINDS), one_of("session_id", [speaker.session_id]), with_history=True
        )
        found = handle.branch.read(lambda reader: memories.fetch(reader, memories.matching(reader, session)))
        own = (each.memory for each in found.values())
        write.forget(
            handle, [m.id for m in own if is_a_turn(m) or is_a_fact(m.id) or m.kind in MARK_KINDS], None
        )
