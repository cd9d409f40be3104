"""The part of an error that was written for a reader, without its wrapping."""

import re
from typing import Any

from ..calls.call import leaves
from ..failures.bodies import fields_in
from ..failures.signature import gist

_MAX_LINES = 3
_MAX_LENGTH = 600

_PREFIX = re.compile(
    r"(?:(?i:error(?: executing \w+)?|fatal|invalid arguments|bad request|unprocessable \w+)(?: \d{3})?: *"
    r"|HTTP \d{3}: *|\d{3} \w+ Error: *|(?:\w+\.)*\w+(?:Error|Exception): *|\((?:\w+\.)+\w+\) *"
    r"|An error occurred \(\w+\) when calling the \w+ operation: *)+"
)
_REPR = re.compile(r"(?:Error: )?\w+\((['\"])(.*)\1,?\)", re.DOTALL)
_TRAILER = re.compile(
    r"(?i)\[SQL:|\[parameters:|\(background on|\(?exit code|for (further|more) info|caused by "
)
_LONG_QUOTATION = re.compile(r"`[^`]*`")
_PYDANTIC = re.compile(r"\n(\S+)\n +([^\n]+?)(?: \[type=[^\n]*)?(?=\n|\Z)")
_SENTENCES = re.compile(r"error\w*|message|msg|detail|details|title|reason|hint|stderr")
_OPTIONS = re.compile(r"(allowed|valid|supported|accepted|expected)(_?\w+)?|enum|options|choices")


def message_in(error: str) -> str:
    error = error.strip()
    if "Traceback (most recent call last)" in error or re.search("(?i)<(!doctype|html)", error[:200]):
        error = gist(error)
    if found := _REPR.fullmatch(error):
        error = found[2].replace("\\n", "\n")
    if re.match(r"[^\n]*\d+ validation errors? for ", error):
        return "\n".join(_about(field, said) for field, said in _PYDANTIC.findall(error)[:_MAX_LINES])
    error = _without_prefix(error)
    if fields := fields_in(error.partition("\n(exit code")[0]):
        error = "\n".join(map(_without_prefix, _sentences_in(dict(fields))))
    error = _LONG_QUOTATION.sub(lambda found: "`…`" if "\n" in found[0] else found[0], error)
    lines = [line for line in map(str.strip, error.splitlines()) if line and not _TRAILER.match(line)]
    return "\n".join(lines[:_MAX_LINES])[:_MAX_LENGTH]


def _about(field: str, said: str) -> str:
    if said.lower().startswith(f"{field.lower()} "):
        return said
    field = field.rpartition(".")[2] if not field.rpartition(".")[2].isdigit() else field.partition(".")[0]
    return said if not field else f"{field} is required" if said == "Field required" else f"{field}: {said}"


def _without_prefix(text: str) -> str:
    return text[found.end() :] if (found := _PREFIX.match(text)) else text


def _sentences_in(value: Any) -> list[str]:
    """What a JSON error says, each after the field that it is about."""
    if isinstance(value, list):
        return [sentence for item in value for sentence in _sentences_in(item)]
    if not isinstance(value, dict):
        return [value] if isinstance(value, str) else []
    about = [
        leaf for key in ("loc", "field", "param", "parameter") for _, leaf in leaves(value.get(key), key)
    ]
    label = next((name for name in reversed(about) if isinstance(name, str)), "")
    sentences = []
    for key, item in value.items():
        if _SENTENCES.fullmatch(str(key).lower()):
            # A short code such as `invalid_amount` is words too.
            said = [each if " " in each else each.replace("_", " ") for each in _sentences_in(item)]
            sentences += [_about(label, each) for each in said or _by_field(item)]
        elif _OPTIONS.fullmatch(str(key).lower()) and isinstance(item, list | str):
            sentences.append(_about(label, f"expected {item if isinstance(item, str) else _one_of(item)}"))
    return sentences


def _by_field(errors: Any) -> list[str]:
    """As Django and Rails write them: {"amount": ["must be positive"]}."""
    pairs = leaves(errors) if isinstance(errors, dict) else ()
    return [
        _about(path.removesuffix("[]"), said) for path, said in pairs if isinstance(said, str) and " " in said
    ]


def _one_of(options: list[Any]) -> str:
    return "one of " + ", ".join(map(str, options))
