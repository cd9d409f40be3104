"""A user's request that something be forgotten, and which sentences it means.

Deleting cannot be undone, so a sentence that may be about something else stays.
"""

import re
from typing import NamedTuple

from .sentences import is_personal, people_in, subject_of

_STEM = 5  # Letters. The stemmer does not join "allergy" and "allergic".
_REQUEST = re.compile(
    r"(?i)^\W*(?:(?:please|now|also|and|just|ok|okay|actually|(?:can|could|would|will) you"
    r"|i(?: want|'d like| would like| need) you to),? )*(?:"
    r"(?:forget|stop remembering|do(?: not|n't) remember)(?: about)? "
    r"(?=my |our |the |where |what |who |when |which "
    r"|everything |all about |anything |that (?:i|my|we|our)\b|i )(?P<subject>[^,;]+?)"
    r"|(?:forget|delete|erase|remove|wipe) (?P<object>[^,;]+?) from (?:your )?memory"
    # Any other clause makes it a figure of speech: "Forget my diet, let's order pizza".
    r")(?:,? please|[,;] .*\b(?:private|personal|secret|sensitive|wrong|mistake|thanks|thank you))?\W*$"
)
_AND = re.compile(r"(?i) and (?=(?:my|our|the|where|that) )")
_OF_ASKING = re.compile(r"(?i)\b(?:asked|wrote|typed|shared|gave)\b")
_LABEL = re.compile(r"(?i)^(.{1,60}?)(?::| =| is | are )")
# After these, "address" is not the user's own: "my email address", "the hotel's address".
_QUALIFIED = (
    r"(?i)(?:\b(?!user\b|it\b|that\b|what\b|here\b)\w+['\u2019]s|\b(?:my|our|user's)"
    r" (?!(?:new|old|own|home|full|first|last|\w+(?:ly|al|ent)) )\w+) {word}"
)
_LIVES = re.compile(
    r"(?i)\b(?:liv(?:es?|ing) (?:in|at|near|on)|(?:i|we)\S* (?:\w+ )?(?:moved|relocated) to)\b"
)


class Subject(NamedTuple):
    """What is to be forgotten, in the user's words: "my locker code"."""

    text: str

    @property
    def query(self) -> str:
        return f"{self.text} moved relocated" if self._is_home else self.text

    @property
    def _is_home(self) -> bool:
        return stems(self.text) == stems("live")

    def is_in(self, sentence: str) -> bool:
        wanted = stems(self.text)
        if people_in(sentence) != people_in(self.text):
            return False
        if self._is_home:
            return is_personal(sentence) and _LIVES.search(sentence) is not None
        if not wanted <= stems(sentence):
            return False
        if (label := _LABEL.match(sentence)) and stems(label[1]) == wanted:
            return True
        if self.text.lower().startswith("the ") and not is_personal(self.text):
            return False  # "Forget the tests" mostly means to skip them.
        noun = re.match(r"(?i)(?:my|our) (\w+)", self.text)
        is_another = noun and re.search(_QUALIFIED.format(word=noun[1]), sentence)
        return is_personal(sentence) and not is_another


def to_forget(sentence: str) -> list[Subject]:
    """What the sentence asks to have forgotten. "Forget it" and "don't forget" ask for nothing."""
    if not (asked := _REQUEST.match(sentence.replace("\u2019", "'"))):
        return []
    subjects = (_OF_ASKING.sub("", each) for each in _AND.split(asked["subject"] or asked["object"]))
    return [Subject(each) for each in subjects if stems(each)]


def stems(text: str) -> set[str]:
    return {term[:_STEM] if term.isalpha() else term for term in subject_of(text)}
