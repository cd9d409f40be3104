"""What an English sentence does: it states, asks, denies, or tells of a change."""

import re

from ..terms import content_terms
from ..util.sentences import sentences_of

_QUESTION = re.compile(
    r"(?i)[?\uff1f\u061f]\W*$|^\W*(?:(?:what|which|who|where|how|why)(?:'s| (?:is|are|was|do|does|did|am))"
    r"|(?:do|did|am|can|should|have) i)\b"
)
_CHANGE = re.compile(
    r"(?i)\b(?:now|nowadays|no longer|no more|any ?more|these days|instead|actually|after all|again|new|since"
    r"|from (?:today|tomorrow|next)|turns out|for good|correction|update[ds]?|chang(?:e|ed|ing)|mov(?:ed|ing)"
    r"|switch(?:ed|ing)|swapped|replaced|upgraded|renamed|relocated|transferred|postponed|rescheduled"
    r"|start(?:ed|ing)|joined|became|bought|stopped|quit|left|sold|lost|dropped|ended|finished|closed"
    r"|cancell?ed|retired|resigned|g[ai]ven? up|broke up|split up|rid of|done with"
    r"|fired|laid off|graduated|married|divorced|died|passed away|is over)\b"
)
_LEAVES_IT_OPEN = re.compile(
    r"(?i)\b(?:if i|if we|i'd|might|maybe|perhaps|wish|dream\w*|hop(?:e|ing) to|thinking (?:of|about)"
    r"|(?:want|plan(?:ning)?|would like) to|considering"
    r"|evaluating|almost|nearly|turned \w+ down|declined|decided (?:not|against)|undecided)\b"
)
_BESIDE_IT = re.compile(
    r"(?i)\b(?:also|as well|used to|as a (?:child|kid|student)|years ago|once|temporarily|visit\w*|borrow\w*"
    r"|on (?:holiday|vacation)|today|tonight|yesterday|this (?:week|weekend|\w+day)"
    r"|for (?:a few|a|the|\w+) (?:day|night|week|while)s?|staying|in (?:19|20)\d\d)\b"
)
_PEOPLE = frozenset(
    content_terms(
        "mother mum mom father dad parents brother sister son daughter child kid wife husband partner "
        "girlfriend boyfriend grandmother grandfather aunt uncle cousin niece nephew friend colleague "
        "coworker neighbour neighbor boss roommate flatmate"
    )
)
_PERSON = re.compile(r"(?i)\b(?:i|me|my|we|our|you|your|the user)\b")
_NEGATION = re.compile(r"(?i)\b(?:not|never|no longer|cannot)\b|n['\u2019]t\b")
# Words about the telling, and not about what is told.
_FILLER = frozenset(
    content_terms(
        "user am not no yes ok okay sure right just still now currently last earlier previously say tell "
        "said told mention remember recall know believe think note according based memory information "
        "conversation fact everything anything ever please correct indeed"
    )
)


def statements_in(text: str) -> list[str]:
    return [sentence for sentence in sentences_of(text) if not _QUESTION.search(sentence)]


def tells_of_a_change(text: str) -> bool:
    return _CHANGE.search(text) is not None


def changes_nothing(text: str) -> bool:
    """Whether it tells of what may be, what once was, what is brief, or what is so as well."""
    return bool(_LEAVES_IT_OPEN.search(text) or (_BESIDE_IT.search(text) and not tells_of_a_change(text)))


def people_in(text: str) -> frozenset[str]:
    return _PEOPLE.intersection(content_terms(text))


def is_personal(sentence: str) -> bool:
    return _PERSON.search(sentence) is not None


def is_negated(sentence: str) -> bool:
    return _NEGATION.search(sentence) is not None


def words_of_change(text: str) -> set[str]:
    return subject_of(" ".join(_CHANGE.findall(text)))


def subject_of(text: str) -> set[str]:
    """The terms that say what a text is about."""
    return set(content_terms(text)) - _FILLER
