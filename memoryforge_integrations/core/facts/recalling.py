"""The memories that bear on a request, each followed by what was said later on its subject.

"I moved to Berlin" is a poor match for "Where do I live?", and a good one for "I live in Paris".
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from .. import filters
from ..filters import Selection
from ..records import USER_KINDS, Match, Memory
from ..search.finder import Finder
from ..storage.store import Handle
from .sentences import statements_in, subject_of, tells_of_a_change
from .turns import Speaker, Turn, is_a_fact, is_a_turn

_FOLLOWED = 2  # The best matches that state something.
_LOOKED_AT = 8
_LATER_SHOWN = 2
_SAME_SUBJECT = 0.45  # A cosine, to which these two are added.
_TELLS_OF_A_CHANGE = 0.2
_SHARES_A_WORD = 0.1


def finder_for(
    handle: Handle, speaker: Speaker, kinds: tuple[str, ...] = USER_KINDS, since: datetime | None = None
) -> Finder:
    return Finder(handle, Selection(kinds, filters.parse(speaker.filter), since), may_see=speaker.may_see)


def with_later(handle: Handle, speaker: Speaker, found: Sequence[Match]) -> list[Match]:
    """The matches in their order, with what may have changed one right after it."""
    ordered, followed = dict[str, Match](), 0
    for match in found:
        is_new = match.memory.id not in ordered
        ordered[match.memory.id] = match
        if is_new and followed < _FOLLOWED and _stated(match.memory):
            followed += 1
            for later in _later(handle, speaker, match.memory):
                ordered.setdefault(later.id, Match(later, match.score))
    return list(ordered.values())


def _later(handle: Handle, speaker: Speaker, earlier: Memory) -> Iterator[Memory]:
    finder = finder_for(handle, speaker, since=earlier.created_at + timedelta.resolution)
    subject, likeness = subject_of(_stated(earlier)), dict[str, tuple[float, Memory]]()
    for entry, cosine in finder.like(earlier, _LOOKED_AT):
        memory = entry.memory
        if not (stated := _stated(memory)):
            continue
        changes = tells_of_a_change(stated)
        # The next chunk of a document is later and alike too.
        if changes or is_a_turn(memory) or is_a_fact(memory.id):
            gain = changes * _TELLS_OF_A_CHANGE + bool(subject & subject_of(stated)) * _SHARES_A_WORD
            likeness.setdefault(stated, (cosine + gain, memory))
    best = sorted(likeness.values(), key=lambda pair: -pair[0])[:_LATER_SHOWN]
    return (memory for score, memory in best if score >= _SAME_SUBJECT)


def _stated(memory: Memory) -> str:
    return "".join(statements_in(Turn.of(memory).request))


def holding_words_of(handle: Handle, speaker: Speaker, turn: Turn, count: int) -> list[Memory]:
    """By keywords alone, which needs no embedder."""
    hits = finder_for(handle, speaker).ranked(f"{turn.request}\n{turn.answer}", count, "text")
    return [entry.memory for entry, _ in hits]
