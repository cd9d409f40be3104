"""Finding, splitting and comparing words."""

import functools
import re
from difflib import SequenceMatcher

_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@functools.lru_cache(maxsize=4096)
def words_of_name(name: str) -> str:
    """The same words for Api-Key, api_key and apiKey."""
    return " ".join(_NAME_WORD.findall(name[-60:])).lower()


def whole_word(word: str) -> str:
    """A pattern for the text where it is not part of a longer word. Unlike `\\b`, it suits `--force` too."""
    return rf"(?<!\w){re.escape(word)}(?!\w)"


def has_word(text: str, word: str) -> bool:
    return word in text and re.search(whole_word(word), text) is not None


def edits_between(before: list[str], after: list[str]) -> list[tuple[list[str], list[str]]]:
    """The words removed and those added, at each place where the lists differ."""
    opcodes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [(before[a:b], after[c:d]) for kind, a, b, c, d in opcodes if kind != "equal"]
