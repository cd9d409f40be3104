"""Secrets that follow their name in a text: in code, settings, headers, options, SQL or a sentence.

Each pattern is tried at one place and reads a bounded stretch, unless it finds a secret that is then
passed over. So the time is linear in the text's length.
"""

import re
from collections.abc import Iterator

from .names import STEMS, Secrecy, secrecy_of
from .values import fits, is_random, is_stand_in, is_unlike_a_word

Span = tuple[int, int]

_JUDGED = 80  # Characters of a word.

BREAK = "\x1f"  # Stands for an escaped line break or tab. It counts as white space.
QUOTE = r"""\\{0,7}["'`]"""

_STEM = re.compile("|".join(STEMS))
_REST_OF_NAME = re.compile(r"[A-Za-z0-9_-]{0,40}+(?: (?:number|code|phrase|key)\b)?")
# Matched on the reversed text. The word before counts too, as in "API key".
_START_OF_NAME = re.compile(r"[\w-]{0,40}+(?P<before> [A-Za-z]{2,12}\b)?")
_CLOSE = rf"(?:{QUOTE})?[\])]?"
_LINK = re.compile(
    rf"(?i)(?P<field>{_CLOSE}[\s,;/]{{1,40}}(?:[\w-]{{1,20}}{_CLOSE}[:=] ?\S{{1,40}}\s{{1,40}})??"
    rf"(?:--(?:value|body)[ =]|(?:{QUOTE})?(?:parameter)?value{_CLOSE}(?: ?: ?|=)))"
    rf"|(?P<typed>(?:{QUOTE})?\]?(?:{QUOTE})?\)\.(?:fill|type|send_?keys)\()"
    rf"|(?P<block>: [|>]-?\s{{1,40}})"
    rf"|(?P<assigned>(?:: ?(?:str|string) (?==))?{_CLOSE}\*{{0,2}}[ \t]{{0,40}}"
    rf"(?:=>|:=|={{1,3}}|[:\uff1a]|%3D)\*{{0,2}}[ \t]{{0,40}})"
    rf"|(?P<argument>(?:{QUOTE})?\]?{QUOTE}, ?(?={QUOTE}))"
    rf"|(?P<element>>(?=[^<>\n]{{1,300}}</))"
    rf"|(?P<said>(?: (?:for|to|of|on) [^\n:,]{{1,40}}?)?"
    rf"(?:(?: (?:is now|is|was|to|provided|ist|es|est)\b:?|:|['\u2019]s) |是))"
    rf"|(?P<below>:?[\r\n{BREAK}]{{1,4}})"
    rf"|(?P<next>[ \t]{{1,40}}|\((?={QUOTE}))"
)
# A quoted value ends at the same quote, escaped as often.
_QUOTED = re.compile(rf"[bfrEN]?({QUOTE})((?:(?!\1)[^\n]|(?<=\\)\1)*+)(\1)?")
_BARE = re.compile(
    rf"""(?:(?![&;,](?:[\w.-]{{1,40}}=|&|\s|$)|%26|{QUOTE}|</)[^\s\uff0c\u3002]){{1,{_JUDGED}}}+"""
)
_REST_OF_LINE = re.compile(rf"""(?:(?!{QUOTE})[^\n\r{BREAK}])*+""")
_ELEMENT = re.compile(r"[^<]*")
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token|bot|digest|negotiate|api-?key|key|ssws) +")
_GROUP = re.compile(r"(?:\w{0,20}\(|[\[{])[^\])}]{0,500}")
_IN_A_GROUP = re.compile(r"""["']([^\s"'\\]{6,})\\*["'](?! ?:)""")
_COOKIE = re.compile(rf"([\w.-]{{1,60}}+)(?:=((?:(?!{QUOTE})[^\s;])*+))?(; ?)?")
_COOKIE_SETTINGS = ("path", "domain", "expires", "max-age", "samesite")
_CODE = re.compile(
    r"[A-Za-z_][A-Za-z_.]*(?:\d\d\.[a-z0-9_]+)?[(\[](?:[a-z_.]*(?:[()\[\],].*)?)"
    r"|(?:self|this|cls|os|settings|config|args|request|req|process|env|var|user)\.[A-Za-z_.]+|[(\[{-].*"
)
_CALL = re.compile(r"[A-Za-z_][\w.]*[(\[]")
_IDENTIFIER = re.compile(r"[A-Za-z_.]+")
_PUNCTUATION = ".,;:)]}\\"
# How an error or a schema goes on after the name. Without quotes, so may any sentence.
_COMPLAINT = re.compile(
    r"(?i)(?:is|was|not|must|should|can(?:not|'t)?|has|does|this field|too|please|required|missing|invalid"
    r"|incorrect|wrong|expired|empty|optional|unknown|denied|failed|error|none|ok|yes|no"
    r"|str|string|text|int|integer|bool|boolean|bytes|any|varchar|secretstr|include|omit|same-origin)"
    r"(?:[\s,.(]|$)"
)
_SENTENCE = re.compile(
    r"(?i)(?:the|an?|this|that|your|my|field|value|in|on|at|still|now|also|very|being|weak|same"
    r"|correct(?! \w)|changed|set|reset|stored|saved|enter|use)(?:[\s,.]|$)"
)
_OPTION = re.compile(r"-{1,2}[A-Za-z][\w-]*")
_SETTER = re.compile(r"(?:(?:config\w* set|SET|setx|ENV|login \S+) \S*|requirepass|masterauth)\Z")
_CALL_WITH_A_VALUE = re.compile(r"(?i)(?:fill|type|set\w*|put\w*|define|env\w*(?:\.get)?|header)\([^(),]*\Z")
_MINE = re.compile(r"(?i)\b(?:my|our|the)(?: [\w-]+){0,2} \Z")
_MY = re.compile(r"(?i)\b(?:my|our)(?: [\w-]+){0,2} \Z")
_PHRASE = re.compile(r"\w{3,20}+(?: (?!and|but)\w{3,20}+){2,5}(?! )")
_LINE_START = re.compile(rf"(?:\A|[\n{BREAK}])[ \t-]*\Z")


