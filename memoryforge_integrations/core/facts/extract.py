"""Having a chat model draw facts from the user's own words."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .. import chat_models
from ..filters import Selection
from ..records import Memory
from ..storage.rows import memories
from ..storage.rows.memories import Entry
from ..storage.store import Handle
from ..util.quoting import cut
from ..util.sentences import sentences_of
from . import changes, forgetting, instructions, keeping, recalling, rows
from .changes import Change
from .sentences import statements_in, subject_of
from .turns import MAX_MESSAGE, Speaker, Turn, is_a_fact

logger = logging.getLogger("memoryforge")

_TRIES = 3
_KNOWN_FACTS = 6
_LEAST_SCORE = 0.2
_OF_THEIR_OWN = re.compile(r"(?i)\b(?:my|our|i'm|i am|i've|we're|me)\b")


def learn_now(handle: Handle, speaker: Speaker, model: Any, turns: Sequence[Turn]) -> list[str]:
    """Keep the turns that are new, and draw facts from all that wait, with a model call for each."""
    new = rows.unhandled(handle, speaker, turns)
    if not new and turns and _is_said_again(handle, speaker, turns):
        new = [turns[-1]]
    written = keeping.keep(handle, speaker, new, for_a_model=True)
    for mark in rows.pending(handle, speaker):
        written += learn(handle, speaker, model, [mark]) or []
    return written


def _is_said_again(handle: Handle, speaker: Speaker, turns: Sequence[Turn]) -> bool:
    """Whether the last turn is a repetition, and not the same conversation handed over once more."""
    latest = handle.branch.read(lambda r: memories.newest(r, Selection(("episodic",)), None, None, 1))
    is_latest = [each.id for each in latest] == [speaker.id_of(turns[-1])]
    return not is_latest and (len(turns) == 1 or turns[-1] in turns[:-1])


def learn(handle: Handle, speaker: Speaker, model: Any, marks: Sequence[Entry]) -> list[str] | None:
    """Draw facts from the marked turns in one model call. Returns the ids written, or None to try again."""
    turns = _turns_of(handle, marks)
    said = " ".join(filter(None, [*map(_words_to_read, turns), *(mark.memory.text for mark in marks)]))
    if not said:
        rows.settle(handle, marks, [])
        return []
    known = _known(handle, speaker, said)
    reply = chat_models.ask(model, changes.prompt(known, said), "the turn is kept, to be read next time")
    if (found := changes.parse(reply, known, said)) is None:
        tried = [replace(each, details={"tries": (each.details or {}).get("tries", 0) + 1}) for each in marks]
        again = [each for each in tried if each.details and each.details["tries"] < _TRIES]
        rows.settle(handle, [each for each in tried if each not in again], again)
        logger.warning("The model's reply held no facts in the form asked for. The turn itself is kept.")
        return None
    if _turns_of(handle, marks) != turns:
        return None  # Something was forgotten while the model was writing.
    written = [id for change in found if (id := _apply(handle, speaker, change, turns))]
    rows.settle(handle, marks, [])
    return written


def _turns_of(handle: Handle, marks: Sequence[Entry]) -> list[Memory]:
    ids = list(map(rows.turn_id_of, marks))
    found = handle.branch.read(lambda reader: memories.fetch(reader, ids))
    return [found[id].memory for id in ids if id in found]


def _words_to_read(turn: Memory) -> str:
    """The request alone, since an answer may quote a tool. It is empty if it cannot tell of the user."""
    request = Turn.of(turn).request
    pinned = instructions.standing_in(request)
    rest = "".join(each for each in sentences_of(request) if each.strip() not in pinned)
    is_plain_question = rest.isascii() and not statements_in(rest) and not _OF_THEIR_OWN.search(rest)
    return "" if is_plain_question else " ".join(rest.split())


def _known(handle: Handle, speaker: Speaker, said: str) -> list[Memory]:
    """The facts that these words may change: the speaker's own, and not what a program has pinned."""
    finder = recalling.finder_for(handle, speaker, ("semantic",))
    found = finder.ranked(cut(said, MAX_MESSAGE), 2 * _KNOWN_FACTS, "hybrid", min_score=_LEAST_SCORE)
    own = [entry.memory for entry, _ in found if speaker.said(entry.memory)]
    short = (each for each in own if len(each.text) <= changes.MAX_FACT)
    return [each for each in short if is_a_fact(each.id) or not each.pinned][:_KNOWN_FACTS]


def _apply(handle: Handle, speaker: Speaker, change: Change, turns: Sequence[Memory]) -> str | None:
    old, subject = change.old, subject_of(change.text or (change.old.text if change.old else ""))
    source = max(
        reversed(turns), key=lambda turn: len(subject & subject_of(Turn.of(turn).request)), default=None
    )
    ids = [old.id] if old else []
    if not handle.branch.read(lambda reader: memories.fetch(reader, ids)):
        old = None  # An earlier line of the same reply had it forgotten.
    if change.action == "FORGET" and old:
        forgetting.forget_wholly(handle, speaker, old, asked_in=source)
    elif change.action == "END" and old and source:
        rows.end(handle, old.id, source.created_at)
    elif change.text and source:
        pinned = change.action == "PIN" and bool(instructions.own_words(Turn.of(source).request))
        pinned = pinned or bool(old and old.pinned)
        return rows.put_fact(
            handle, speaker, change.text, source, replaces=old.id if old else None, pinned=pinned
        )
    return None
