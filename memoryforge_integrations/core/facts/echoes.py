"""An answer that repeats a memory would, if stored, pass for later evidence of it."""

import re
from collections.abc import Iterable

from ..util.sentences import sentences_of
from .sentences import statements_in, subject_of
from .turns import Turn

_TO_THE_USER = re.compile(r"(?i)\byour?\b")
_MOST_NEW_WORDS = 2


def without_echoes(turn: Turn, known: Iterable[Turn]) -> str:
    """The turn's answer, less each sentence that only says again what one of the `known` turns says."""
    asked, only_asks = subject_of(turn.request), not statements_in(turn.request)
    # "Shipped" about another order is news, so an earlier answer counts only for the same question.
    sources = [
        whole
        if asked <= (whole := subject_of(f"{each.request}\n{each.answer}"))
        else subject_of(each.request)
        for each in known
    ]

    def echoes(sentence: str, said: set[str], source: set[str]) -> bool:
        taken, new = len((said & source) - asked), len(said - source - asked)
        if not taken:  # "Do I live in Paris?" "Yes, you do."
            return only_asks and not new and bool(asked) and asked <= source
        return new <= (min(taken, _MOST_NEW_WORDS) if _TO_THE_USER.search(sentence) else 0)

    subjects = [(sentence, subject_of(sentence)) for sentence in sentences_of(turn.answer)]
    kept = [each for each in subjects if not any(echoes(*each, source) for source in sources)]
    if len(kept) == len(subjects):
        return turn.answer
    return "".join(sentence for sentence, _ in kept).strip() if any(said for _, said in kept) else ""