def named_secrets(text: str, lowered: str) -> Iterator[Span]:
    position = 0
    while stem := _STEM.search(lowered, position):
        position = _end(_REST_OF_NAME, text, stem.end())
        if not (link := _LINK.match(text, position)):
            continue
        start, secrecy = _name_at(text, stem.start(), position)
        if secrecy:
            for span in _values(text, start, link, secrecy):
                position = span[1]
                yield span


def value_at(text: str, position: int) -> tuple[Span, bool]:
    """The span of the word or quoted text that begins here, and whether it is quoted."""
    if quoted := _QUOTED.match(text, position):
        # With no closing quote it was cut short, unless the quote closed something else.
        if quoted[3] or quoted[2][:1].isalnum():
            return quoted.span(2), True
        return (position, position), False
    return (position, _end(_BARE, text, position)), False


def to_its_end(text: str, span: Span) -> Span:
    """A word is judged by its start. Once that is a secret, so is the rest."""
    start, end = span
    while end - start >= _JUDGED - 8 and (rest := _BARE.match(text, end)):
        end = rest.end()
    return start, end


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    return found.end() if (found := pattern.match(text, position)) else position


def _name_at(text: str, stem: int, end: int) -> tuple[int, Secrecy]:
    found = _START_OF_NAME.match(text[max(stem - 60, 0) : stem][::-1])
    assert found
    start = stem - len(found[0]) + len(found["before"] or "")
    alone = secrecy_of(text[start:end])
    if not found["before"] or alone is Secrecy.CERTAIN or not text[start:end].replace(" ", "").isalpha():
        return start, alone
    together = secrecy_of(text[stem - len(found[0]) : end].lower())
    return start, together if alone or together is Secrecy.CERTAIN else alone


def _values(text: str, start: int, link: re.Match[str], secrecy: Secrecy) -> Iterator[Span]:
    name, at = text[start : link.start()], link.end()
    if link.lastgroup == "element":
        span, is_quoted = (at, _end(_ELEMENT, text, at)), True
    elif link.lastgroup == "assigned" and (group := _GROUP.match(text, at)):
        if secrecy >= Secrecy.LIKELY:
            items = _IN_A_GROUP.finditer(text, at, group.end())
            yield from (each.span(1) for each in items if is_unlike_a_word(each[1]) and not each[1].isupper())
        span, is_quoted = value_at(text, at)
    else:
        span, is_quoted = value_at(text, at)
    if "cookie" in name.lower():
        if "=" in text[slice(*span)]:
            yield from _cookies(text, span[0])
            return
        secrecy = min(secrecy, Secrecy.LIKELY)
    if link.lastgroup not in ("said", "next") and (scheme := _SCHEME.match(text, span[0])):
        span = (scheme.end(), span[1] if is_quoted else _end(_BARE, text, scheme.end()))
        if not fits(text[slice(*span)], Secrecy.LIKELY) and not text[slice(*span)].endswith("="):
            return
    if not is_quoted:
        span = (span[0], span[0] + len(text[slice(*span)].rstrip(_PUNCTUATION)))
    if span[0] < span[1] and not is_stand_in(text[slice(*span)]):
        yield from _judged(text, start, link, secrecy, span, is_quoted)


