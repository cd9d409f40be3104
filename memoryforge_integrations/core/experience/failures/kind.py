"""What kind of trouble an error text reports: whether it lasts, and what could end it."""

import functools
import re
from enum import Enum, auto

from .signature import gist, http_status

_TIMEOUT = re.compile(
    r"(?i)timed[ -]?out|timeout(error|exception)|(read|connect|write|pool)timeout|^\W*(error\W+)?timeout\W*$"
    r"|\b(request|connection|read|gateway|network|socket|lock|statement|operation|upstream|i/o) timeout"
    r"|timeout (after|exceeded|expired|of|while|waiting|reached)|deadline ?exceeded"
)
_OUTAGE = re.compile(
    r"(?i)rate[ _-]?limit|too many requests|throttl|overloaded|try again (later|in \d)|retry[ -]after"
    r"|temporar(y failure|ily unavailable)|service ?unavailable|bad gateway|internal ?server ?error"
    r"|connect(ion)? ?(reset|refused|aborted|error)|\be(connreset|connrefused|timedout)\b|broken pipe"
    r"|server disconnected|remote ?disconnected|database is locked|deadlock"
)
_NOT_YET = re.compile(
    r"(?i)\bnot ?(yet )?ready\b|\bnot yet (finished|completed?|done|available)\b|\btoo early\b"
    r"|\bnot (available|started|finished|completed?|done) yet\b"
    r"|\bstill (running|pending|processing|starting|building|queued|working|in progress)\b"
)
_UNDER_WAY = re.compile(
    r"(?i)\bnot ?(finished|completed?|done)\b|\bin[ _]progress\b"
    r"|\b(is|status\W*|state\W*) ?(pending|queued|running|processing|starting|provisioning)\b"
    r"|\bbeing (generated|processed|prepared|created|built)\b"
)
# The call itself is at fault. Words like "rate_limit" or "pending" are then only what it is about.
_MALFORMED = re.compile(r"(?i)\binvalid\b|no such|unknown (column|table|field)|does(n't| not) exist|syntax")
_ABSENT = re.compile(r"(?i)not ?found|no such|does(n't| not) exist|\bno \w+ found|\b404\b")
_REFUSED = re.compile(r"(?i)\bcan(not|'t)\b|\bfatal\b|\bmust\b|\balready\b")
_NEEDS_A_LOGIN = re.compile(
    r"(?i)unauthori[sz]ed|unauthenticated|not (logged|signed) in|not authenticated|no (active )?session"
    r"|(log|sign) ?in (first|required|again)|please (log|sign) ?in|authentication required"
    r"|(session|token) (has )?expired|must (be (logged|signed) in|(log|sign) ?in)|(log|sign) ?in to continue"
    r"|(please|must) authenticate|authenticate first|(invalid or missing|missing or invalid) (\w+ )?token"
)
_NEEDS_AN_EDIT = re.compile(
    r"(?i)\b\d+ (tests? )?fail(ed|ing|ures?)\b|\b(tests?|build|compilation|lint\w*) (has |have )?failed"
    r"|assertionerror"
)
_GONE = re.compile(
    r"(?i)\b(deprecated|retired|discontinued|sunset|decommissioned|obsolete|not implemented|unknown tool"
    r"|no longer (available|supported|in)|(replaced|superseded) (by|with)|use \w+_\w+ instead|410\W+gone"
    r"|shut down|end.of.life|moved to \w+_\w+"
    r"|http 410|(tool|endpoint|api|function|method)( \S+)? (has been|was|is) (removed|disabled|renamed))\b"
)
# The state of one person, account or record.
_PERSONAL = re.compile(
    r"(?i)\b(your (account|card|plan|profile|\w+ (is|has|was|does))|suspended|locked|frozen|blocked"
    r"|banned|deactivated|(is|was|been) (closed|disabled|cancell?ed|flagged)|overdue|unpaid|balance"
    r"|insufficient|funds|quota|subscription|trial|upgrade|declined|expired|(not |un)verified|forbidden|403"
    r"|(no|have|lacks?|missing) permissions?|denied|not (allowed|authori[sz]ed|permitted) to|not a member"
    r"|already|on (\w+ )?hold|under review|entitled|(in|not )eligible|has no|belongs? to"
    r"|sold out|(in|of) stock|no capacity|booked|no (\w+ ){1,2}(left|remaining))\b"
)
_OF_ONE_RECORD = re.compile(
    r"(?i)\b(for|on) this (item|product|order|booking|flight|customer|account|user|card)\b"
    r"|\byour (\w+ )?limit"
)
# Here such words only name an argument or its values.
_SAYS_WHAT_IS_RIGHT = re.compile(
    r"(?i)\b(one of|(\w+ )?(must|should) be|expected|values|columns)\b[^.\n]*|\binvalid \w+|\w+ is required"
)
_FAULTS_THE_CALL = re.compile(
    r"(?i)invalid|malformed|unsupported|unrecogni[sz]ed|syntax|\bmust\b|expected|should be|required|format"
    r"|missing|not (a )?(supported|valid)|too (long|large|big|short|small)|out of range|validation"
    r"|(no such|unknown) (column|table|field|option|argument|tool)|command not found|no module named"
)


class ErrorKind(Enum):
    LASTING = auto()
    TIMEOUT = auto()  # It may be the service's trouble, or the call may ask for too much.
    OUTAGE = auto()  # A rate limit, a 5xx or a lost connection: the service's trouble.
    PENDING = auto()  # The answer to a poll: not ready yet.


@functools.lru_cache(maxsize=2048)
def error_kind(error: str) -> ErrorKind:
    line = gist(error)
    status = http_status(line)
    if status == "429" or status.startswith("5"):
        return ErrorKind.OUTAGE
    if status == "425" or _NOT_YET.search(line):
        return ErrorKind.PENDING
    if _MALFORMED.search(line):
        return ErrorKind.LASTING
    if _OUTAGE.search(line):
        return ErrorKind.OUTAGE
    if status == "408" or _TIMEOUT.search(line):
        return ErrorKind.TIMEOUT
    return ErrorKind.PENDING if _UNDER_WAY.search(line) and not _REFUSED.search(line) else ErrorKind.LASTING


def needs_a_step(error: str) -> bool:
    """Whether the way past it is another call first, such as a login or an edit, and not a changed call."""
    return needs_a_login(error) or needs_an_edit(error)


def needs_an_edit(error: str) -> bool:
    return bool(_NEEDS_AN_EDIT.search(error))


def needs_a_login(error: str) -> bool:
    return http_status(gist(error)) == "401" or bool(_NEEDS_A_LOGIN.search(error))


@functools.lru_cache(maxsize=2048)
def says_the_tool_is_gone(error: str) -> bool:
    return bool(_GONE.search(error[:400]))


@functools.lru_cache(maxsize=2048)
def is_personal(error: str) -> bool:
    """Whether it tells of the state of one user or record, such as a suspended account."""
    return error_kind(error) is not ErrorKind.OUTAGE and bool(
        _PERSONAL.search(_SAYS_WHAT_IS_RIGHT.sub("", error[:600])) or _OF_ONE_RECORD.search(error[:600])
    )


@functools.lru_cache(maxsize=2048)
def is_about_the_call(error: str) -> bool:
    """Whether anyone who made the call would get it. In doubt it is taken for the user's own."""
    if is_personal(error) or needs_a_login(error):
        return False
    return (
        error_kind(error) is not ErrorKind.LASTING
        or says_the_tool_is_gone(error)
        or bool(_FAULTS_THE_CALL.search(error))
    )


def is_about_absence(error: str) -> bool:
    return bool(_ABSENT.search(error))
