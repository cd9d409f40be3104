"""Removing from a text the secrets that it shows, and those that are known from elsewhere."""

import base64
import functools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from .named import BREAK, Span, named_secrets
from .shapes import shaped_secrets
from .values import REDACTED, is_unlike_a_word

LOOKAHEAD = 500  # Redaction reads past a cut, so that it never sees half a secret.

_SHORTEST_ECHO = 4  # A shorter secret would blank out ordinary words and numbers.
_LONGEST_CACHED = 5000
_CREDENTIAL_PART = re.compile(r"(?<=[ =:])[^\s;,=]{6,}")  # Of "Bearer ..." or "sid=...; theme=dark".
_LISTED_OPTION = re.compile(r""", ?\\{0,7}["']--?\w""")
_BETWEEN_WORDS = re.compile(r"""\\{0,7}["'], ?\\{0,7}["']""")
_ESCAPED_BREAK = re.compile(r"\\{1,4}[nrt]")


def secrets_in(text: str) -> set[str]:
    """The parts of the text that are secrets, by their form or by the words around them."""
    return {text[start:end] for start, end in _spans(text)}


def redact(text: str, known: frozenset[str] = frozenset(), start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` without its secrets, and without the known ones in the spellings that errors use."""
    end = len(text) if end is None else min(end, len(text))
    offset = max(start - LOOKAHEAD, 0)
    text, position, end = text[offset : end + LOOKAHEAD], start - offset, end - offset
    parts: list[str] = []
    for first, last in sorted([*_spans(text), *_echoes(text, known)]):
        if first < end and last > position:
            if first > position or not parts:
                parts += [text[position:first], REDACTED]
            position = last
    return "".join(parts) + text[position:end]


def redact_together(texts: Sequence[str], known: frozenset[str]) -> list[str]:
    """The texts without their secrets. One that is recognised in any of them is removed from all."""
    secrets = known.union(*map(secrets_in, texts))
    return [redact(text, secrets) for text in texts]


def redact_within(value: Any, secrets: frozenset[str]) -> Any:
    """`redact` for each text in a JSON value."""
    if isinstance(value, dict):
        return {redact(key, secrets): redact_within(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_within(item, secrets) for item in value]
    if isinstance(value, int) and len(digits := str(value)) >= _SHORTEST_ECHO and digits in secrets:
        return REDACTED
    return redact(value, secrets) if isinstance(value, str) else value


def _spans(text: str) -> tuple[Span, ...]:
    return _cached_spans(text) if len(text) <= _LONGEST_CACHED else _find_spans(text)


def _find_spans(text: str) -> tuple[Span, ...]:
    # Both copies keep each character's position. No other letter grows in lower case.
    text = _ESCAPED_BREAK.sub(lambda found: BREAK * len(found[0]), text) if "\\" in text else text
    lowered = text.replace("İ", "I").lower()
    found = [*named_secrets(text, lowered), *shaped_secrets(text, lowered)]
    if _LISTED_OPTION.search(text):  # A command as a list of its words, as Python's errors show it.
        text = _BETWEEN_WORDS.sub(lambda between: " " * len(between[0]), text)
        found += [*named_secrets(text, lowered), *shaped_secrets(text, lowered)]
    return tuple(span for span in found if span[0] < span[1])


_cached_spans = functools.lru_cache(maxsize=256)(_find_spans)  # A task and a call's values come by often.


def _echoes(text: str, known: Iterable[str]) -> Iterator[Span]:
    for secret in known:
        for spelling in _spellings(secret):
            end = 0
            while (start := text.find(spelling, end)) >= 0:
                end = start + len(spelling)
                if not _is_part_of_more(text, start, end):
                    yield start, end


def _is_part_of_more(text: str, start: int, end: int) -> bool:
    """The password "postgres" is not in "postgresql", nor the PIN 2026 in 120267."""
    found, before, after = text[start:end], text[max(start - 2, 0) : start], text[end : end + 1]
    if len(found) >= 12 or before.startswith(("\\", "-")):
        return False
    is_alike = str.isdigit if found.isdigit() else str.isalpha
    return (
        found.isascii() and is_alike(found) and any(c.isascii() and is_alike(c) for c in before[-1:] + after)
    )


@functools.lru_cache(maxsize=1024)
def _spellings(secret: str) -> frozenset[str]:
    secret = secret.encode(errors="replace").decode()
    parts = {secret, unquote(secret), *filter(is_unlike_a_word, _CREDENTIAL_PART.findall(secret))}
    if (digits := secret.replace(" ", "").replace("-", "")).isdigit():
        parts.add(digits)
    return frozenset(
        spelling
        for part in parts
        if len(part) >= _SHORTEST_ECHO and part not in REDACTED
        for spelling in (
            *(part, repr(part)[1:-1], json.dumps(part)[1:-1], quote(part, safe=""), quote_plus(part)),
            base64.b64encode(part.encode()).decode(),
        )
    )
