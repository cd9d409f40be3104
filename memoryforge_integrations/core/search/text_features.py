"""Features of the form of a text: whether it has a label, asks a question, or names a time or a person."""

import functools
import re
from collections.abc import Collection
from typing import NamedTuple

from ..terms import has_content, query_terms, terms_of

_LABEL = re.compile(r"([^:\n]{1,80}):\s")
_ASIDE = re.compile(r"\(.*?\)")
_NAME = re.compile(r"(?<=[\w,] )([A-Z][^\W\d_]+)(?:['\u2019]s)?(?=[.,;?!]*(?:\s|$))")

_QUESTION_MARKS = "?\N{FULLWIDTH QUESTION MARK}\N{ARABIC QUESTION MARK}"
# A mark with no space after it is part of a URL or a number, except in a script that has no spaces.
_SENTENCE_END = re.compile(r"([.!?\u061f](?![\w=&])|[\n\u3002\uff01\uff1f])")

_ASKS_WHEN = re.compile(r"\b(?:when|how long|(?:what|which) (?:year|month|day|date|time))\b")
_TELLS_WHEN = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:19|20)\d\d|\d\d?:\d\d|\d\d? ?[ap]m"
    r"|(?:minute|hour|day|week|month|year)s|(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
    r"|(?:last|next|this|past) (?:night|morning|week|weekend|month|year|spring|summer|autumn|fall|winter)"
    r"|january|february|march|april|june|july|august|september|october|november|december)\b"
)


_QUESTION_WORD = re.compile(
    r"(?i)\W*(?:what|which|who|whom|whose|when|where|why|how|is|are|was|were|do|does|did|has|have|can|would)\b"
)
_REQUEST_WORD = re.compile(
    r"(?i)\b(?:please|tell|describe|explain|show|give|list|find|know|remember|recall|summar(?:y|i[sz]e)"
    r"|overview|info(?:rmation)?|details?|anything|everything|something|more)\b"
)
_WORD = re.compile(r"\w+")


class QueryForm(NamedTuple):
    """What the form of a query shows."""

    is_question: bool
    asks_when: bool
    proper_terms: frozenset[str]  # Of the words that are not in lower case: "Ana", but not "the user".


def form_of(query: str) -> QueryForm:
    proper = " ".join(word for word in _WORD.findall(query) if not word[0].islower())
    return QueryForm(
        is_question=bool(_QUESTION_WORD.match(query)) or any(mark in query for mark in _QUESTION_MARKS),
        asks_when=_ASKS_WHEN.search(query.lower()) is not None,
        proper_terms=frozenset(terms_of(proper)),
    )


def has_topic(query: str) -> bool:
    """Whether a query says what it wants, beyond "please tell me about"."""
    return has_content(_REQUEST_WORD.sub("", query))


def label_of(text: str) -> tuple[str, ...]:
    """The terms of the speaker or title in a text that starts with `Label: `."""
    found = ":" in text and _LABEL.match(text)
    return _terms_of_label(found[1]) if found else ()


def question_share(text: str) -> float:
    """How much of the text is questions, from 0 to 1."""
    if not any(mark in text for mark in _QUESTION_MARKS):
        return 0.0
    pieces = _SENTENCE_END.split(text)
    sentences = zip(pieces[::2], pieces[1::2], strict=False)
    return sum(len(sentence) + 1 for sentence, end in sentences if end in _QUESTION_MARKS) / len(text)


def tells_when(text: str) -> bool:
    return _TELLS_WHEN.search(text.lower()) is not None


def names_in(query: str) -> dict[str, str]:
    """The words that have a capital in the middle of a sentence, each with its term."""
    return {name: terms[0] for name in _NAME.findall(query) if (terms := terms_of(name))}


def without_names(query: str, names: Collection[str]) -> str:
    return " ".join(_NAME.sub(lambda found: "" if found[1] in names else found[0], query).split())


@functools.lru_cache(maxsize=4096)
def _terms_of_label(label: str) -> tuple[str, ...]:
    return tuple(query_terms(_ASIDE.sub("", label)))
