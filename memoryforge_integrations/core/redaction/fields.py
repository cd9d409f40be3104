"""Which fields of a mapping hold a secret, by their own names or by what the other fields say."""

import re
from collections.abc import Mapping
from typing import Any

from ..util.words import words_of_name
from .names import Secrecy, is_secret_name, mentions_secrets, secrecy_of
from .values import fits, is_stand_in

# A header, a variable or a form's field is often given as {"name": ..., "value": ...}.
_NAMING = re.compile(r"(\w+ )?(name|key)|header|variable|var|path|id|type|kind")
_POINTING = re.compile(r"(\w+ )?(selector|element|locator|label|field)|xpath|css|placeholder|target")
_ENTERED = re.compile(r"(\w+ )?value|text|keys|input|string data|data")
_CONTROL = re.compile(r"( (input|field|box|textbox|text|entry))+$")
# Under a name such as `auth` or `credentials`, these choose a way and are no secret.
_SETTING = re.compile(
    r"(?i)oauth[12]?|(basic|digest|bearer|token)([_ -]?(auth|token))?|ntlm|kerberos|api[_-]?key"
    r"|same-origin|include|omit|yes|no"
)
_STATEMENTS = ("sql", "query", "statement")
_PARAMETERS = ("params", "parameters", "args", "values", "bindings")


def secret_fields(fields: Mapping[str, Any], owner: str = "") -> set[str]:
    """`owner` names the tool whose arguments they are, such as `set_secret`."""
    hidden = {name for name, value in fields.items() if _is_secret(name, value)}
    if entered := [name for name in fields if _ENTERED.fullmatch(words_of_name(name))]:
        labels = (_is_a_label(words_of_name(name), value) for name, value in fields.items())
        if is_secret_name(owner) or any(labels):
            hidden.update(entered)
    statements = (fields[name] for name in _STATEMENTS if isinstance(fields.get(name), str))
    if (given := fields.keys() & _PARAMETERS) and any(map(mentions_secrets, statements)):
        hidden |= given
    return hidden


def _is_secret(name: str, value: Any) -> bool:
    if not (secrecy := secrecy_of(name)):
        return False
    if not isinstance(value, str | int):
        return secrecy >= Secrecy.LIKELY
    if _SETTING.fullmatch(str(value)) or (name == "pwd" and str(value).startswith("/")):
        return False
    if isinstance(value, int):
        return secrecy is Secrecy.CERTAIN or (secrecy is Secrecy.LIKELY and value >= 1000)
    if secrecy is Secrecy.LIKELY:
        return (len(value) >= 6 and not is_stand_in(value)) or fits(value, secrecy)
    return secrecy is Secrecy.CERTAIN or fits(value, secrecy)


def _is_a_label(words: str, value: Any) -> bool:
    if not isinstance(value, str) or len(value) > 200:
        return False
    if _POINTING.fullmatch(words):
        return mentions_secrets(value) or is_secret_name(_CONTROL.sub("", words_of_name(value)))
    return bool(_NAMING.fullmatch(words)) and is_secret_name(value)
