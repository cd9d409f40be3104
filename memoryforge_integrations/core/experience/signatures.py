"""Reading an error text: what it is about, whatever ids, times and paths it holds, and whether it lasts."""

import json
import re
from enum import Enum, auto
from typing import Any

from .calls import leaves

QUOTED = re.compile(
    r"(?<!\w)'([^'\n]{0,300})'|\"([^\"\n]{0,300})\"|`([^`'\n]{0,300})[`']"
    r"|[\u2018\u201c]([^\u2019\u201d\n]{0,300})[\u2019\u201d]"
)

_SIGNATURE_WORDS = 20
_MESSAGE_KEYS = {"error", "errors", "message", "msg", "detail", "reason", "code", "status", "type", "stderr"}
_EXCEPTION_LINE = re.compile(r"^[A-Za-z_][\w.]*(?::.*)?$", re.MULTILINE)
_EXCEPTION_REPR = re.compile(r"^(?:Error: )?(\w+)\((['\"])(.*)\2,?\)$")
_HTTP_STATUS = re.compile(
    r"(?i)(?:\bhttp\w*(?:/[\d.]+)?(?: error)?|\bstatus(?:[ _]?code)?|\b(?:error[ _])?code|\berror"
    r"|\breturned|\bresponse)\W{1,3}([45]\d\d)\b|^\W*([45]\d\d)\b(?=\W*(?:[a-z]|$))"
)
_DETAIL = re.compile(
    r"\w+://\S+|\S+@\S+|\S*[/\\]\S*[^\s:,]|\S*\d\S*|\b\w+(?:\.\w+)+|\b[a-f]{8,}\b|[\[{].*[\]}]"
    r"|\b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b|\b[ap]m\b"
)
_TIMEOUT = re.compile(
    r"(?i)timed[ -]?out|timeout(error|exception)|(read|connect|write|pool)timeout|^\W*(error\W+)?timeout\W*$"
    r"|\b(request|connection|read|gateway|network|socket|lock|statement|operation|upstream|i/o) timeout"
    r"|timeout (after|exceeded|expired|of|while|waiting|reached)|deadline ?exceeded"
)
_OUTAGE = re.compile(
    r"(?i)rate[ _-]?limit|too many requests|throttl|overloaded|try again (later|in \d)|retry[ -]after"
    r"|temporar(y failure|ily unavailable)|service ?unavailable|bad gateway|internal ?server ?error"
    r"|connect(ion)? ?(reset|refused|aborted|error)|\be(connreset|connrefused|timedout)\b|broken pipe"
)
_PENDING = re.compile(
    r"(?i)\bnot ?(yet )?(ready|finished|completed?|done)\b|\bnot (available|started) yet\b|\bin[ _]progress\b"
    r"|\bstill (running|pending|processing|starting|building|queued|working)\b"
    r"|\b(is|status\W+) ?(pending|queued)\b"
)


class Nature(Enum):
    LASTING = auto()
    TIMEOUT = auto()  # It may be the service's trouble, or the call may ask for too much.
    OUTAGE = auto()  # A rate limit, a 5xx or a lost connection: the service's trouble.
    PENDING = auto()  # The answer to a poll: not ready yet.


def gist(error: str) -> str:
    """The line that says what went wrong."""
    error = error.strip()
    if "Traceback (most recent call last)" in error and (raised := _EXCEPTION_LINE.findall(error)):
        return str(raised[-1])
    if error.startswith("{") and (message := _message_in_json(error)):
        return message
    first, _, rest = error.partition("\n")
    if first.endswith(":"):
        first += " " + rest.strip().partition("\n")[0]
    return _EXCEPTION_REPR.sub(r"\1: \3", first.strip())


def signature(error: str, args: dict[str, Any]) -> str:
    """What the failures of one lesson have in common: the gist, less all that is particular to a call."""
    line = gist(error)
    status = _http_status(line)
    values = [value.lower() for _, value in leaves(args) if isinstance(value, str)]
    echoed = "\n".join(values)

    def unquoted(found: re.Match[str]) -> str:
        # A quoted sentence is the message itself, unless it only repeats the call.
        inside = found[found.lastindex or 0]
        return inside if inside.count(" ") > 2 and inside not in echoed else " "

    line = QUOTED.sub(unquoted, line.lower())
    for value in sorted(values, key=len, reverse=True):
        if len(value) > 1 and value in line:
            line = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", " ", line)
    # "no such column: total" names its subject as a clause of its own.
    clauses = [clause for clause in line.split(": ") if not _is_word_of(clause.strip(), echoed)]
    words = re.findall(r"\w+", _DETAIL.sub(" ", " ".join(clauses)))
    return " ".join([*filter(None, [status]), *words[:_SIGNATURE_WORDS]])


def nature(error: str) -> Nature:
    line = gist(error)
    status = _http_status(line)
    if status == "429" or status.startswith("5") or _OUTAGE.search(line):
        return Nature.OUTAGE
    if status == "408" or _TIMEOUT.search(line):
        return Nature.TIMEOUT
    return Nature.PENDING if _PENDING.search(line) else Nature.LASTING


def _http_status(line: str) -> str:
    found = _HTTP_STATUS.search(line)
    return found[1] or found[2] if found else ""


def _is_word_of(clause: str, text: str) -> bool:
    return clause.isidentifier() and re.search(rf"\b{clause}\b", text) is not None


def _message_in_json(error: str) -> str:
    try:
        body = json.loads(error)
        named = [(path.rpartition(".")[2].removesuffix("[]").lower(), value) for path, value in leaves(body)]
    except (ValueError, RecursionError):
        return ""
    return ", ".join(f"{name} {value}" for name, value in named if name in _MESSAGE_KEYS)
