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
from .recalling import finder_for
from .sentences import is_personal, statements_in, subject_of
from .turns import Speaker, Turn, is_a_fact, is_a_turn, is_a_turn_id

_MOST_TURNS = 500
_STEM = 5  # Letters. The stemmer does not join "allergy" and "allergic".
_NAME_OR_NUMBER = re.compile(r"(?<=\s)[A-Z]\w+|\w*\d\w*")
_CODE = re.compile(r"(?!(?:19|20)\d\d$)(?=.*\d)\w{4,}")  # A number that identifies, and not a year.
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
    for fact in (each for each in gone if not is_a_turn(each)):
        # With no marks it came from a tool or `learn_facts`, and only turns with none can be its person's.
        speaker = Speaker.of(fact, is_scoped)
        _strike(handle, speaker, [fact.text], _linked(handle, [fact.id]), spared=turn_ids, purge=purge)
    for turn in filter(is_a_turn, gone):
        rows.mark_dropped(handle, Speaker.of(turn, is_scoped), turn.id)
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
    _strike(handle, speaker, [*said, *(each.text for each in versions)], sources, spared=ids)
    if is_a_turn(memory):
        rows.mark_dropped(handle, Speaker.of(memory, speaker.owns_the_namespace), memory.id)
    write.forget(handle, sorted(ids), None)


def forget_subject(handle: Handle, speaker: Speaker, subject: str) -> None:
    """Forget what the speaker has said that names all of a subject, such as "my locker code"."""
    if not (wanted := _stems(subject)):
        return
    hits = finder_for(handle, speaker).ranked(subject, _MOST_TURNS, "text")
    own = [entry.memory for entry, _ in hits if speaker.said(entry.memory)]
    facts = [each for each in own if is_a_fact(each.id) and wanted <= _stems(each.text)]
    said = [
        sentence
        for turn in filter(is_a_turn, own)
        for sentence in statements_in(Turn.of(turn).request)
        if wanted <= _stems(sentence) and is_personal(sentence)
    ]
    limit = 1 if len(wanted) == 1 else None  # One word, such as "live", may mean other things elsewhere.
    for fact in facts[:limit]:
        forget_wholly(handle, speaker, fact)
    _strike(handle, speaker, said[:limit], [])


def _linked(handle: Handle, ids: Sequence[str]) -> list[Memory]:
    """The turns that these facts were drawn from, or the facts drawn from these turns."""

    def read(reader: Reader) -> list[Memory]:
        edges = (e for e in links.around(reader, ids, _MOST_TURNS) if e.relation == DRAWN_FROM)
        ends = {id for edge in edges for id in (edge.source, edge.target)}
        return [each.memory for each in memories.fetch(reader, sorted(ends - set(ids))).values()]

    return handle.branch.read(read)


def _strike(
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
    struck = {each for each in request if any(_holds(each, fact) for fact in facts)}
    if is_a_source and not struck:
        wanted = _stems(" ".join(facts))
        struck = {each for each in request if wanted & _stems(each)} or set(request)
    if struck:  # An answer to it says it again in ways that no rule can find.
        return Turn("".join(each for each in request if each not in struck).strip() or CUT)
    answer = sentences_of(turn.answer)
    kept = [each for each in answer if not any(_holds(each, fact) for fact in facts)]
    return turn if kept == answer else Turn(turn.request, "".join(kept).strip())


def _holds(sentence: str, fact: str) -> bool:
    wanted, said = _stems(fact), _stems(sentence)
    if not (shared := wanted & said):
        return False
    named = _NAME_OR_NUMBER.findall(fact)
    if any(_CODE.fullmatch(each) and each in sentence for each in named):
        return True
    if len(shared) >= max(_MOST * len(said), 2) and statements_in(sentence):
        return True
    values = _stems(" ".join(named)) or _stems(fact.split()[-1])
    return bool(values & said) and len(shared) >= len(wanted) * (0.5 if is_personal(sentence) else _MOST)


def _stems(text: str) -> set[str]:
    return {term[:_STEM] if term.isalpha() else term for term in subject_of(text)}
