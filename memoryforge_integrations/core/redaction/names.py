"""Which names of an argument, a variable or a header say that their value is a secret."""

import enum
import functools
import re

from ..util.words import words_of_name


class Secrecy(enum.IntEnum):
    NONE = 0
    POSSIBLE = 1  # Such as "key". Only a random value is a secret.
    LIKELY = 2  # Such as "token", which is also a coin and a piece of text.
    CERTAIN = 3


_TRANSLATED = "passwort|kennwort|contraseña|senha|mot de passe|wachtwoord|пароль|密码|パスワード|비밀번호"
# Each name below holds one of these, in lower case. They are looked for first, as that is cheap.
STEMS = (
    *("pass", "pw", "secret", "cred", "auth", "cookie", "jwt", "bearer", "token", "key", "sess", "sig"),
    *("otp", "pin", "cvv", "cvc", "ssn", "card", "code", "mnemonic", "phrase", "psk", "_pat", "appid"),
    *(word for word in _TRANSLATED.split("|") if "pass" not in word),
)
_CERTAIN = (
    r"\w*pass(word|wd|phrase)|passcode|pwd?|\w*secret( (string|binary))?|credential|creds|cookie"
    r"|(db|user|admin|root|smtp|mail|ftp|ssh|redis|mysql|pg|store|key|require|login) ?pass|masterauth"
    r"|authorization|psk|jwt|t?otp|cvv|cvc|ssn|(card|cc) ?(number|num)|mnemonic|(seed|recovery) phrase"
    r"|(security|recovery|backup|verification|mfa|otp|pin) code"
    r"|(api|access|secret|private|license|signing|encryption|subscription|master|account|session|ssh) ?key"
    r"|(auth|access|api|refresh|session|bearer|bot|security|private) ?token"
)
_SUFFIX = r"s?( (value|hash|header|confirm|confirmation|data))?$"
_IS_CERTAIN = re.compile(rf"(^| )({_CERTAIN}){_SUFFIX}")
_IS_LIKELY = re.compile(r"(token|(^| )(auth|pass|pin|bearer)s?| pat)( (value|header))?$")
_IS_POSSIBLE = re.compile(
    rf"(^| )(key|appid|sig|signature|session|\w*sess(ion)?id){_SUFFIX}|(^| )({_CERTAIN}|token) "
)
_IS_HARMLESS = re.compile(
    r"(^| )(page|next|continuation|pagination|sync|cursor|request|idempotency|[beu]os|pad|unk|sep|cls|mask"
    r"|max|min|num|unexpected|primary|foreign|sort|partition|range|hash|row|cache|object|public|issue|project"
    r"|routing) (token|key)s?$|(^| )(has|is|use|no|show|needs?|requires|include|allow) \w+$"
    r"| (name|id|file|path|dir|url|uri|endpoint|arn|type|length|count|policy|field|at|version|ref)s?$"
)
_TRANSLATED_NAME = re.compile(rf"(?i)(?:{_TRANSLATED})$")
_MENTION = re.compile(
    rf"pass(?:w(?:or)?d|phrase|code)|secret(?!ar)|credential|(?:api|private|access)[ _-]?key|{_TRANSLATED}"
)


@functools.lru_cache(maxsize=4096)
def secrecy_of(name: str) -> Secrecy:
    words = words_of_name(name)
    if _IS_CERTAIN.search(words) or _TRANSLATED_NAME.search(name):
        return Secrecy.NONE if name in ("PWD", "OLDPWD") else Secrecy.CERTAIN
    if _IS_HARMLESS.search(words):
        return Secrecy.NONE
    is_a_variable = name.isupper() and "_" in name
    if _IS_LIKELY.search(words):
        return Secrecy.CERTAIN if is_a_variable else Secrecy.LIKELY
    if _IS_POSSIBLE.search(words):
        return Secrecy.LIKELY if is_a_variable and words.endswith(" key") else Secrecy.POSSIBLE
    return Secrecy.NONE


def is_secret_name(name: str) -> bool:
    return secrecy_of(name) >= Secrecy.LIKELY


def mentions_secrets(text: str) -> bool:
    return bool(_MENTION.search(text.lower()))