def _judged(
    text: str, start: int, link: re.Match[str], secrecy: Secrecy, span: Span, is_quoted: bool
) -> Iterator[Span]:
    """The span, if the value is a secret. The looser its tie to the name, the more it must look like one."""
    name, value, kind = text[start : link.start()], text[slice(*span)], link.lastgroup
    before, is_certain = text[max(start - 60, 0) : start], secrecy is Secrecy.CERTAIN
    is_a_pin = (
        value.replace("-", "").isdigit() and len(value) >= 3 and (is_certain or name.lower().endswith("pin"))
    )
    speaks_for_itself = is_a_pin or (
        is_unlike_a_word(value) if secrecy >= Secrecy.LIKELY else fits(value, secrecy)
    )
    if not is_quoted and _is_code(text[span[0] : _end(_BARE, text, span[0])], link[0]):
        return
    if (
        _COMPLAINT.match(value)
        and (not is_quoted or " " in value or value.islower())
        and not is_random(value)
    ):
        return
    if not (is_quoted or speaks_for_itself) and (len(value) < 3 or _SENTENCE.match(text, span[0])):
        return
    if kind == "below":
        found = secrecy >= Secrecy.LIKELY and is_random(value) and _ends_a_clause(text, span[1])
    elif kind == "argument":
        found = bool(_CALL_WITH_A_VALUE.search(before)) and fits(value, secrecy)
    elif kind == "field" or (kind == "next" and (_OPTION.fullmatch(name) or _SETTER.search(before + name))):
        found = fits(value, secrecy)
    elif kind in ("said", "next"):
        if kind == "next" and not (
            is_certain or is_a_pin or is_random(value) or name.lower().endswith("token")
        ):
            return  # "Pin" and "pass" are verbs too.
        is_a_password = is_certain and "pass" in name.lower()
        is_told = link[0].endswith(("is ", "is: ")) and _MINE.search(before) and _ends_a_clause(text, span[1])
        if (
            is_a_password
            and link[0] == " is "
            and _MY.search(before)
            and not (is_quoted or speaks_for_itself)
        ):
            phrase = _PHRASE.match(text, span[0])
            span, is_told = (phrase.span(), True) if phrase else (span, is_told)
        found = bool(is_a_password and (is_quoted or is_told)) or (
            speaks_for_itself and (is_a_password or not is_a_pin or kind == "said" or name.isupper())
        )
    elif is_quoted or speaks_for_itself or not is_certain:
        found = fits(value, secrecy) and (is_quoted or speaks_for_itself or link[0] == "=")
        found = found and (is_quoted or not _IDENTIFIER.fullmatch(value) or is_random(value))
    elif link[0] in ("=", "%3D"):  # A plain word, which in code is a variable.
        found = value != name and not text.startswith((",", ")"), span[1])
    elif _LINE_START.search(before) and ":" in link[0]:
        span = (span[0], _end(_REST_OF_LINE, text, span[0]))
        found = not text[slice(*span)].endswith((",", ")", ":", ";", "{"))
    else:
        found = value != name and _ends_a_clause(text, span[1]) and not text.startswith(")", span[1])
    if found:
        yield span if is_quoted else to_its_end(text, span)


def _is_code(word: str, link: str) -> bool:
    return bool(("= " in link and _CALL.match(word)) or (_CODE.fullmatch(word) and not is_random(word)))


def _ends_a_clause(text: str, position: int) -> bool:
    return not text.startswith(" ", position) or text.startswith((" and ", " but ", " so "), position)


def _cookies(text: str, position: int) -> Iterator[Span]:
    secrecy = Secrecy.CERTAIN  # Later ones may be settings, such as "theme=dark".
    while cookie := _COOKIE.match(text, position):
        position = cookie.end()
        is_a_secret = cookie[2] and cookie[1].lower() not in _COOKIE_SETTINGS and fits(cookie[2], secrecy)
        yield cookie.span(2) if is_a_secret else (position, position)
        if not cookie[3]:
            break
        secrecy = Secrecy.LIKELY
