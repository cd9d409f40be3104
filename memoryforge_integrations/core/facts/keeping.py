"""Storing finished turns, and acting on what the user asked of memory in them."""

from collections.abc import Sequence

from ..records import with_steps
from ..storage.store import Handle
from ..util import clock
from ..util.sentences import sentences_of
from . import forgetting, instructions, recalling, rows
from .echoes import without_echoes
from .forget_requests import to_forget
from .sentences import statements_in
from .turns import Speaker, Turn, is_a_turn

_SOURCES = 10
_EARLIER_TURNS = 50


def keep(
    handle: Handle,
    speaker: Speaker,
    turns: Sequence[Turn],
    *,
    earlier: Sequence[Turn] = (),
    for_a_model: bool = False,
) -> list[str]:
    """Store turns as events, and return the ids of the instructions that they gave.

    Args:
        earlier: The conversation before them.
        for_a_model: Mark them, so that facts are drawn from them.
    """
    written = []
    for number, turn in enumerate(turns):
        id, own = speaker.id_of(turn), sentences_of(instructions.own_words(turn.request))
        forgets = [(each.strip(), subject) for each in own for subject in to_forget(each)]
        unmet = {said for said, subject in forgets if not forgetting.forget_subject(handle, speaker, subject)}
        if forgets:  # Both the request and its confirmation may name what was forgotten.
            rest = (each for each in sentences_of(turn.request) if not to_forget(each))
            kept = Turn("".join(rest).strip())
        elif turn.forgot:
            kept = Turn("")
        else:
            kept = Turn(turn.request, _new_in(handle, speaker, turn, [*earlier, *turns[:number]]))
        is_worth_keeping = kept == turn or kept.answer or statements_in(kept.request)
        if is_worth_keeping:
            stored = rows.put_turn(handle, id, kept, speaker.marks, clock.now())
            written += instructions.follow(handle, speaker, stored)
        else:
            rows.mark_dropped(handle, speaker, id)
        if for_a_model and (is_worth_keeping or unmet):
            rows.mark_pending(handle, id, speaker, " ".join(sorted(unmet)))
    return written


def _new_in(handle: Handle, speaker: Speaker, turn: Turn, earlier: Sequence[Turn]) -> str:
    """The answer, less what it repeats of the memories and the turns that the model may have been shown."""
    # The conversation still has what was forgotten in it, so the model can say it again.
    forgotten = [
        subject for each in earlier for said in sentences_of(each.request) for subject in to_forget(said)
    ]
    if not turn.answer or any(
        subject.is_in(each) for subject in forgotten for each in sentences_of(turn.text)
    ):
        return ""
    found = recalling.holding_words_of(handle, speaker, turn, _SOURCES)
    known = [Turn.of(each) if is_a_turn(each) else Turn(with_steps(each)) for each in found]
    # The same answer to the same request is the same turn again.
    return without_echoes(
        turn, [each for each in (*known, *earlier[-_EARLIER_TURNS:]) if each.request != turn.request]
    )
