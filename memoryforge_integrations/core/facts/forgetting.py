"""Forgetting a fact together with the sentences of the turns that held it."""

import re
from collections.abc import Collection, Iterable, Sequence

from ..filters import Selection
from ..memories import history, write
from ..records import DRAWN_FROM, Memory
from ..storage.rows import links, memories
from ..storage.rows.branch import Reader
from ..storage.store import Handle
from ..util.quoting import CUT
from ..util.sentences import sentences_of
from . import rows
from .forget_requests import Subject, stems
from .recalling import finder_for
from .sentences import is_personal, people_in, statements_in, subject_of, words_of_change
from .turns import Speaker, Turn, is_a_fact, is_a_turn, is_a_turn_id

_MOST_TURNS = 500
_NAME_OR_NUMBER = re.compile(r"(?<=\s)[A-Z]\w+|\w*\d\w*")
_CODE = re.compile(r"(?!(?:19|20)\d\d$|\d+00$)(?=.*\d)\w{4,}")  # It identifies: no year or round sum.
_MOST = 0.75


def forget(
    handle: Handle, is_scoped: bool, ids: Sequence[str] | None, selection: Selection | None, purge: bool
) -> int:
    """`write.forget`, after which no conversation brings back a fact or a turn that was deleted."""

    def from_conversations(reader: Reader) -> list[Memory]:
        chosen = memories.matching(reader, selection) if ids is None and selection else ids or ()
        found = memories.fetch(reader, [id for id in chosen if is_a_fact(id) or is_a_turn_id(id)]).values()
        return [each.memory for each in found if selection is None or selection.admits(each.memory)]

    may_be_any = ids is None or any(is_a_fact(id) or is_a_turn_id(id) for id in ids)
    gone = handle.branch.read(from_conversations) if may_be_any else []
    turn_ids = {each.id for each in gone if is_a_turn(each)}
    # A fact has its turn's metadata, so a filter takes both.
    drawn = [each for each in _linked(handle, sorted(turn_ids)) if each.id not in ids] if ids else []
    for fact in (each for each in gone + drawn if not is_a_turn(each)):
        # With no marks it came from a tool, and the turns are its person's only if the forge is scoped.
        speaker = Speaker.of(fact, is_scoped)
        _remove_from_turns(
            handle, speaker, [fact.text], _linked(handle, [fact.id]), spared=turn_ids, purge=purge
        )
    for turn in filter(is_a_turn, gone):
        rows.mark_dropped(handle, Speaker.of(turn, is_scoped), turn.id)
    if drawn:
        write.forget(handle, [each.id for each in drawn], None, purge=purge)
    return write.forget(handle, ids, selection, purge=purge)


def forget_wholly(handle: Handle, speaker: Speaker, memory: Memory, asked_in: Memory | None = None) -> None:
    """Delete a memory with its history, what was drawn from it, and the speaker's sentences that held it.

    Args:
        asked_in: The turn that asked for it, which may name it in any words.
    """
    related = _linked(handle, [memory.id])
    facts = [each for each in related if not is_a_turn(each)] if is_a_turn(memory) else [memory]
    versions = handle.branch.read(
        lambda r: [e.memory for each in facts for e in history.versions_of(r, each.id)]
    )
    said = statements_in(Turn.of(memory).request) if is_a_turn(memory) else []
    ids = {memory.id, *(each.id for each in versions)}
    sources = _linked(handle, [each.id for each in versions]) + ([asked_in] if asked_in else [])
    _remove_from_turns(handle, speaker, [*said, *(each.text for each in versions)], sources, spared=ids)
    if is_a_turn(memory):
        rows.mark_dropped(handle, Speaker.of(memory, speaker.owns_the_namespace), memory.id)
    write.forget(handle, sorted(ids), None)


