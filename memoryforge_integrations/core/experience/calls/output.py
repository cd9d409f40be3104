"""What is kept of the result of a call that did not fail.

Nothing tells a fetched secret from an id, and what is learned from a result are its words and names. So
no id, address or long number is kept, and no result that has to do with credentials.
"""

import re

from ...redaction import REDACTED, is_random, is_secret_name, mentions_secrets
from ...util.digests import digest
from ...util.words import words_of_name
from .call import MAX_OUTPUT, Call, ends_of, leaves

_SHORT_VALUE = 200
_WORD = re.compile(r"""[^\s"'`,;:()\[\]{}<>=|/\\]{7,}""")
_MAY_BE_OPAQUE = re.compile(r"[\d!@#$%^&*+]|[a-z][A-Z]")
_OPAQUE = re.compile(r"[A-Za-z]\d|\d[A-Za-z]|\w[!@#$%^&*+]+\w|[A-Za-z]-\d\d|\d{7}|\d{3}-\d{4}")
_PLAIN = re.compile(r"[\w.-]+\.[a-z]{1,4}|\d{4}-\d\d-\d\dT\d\d|[\d.]+Z|-?\d+\.\d+")  # A file, time or amount.
_SOURCE = re.compile(
    r"\.(?:env|netrc|pgpass|npmrc|pem)\b|id_(?:rsa|ed25519)|\bvault\b|\bprintenv\b|/etc/shadow"
    r"|(?:auth|access|get|create)[ -]token|\b[A-Z_]{0,40}_(?:TOKEN|KEY|PASS)\b"
)
_HAS_WORDS = re.compile(r"(?:^|[_.-])[a-z]{4,}[_.-]")
_FETCHES = re.compile(r"\b(?:get|read|fetch|retrieve|reveal|show|access|create|generate|issue|rotate)\b")


def kept_output(call: Call, output: str) -> str:
    if output and (_is_about_secrets(call) or any(map(mentions_secrets, ends_of(output, MAX_OUTPUT)))):
        return REDACTED
    return _WORD.sub(lambda word: _without_value(word[0]), call.clean(output, MAX_OUTPUT))


def fetched_secrets(call: Call, output: str) -> set[str]:
    """What a call such as `get_secret` has returned, which later calls may pass under any name."""
    if not output or not _is_about_secrets(call):
        return set()
    words = {word.rstrip(".") for text in ends_of(output, MAX_OUTPUT) for word in _WORD.findall(text)}
    found = {word for word in words if is_random(word) and not _HAS_WORDS.search(word)}
    is_all_of_it = is_secret_name(call.tool) and _FETCHES.search(words_of_name(call.tool))
    if len(output) <= _SHORT_VALUE and (
        is_all_of_it or (_WORD.fullmatch(output.strip()) and _OPAQUE.search(output))
    ):
        found.add(output.strip().strip('"'))
    return found


def mark_of(word: str) -> str:
    """What stands for an id. Twelve bits tell whether a run has seen it, and are too few to recover it."""
    return f"value#{digest(word)[:3]}"


def _without_value(text: str) -> str:
    word = text.rstrip(".")
    if (
        not _MAY_BE_OPAQUE.search(word)
        or _PLAIN.fullmatch(word)
        or not (_OPAQUE.search(word) or is_random(word))
    ):
        return text
    return f"[{mark_of(word)}]{text[len(word) :]}"


def _is_about_secrets(call: Call) -> bool:
    short = [value for _, value in leaves(call.args) if isinstance(value, str) and len(value) <= _SHORT_VALUE]
    return is_secret_name(call.tool) or any(
        mentions_secrets(text) or _SOURCE.search(text) for text in (call.tool, *short)
    )
