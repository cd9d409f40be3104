"""An answer that repeats a memory would, if stored, pass for later evidence of it."""

import re
from collections.abc import Iterable

from ..terms import content_terms
from ..util.sentences import sentences_of
from .sentences import is_negated, statements_in, subject_of
from .turns import Turn

_TO_THE_USER = re.compile(r"(?i)\byour?\b")
_MOST_NEW_WORDS = 2


def without_echoes(turn: Turn, known: Iterable[Turn]) -> str:
    """The turn's answer, less each sentence that only says again what one of the `known` turns says."""
    asked, only_asks = subject_of(turn.request), not statements_in(turn.request)
    # "Shipped" about another order is news, so an earlier answer counts only for the same question.
    sources = [
        whole if asked <= subject_of(whole := f"{each.request}\n{each.answer}") else each.request
        for each in known
    ]
    terms = {text: subject_of(text) for text in sources}

    def echoes(sentence: str, said: set[str], text: str) -> bool:
        return has_its_words(sentence, said, terms[text]) and not _contradicts(sentence, said, text)

    def has_its_words(sentence: str, said: set[str], source: set[str]) -> bool:
        taken, new = len((said & source) - asked), said - source - asked
        if not taken:  # "Do I live in Paris?" "Yes, you do."
            return only_asks and not new and bool(asked) and asked <= source
        # News comes last in a sentence: "Your order 5531 has shipped".
        ends_in_news = [term for term in content_terms(sentence) if term in said][-1] in new
        may_be_reworded = _TO_THE_USER.search(sentence) and not ends_in_news
        return len(new) <= (min(taken, _MOST_NEW_WORDS) if may_be_reworded else 0)

    subjects = [(sentence, subject_of(sentence)) for sentence in sentences_of(turn.answer)]
    kept = [each for each in subjects if not any(echoes(*each, source) for source in sources)]
    if len(kept) == len(subjects):
        return turn.answer
    return "".join(sentence for sentence, _ in kept).strip() if any(said for _, said in kept) else ""


def _contradicts(sentence: str, said: set[str], source: str) -> bool:
    nearest = max(statements_in(source), key=lambda each: len(said & subject_of(each)), default=None)
    return nearest is not None and is_negated(nearest) != is_negated(sentence)