def forget_subject(handle: Handle, speaker: Speaker, subject: Subject) -> bool:
    """Forget what the speaker has said on a subject. Returns whether there was anything."""
    hits = finder_for(handle, speaker).ranked(subject.query, _MOST_TURNS, "text")
    own = [entry.memory for entry, _ in hits if speaker.said(entry.memory)]
    facts = [each for each in own if is_a_fact(each.id) and subject.is_in(each.text)]
    said = {
        turn.id: [each for each in sentences_of(Turn.of(turn).request) if subject.is_in(each)]
        for turn in filter(is_a_turn, own)
    }
    for fact in facts:
        forget_wholly(handle, speaker, fact)
    _remove_from_turns(handle, speaker, [sentence for each in said.values() for sentence in each], [])
    return bool(facts) or any(said.values())


def _linked(handle: Handle, ids: Sequence[str]) -> list[Memory]:
    """The turns that these facts were drawn from, or the facts drawn from these turns."""

    def read(reader: Reader) -> list[Memory]:
        edges = (e for e in links.around(reader, ids, _MOST_TURNS) if e.relation == DRAWN_FROM)
        ends = {id for edge in edges for id in (edge.source, edge.target)}
        return [each.memory for each in memories.fetch(reader, sorted(ends - set(ids))).values()]

    return handle.branch.read(read)


def _remove_from_turns(
    handle: Handle,
    speaker: Speaker,
    facts: Sequence[str],
    sources: Iterable[Memory],
    *,
    spared: Collection[str] = (),
    purge: bool = False,
) -> None:
    """Rewrite the speaker's turns without the facts. `sources` held one for certain, in whatever words."""
    finder = finder_for(handle, speaker, ("episodic",))
    found = [entry.memory for fact in facts for entry, _ in finder.ranked(fact, _MOST_TURNS, "text")]
    certain = {each.id: each for each in sources}
    for id, memory in ({each.id: each for each in found if speaker.said(each)} | certain).items():
        if id in spared or not is_a_turn(memory):
            continue
        turn = Turn.of(memory)
        kept = _without(turn, facts, id in certain)
        if kept == turn:
            continue
        is_empty = not subject_of(kept.text.replace("Assistant:", ""))
        if is_empty:
            rows.mark_dropped(handle, Speaker.of(memory, speaker.owns_the_namespace), id)
        if is_empty or purge:
            write.forget(handle, [id], None, purge=purge)
        if not is_empty:
            rows.put_turn(handle, id, kept, memory.metadata, memory.created_at)


def _without(turn: Turn, facts: Sequence[str], is_a_source: bool) -> Turn:
    request = sentences_of(turn.request)
    removed = {each for each in request if any(_holds(each, fact) for fact in facts)}
    if is_a_source and not removed:
        wanted = stems(" ".join(facts))
        removed = {each for each in request if wanted & stems(each)} or set(request)
    if removed:  # An answer to it says it again in ways that no rule can find.
        return Turn("".join(each for each in request if each not in removed).strip() or CUT)
    answer = sentences_of(turn.answer)
    kept = [each for each in answer if not any(_holds(each, fact) for fact in facts)]
    return turn if kept == answer else Turn(turn.request, "".join(kept).strip())


def _holds(sentence: str, fact: str) -> bool:
    wanted, said = stems(fact), stems(sentence)
    if not (shared := wanted & said) or people_in(sentence) != people_in(fact):
        return False
    named = _NAME_OR_NUMBER.findall(fact)
    if sentence == fact or any(_CODE.fullmatch(each) and each in sentence for each in named):
        return True
    if len(shared) >= max(_MOST * len(said), 2) and statements_in(sentence):
        return True
    if not (stems(" ".join(named)) or stems(fact.split()[-1])) & said:
        return False
    # "I moved to Berlin" holds "The user lives in Berlin", and "I work in Berlin" does not.
    says_no_more = is_personal(sentence) and said <= wanted | stems(" ".join(words_of_change(sentence)))
    return says_no_more or len(shared) >= _MOST * len(wanted)
