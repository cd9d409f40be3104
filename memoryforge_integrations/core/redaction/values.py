"""How much a value looks like a secret, whatever its name."""

import re

from .names import Secrecy

REDACTED = "[REDACTED]"

_SWITCH = re.compile(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[^\W\d_]")
_SIGN = re.compile(r"[!@#$%^&*+?~]\w|\w[!@#$%^&*+~]")
_UNBROKEN = re.compile(r"[A-Za-z0-9]{16}")
_FILE = re.compile(
    r"(?:~|\.{1,2})?/[a-z_.][\w.-]*/[\w./-]*|[\w./-]+\.(?:pem|key|json|txt|ya?ml|py|csv|pdf|png)"
)
# What stands for a secret: a variable, a template's field, a mask, or the hint of a manual.
_STAND_IN = re.compile(
    r"\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$\d|\$[({].*|\{\{.*|\{[\w.]*[}(\[].*|<[\w .:-]*>?"
    r"|%\(?\w*\)?s|%\w+%|:[a-z_]+"
    r"|\[(?:REDACTED|MASKED)\w*\]?|[\W_]*|[xX]{3,}|(?i:your[_ -][a-z_ -]+|null|none|nil|true|false|undefined)"
)


def is_stand_in(value: str) -> bool:
    return bool(_STAND_IN.fullmatch(value[:200]))


def is_random(value: str) -> bool:
    """Whether it switches between cases and digits too often for a name that someone chose."""
    if len(value) < 12 or _FILE.fullmatch(value[:200]):
        return False
    switches = len(_SWITCH.findall(value))
    if not _DIGIT.search(value):
        return switches >= len(value) / 5
    return switches >= max(3, len(value) / 8) or (switches > 0 and bool(_UNBROKEN.search(value)))


def is_unlike_a_word(value: str) -> bool:
    """A password such as "hunter2" or "s#cret", where "expired" and "user_name" are not."""
    if len(value) < 6 or " " in value or _FILE.fullmatch(value[:200]):
        return False
    return bool(_LETTER.search(value) and (_DIGIT.search(value) or _SIGN.search(value))) or is_random(value)


def fits(value: str, secrecy: Secrecy) -> bool:
    """Whether a value is a secret, given how sure its name is."""
    if secrecy is Secrecy.NONE or is_stand_in(value):
        return False
    if secrecy is Secrecy.LIKELY:
        return is_unlike_a_word(value) or (len(value) >= 4 and value.isdigit()) or len(value) >= 16
    return secrecy is Secrecy.CERTAIN or (" " not in value and is_random(value))
