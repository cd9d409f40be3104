"""What an error text is about, whatever ids, times and paths it holds."""

import ast
import json
import re
from typing import Any

from ...util.words import whole_word
from ..calls.call import leaves

QUOTED = re.compile(
    r"(?<!\w)'([^'\n]{0,300})'|\"([^\"\n]{0,300})\"|`([^`'\n]{0,300})[`']"
    r"|[\u2018\u201c]([^\u2019\u201d\n]{0,300})[\u2019\u201d]"
)

_SIGNATURE_WORDS = 20
_OPENING_QUOTE = re.compile(r"(?<=\s)[`'\"]")
_PLAIN_NAME = re.compile(r"[\w .,&/-]+")
_MESSAGE_KEY = re.compile(
    r"errors?|message|msg|detail|reason|code|status|type|stderr|title|err(or)?_?(messages?|msg|text|description)"
)
_NAMES_WHAT_FOLLOWS = re.compile(r"\b(no such|unknown|undefined|missing|invalid) \w+$")
_XML_TAG = re.compile(r"<[^<>]{1,200}>")
_EXCEPTION_LINE = re.compile(r"^[A-Za-z_][\w.]*(?::.*)?$", re.MULTILINE)
_EXCEPTION_REPR = re.compile(r"^(?:Error: )?(\w+)\((['\"])(.*)\2,?\)$")
_PAGE_TITLE = re.compile(r"(?is)<(?:!doctype|html).{0,2000}?<(?:title|h1)[^>]{0,100}>([^<]{1,200})<")
# A first line that only announces the error.
_HEADING = re.compile(
    r"(?i):$|^(\w+: )?(command |process )?(failed with |exit(ed)?( with)? |return)?"
    r"(exit )?(code|status):? -?\d+\.?$|^\w+: \(\d+\)$"
)
_VALIDATION = re.compile(r"(.*\d+ validation errors? for .*)\n(\S+)\n +([^\n\[]+)")
_STATUS = r"(4[0-5]\d|5[0-2]\d)\b(?! (?:characters|chars|bytes|tokens|items|rows|results|ms)\b)"
_HTTP_STATUS = re.compile(
    r"(?i)(?:\bhttp\w*(?:/[\d.]+)?(?: error)?|\bstatus(?:[ _]?code)?|\b(?:error[ _])?code|error|exception"
    rf"|\breturned|\bresponse|^\w+:)\W{{1,3}}{_STATUS}|^\W*{_STATUS}(?=\W*(?:[a-z]|$))"
)
_CALENDAR = (
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?"
    r"|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|[ap]m"
)
# [!-~] is ASCII: in a script without spaces, a number must not take the sentence with it.
_DETAIL = re.compile(
    r"\w+://\S+|\S+@\S+|\S*[/\\]\S*[^\s:,]|[!-~]*\d[!-~]*|\b\w+(?:\.\w+)+|\b[a-f]{8,}\b|[\[{].*[\]}]"
    rf"|\b(?:{_CALENDAR})\b"
)
_RANDOM_ID = re.compile(r"\b[a-z]{2,6}_(?=(?:[a-z]*[A-Z]){2})[A-Za-z]{8,}\b")


def gist(error: str) -> str:
    """The line that says what went wrong."""
    error = error.strip()
    is_a_traceback = "Traceback (most recent call last)" in error or error.startswith('File "')
    if is_a_traceback and (raised := _EXCEPTION_LINE.findall(error)):
        error = str(raised[-1])
    if title := _PAGE_TITLE.search(error):
        return f"{error[: title.start()]} {title[1]}".strip().replace("\n", " ")
    if re.match(r"(?i)<(\?xml|error)", error):
        error = " ".join(_XML_TAG.sub(" ", error).split())
    if invalid := _VALIDATION.match(error):
        return ": ".join(part.strip() for part in invalid.groups())
    first, _, rest = error.partition("\n")
    first = _EXCEPTION_REPR.sub(r"\1: \3", first.strip())
    before, brace, body = first.partition("{")
    if brace and (message := _message_in(f"{brace}{body}") or _message_in(f"{brace}{body}\n{rest}")):
        return before + message
    if rest and _HEADING.search(first):
        first += " " + rest.strip().partition("\n")[0]
    return first


def signature(error: str, args: dict[str, Any]) -> str:
    """What the failures of one lesson have in common: the gist, less all that is particular to a call."""
    line = gist(error)
    status = http_status(line)
    values = [value.lower() for _, value in leaves(args) if isinstance(value, str)]
    echoed = "\n".join(values)

    def unquoted(found: re.Match[str]) -> str:
        # A quoted sentence is the message itself, unless it only repeats the call.
        inside = found[found.lastindex or 0]
        return inside if inside.count(" ") > 2 and inside not in echoed else " "

    line = QUOTED.sub(unquoted, _without_long_quote(_RANDOM_ID.sub(" ", line).lower(), echoed))
    for value in sorted(values, key=len, reverse=True):
        if len(value) > 1 and value in line:
            line = re.sub(whole_word(value), " ", line)
    # "no such column: total" names its subject as a clause of its own.
    clauses = line.split(": ")
    if len(clauses) > 1 and _NAMES_WHAT_FOLLOWS.search(clauses[-2]) and clauses[-1].strip().isidentifier():
        clauses.pop()
    clauses = [clause for clause in clauses if not _is_word_of(clause.strip(), echoed)]
    words = re.findall(r"\w+", " ".join(map(_without_details, " ".join(clauses).splitlines())))
    return " ".join([*filter(None, [status]), *words[:_SIGNATURE_WORDS]])


def _without_long_quote(line: str, echoed: str) -> str:
    """The line up to where it quotes a passage of the call, which may hold anything and run on for lines."""
    for opening in _OPENING_QUOTE.finditer(line[:300]):
        passage = line[opening.end() :].partition(opening[0])[0].strip()[:60]
        is_closed = opening[0] in line[opening.end() :]
        # What is said after a name, as in "File 'My notes' is locked", tells the kind of error.
        is_a_name = " " not in passage or (opening[0] != "`" and _PLAIN_NAME.fullmatch(passage))
        if not (is_closed and is_a_name) and "".join(passage.split()) in "".join(echoed.split()):
            return line[: opening.start()]
    return line


def http_status(line: str) -> str:
    found = _HTTP_STATUS.search(line)
    return found[1] or found[2] if found else ""


def _without_details(line: str) -> str:
    # No word is this long, and on one that is, the patterns would take quadratic time.
    return _DETAIL.sub(" ", re.sub(r"[!-~]{120,}", " ", line))


def _is_word_of(clause: str, text: str) -> bool:
    return clause.isidentifier() and re.search(rf"\b{clause}\b", text) is not None


def _message_in(body: str) -> str:
    """The message of an error body in JSON, or in the Python literal that client libraries print."""
    # Python would warn of an unknown escape.
    body = re.sub(r"\\(.)", lambda escape: escape[0] if escape[1] in "\"'\\nu" else " ", body)
    for parse in (json.loads, ast.literal_eval):
        try:
            fields = list(leaves(parse(body)))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        named = [(str(path).rpartition(".")[2].removesuffix("[]").lower(), value) for path, value in fields]
        return ", ".join(f"{name} {value}" for name, value in named if _MESSAGE_KEY.fullmatch(name) and value)
    return ""
