"""Keeping secrets out of the store: by argument name, by shape, and wherever they are echoed."""

import functools
import json
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from ..util.names import words_of_name

REDACTED = "[REDACTED]"
LOOKAHEAD = 500  # Redaction reads past a cut, so that it never sees half a secret.

_SHORTEST_ECHO = 4  # A shorter secret would blank out ordinary words.
_CREDENTIAL_PART = re.compile(r"(?<=[ =])[^\s;,=]{8,}")  # Of "Bearer ..." or "sid=...; theme=dark".
_CARD = re.compile(
    r"(?<![\w-])[2-6]\d{3}(?:[ -]?\d{4}){2}[ -]?\d{3,4}(?![\w-])|\b3[47]\d\d[ -]\d{6}[ -]\d{5}\b"
)
# A value with a digit or a sign is the secret itself, where "required" or "expired" is not.
_SAID_SECRET = re.compile(
    r"(?i)\b(?:password|passcode|passphrase|pin|cvv|cvc|api key)(?: (?:for|to) [^\n:]{1,40}?)?"
    r"(?: is| was| to|:| =)*\s+['\"]?((?=[^\s'\"]{0,80}[\d!@#$%^&*_][^\s'\"])[^\s'\"]{2,80}[^\s'\".,;?])"
)
_SECRET_NAME = re.compile(
    r"(^| )(pass(word|wd|phrase|code)?|pwd|secret|credential|authorization|auth|cookie|jwt|bearer|otp|pin"
    r"|cvv|cvc|ssn|card number|(api|access|secret|private|license|signing|encryption|subscription) ?key"
    r"|(master|account|session|ssh) ?key|(auth|access|api|refresh) token"
    r"|\w+(password|secret))s?( (value|hash|header|confirmation))?$"
    r"|(?<!page )(?<!next )(?<!continuation )(?<!pagination )token$"
)
# Shapes that LangSmith's rules leave out. Group 1, where there is one, is kept.
_MORE_SHAPES = (
    r"()-----BEGIN [A-Z0-9 ]*PRIVATE KEY[\s\S]*",
    r"()\bhf_[A-Za-z0-9]{30,}",
    r"(?i)(--(?:password|passwd|token|secret|api-key)[ =]['\"]?)[^\s'\"]+",
    r"(\bcurl\b[^|;\n]{0,300}?\s(?:-u|--user)\s*['\"]?[^\s:'\"]+:)[^\s'\"]+",
    r"(?i)(\b(?:password|passphrase|identified by)(?: is| to)? ['\"])[^'\"\n]+(?=['\"](?!\w))",
    r"(?i)(\bmy (?:password|passphrase|pin) is:? )[^\s'\"]*[^\s'\".,]",
    r"(?i)((?:\b|_)(?:pass|password|passwd|pwd|secret|accountkey)=)[^\s'\"&;]+",
    r"(?i)([?&](?:key|sig|signature|x-amz-signature)=)[^\s'\"&#]{12,}",
    r"(\bmysql(?:dump|admin)? (?:[^|;\n]{0,200}? )?-p['\"]?)[^\s'\"]+",
    r"(\b(?:sshpass|docker login) (?:[^|;\n]{0,200}? )?-p ?['\"]?)[^\s'\"]+",
)


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(words_of_name(name)))


def secrets_in(text: str) -> set[str]:
    """The parts of the text that have the shape of a credential."""
    found = set()
    for pattern, replacement in _shapes_in(text):
        for match in pattern.finditer(text):
            before, _, after = match.expand(replacement).partition(REDACTED)
            found.add(match[0][len(before) : len(match[0]) - len(after)])
    return found - {REDACTED, ""}


def redact(text: str, known: frozenset[str] = frozenset()) -> str:
    """The text without credentials, and without the known secrets in the spellings that errors use."""
    spellings = {
        spelling
        for secret in known.union(*map(_CREDENTIAL_PART.findall, known))
        if len(secret) >= _SHORTEST_ECHO
        for spelling in (secret, repr(secret)[1:-1], json.dumps(secret)[1:-1], quote(secret, safe=""))
    }
    for spelling in sorted(spellings, key=lambda each: (-len(each), each)):
        text = text.replace(spelling, REDACTED)
    for pattern, replacement in _shapes_in(text):
        text = pattern.sub(replacement, text)
    return text


def redact_together(texts: Sequence[str]) -> list[str]:
    """The texts without their secrets. One that is recognised in any of them is removed from all."""
    secrets: set[str] = set()
    for text in texts:
        secrets |= secrets_in(text) | {
            *filter(_passes_luhn, _CARD.findall(text)),
            *_SAID_SECRET.findall(text),
        }
    # A short secret is removed only where it was said, since the same digits may mean anything elsewhere.
    unsaid = (_SAID_SECRET.sub(lambda said: said[0].removesuffix(said[1]) + REDACTED, text) for text in texts)
    return [redact(text, frozenset(secrets)) for text in unsaid]


def _passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


def redact_within(value: Any, secrets: frozenset[str]) -> Any:
    if isinstance(value, dict):
        return {key: redact_within(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_within(item, secrets) for item in value]
    return redact(value, secrets) if isinstance(value, str) else value


@functools.lru_cache(maxsize=256)  # A run's task and a call's values come by several times.
def _shapes_in(text: str) -> list[tuple[re.Pattern[str], str]]:
    return [shape for shape in _shapes() if shape[0].search(text)]


@functools.cache
def _shapes() -> list[tuple[re.Pattern[str], str]]:
    # Imported at first use, as it takes about as long as the rest of the package.
    from langsmith.anonymizer import DEFAULT_SECRET_RULES, SECRET_PLACEHOLDER

    maintained = [
        (rule["pattern"], (rule["replace"] or SECRET_PLACEHOLDER).replace(SECRET_PLACEHOLDER, REDACTED))
        for rule in DEFAULT_SECRET_RULES
    ]
    return maintained + [(re.compile(shape), rf"\g<1>{REDACTED}") for shape in _MORE_SHAPES]
