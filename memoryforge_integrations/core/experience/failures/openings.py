"""What the opening of a plain text says of its call. Words further in may be anybody's."""

import re

from ..calls import Call, leaves
from . import http, purposes
from .reading import Reading, failure

_SHORT_MESSAGE = 400

_MARKS = r"[^\w<{\"'#]{0,6}"  # Such as a bracket or an emoji.
_ERROR = re.compile(
    _MARKS
    + r"""(?: (?i:
        (?!(?:caught|expected|no|last|standard)\s) (?:\w+\s)? (?:error|exception)  # "Database error: ..."
            (?: \s*\Z | \s*[:!] (?!\s*(?:0|none|null)\b) (?!\s*[\d.]+\s*(?:%|\Z)) )   # but no count or rate
      | (?:error|fatal|failed|failure)
            (?: \s*\Z | \s*[:!(\]](?!\s*(?:0|none|null|\d+\.\d+)\b) | \s-\s
              | \s\d{3,5}\b(?!\s) | \s\d+\s?[:(-] )
      | error\s (?:\w+ing|while|when|in|from|on|at|during|code|occurred)\b (?<!handling) [^\n]{0,200}:\s
      | error\sexecuting\s | failed\sto\s
      | (?:an?\s)? (?:unexpected\s|internal\s)? (?:error|exception)\s (?:has\s)? occurred\b )
    | (?:[a-z_]\w*\.)* [A-Z]\w*(?:Error|Exception) (?: [:(] | \swhile\s | \s*\Z )
    | Exception\( | Traceback\s\(most | \d+\svalidation\serrors?\sfor\s | \[Errno\s\d+\] )""",
    re.VERBOSE,
)
_COMPLAINT = re.compile(
    rf"(?i){_MARKS}(?:invalid\b|unsupported |unrecogni[sz]ed |unknown \w+:? ['\"`]|malformed |no such "
    r"|missing (?:required|argument|param)|unable to |cannot |can't |could ?n.t |(?:permission|access) denied"
    r"|not (?:authenticated|authori[sz]ed|logged in)|rate limit (?:exceeded|reached)"
    r"|connection (?:refused|reset|timed out)"
    r"|(?:the )?(?:request|command|operation|query|authentication|validation|login) (?:timed out|failed))"
)
_MAY_BE_ONE = re.compile(
    r"(?i)\b(not found|does not exist|failed|denied|invalid|not allowed|is required|must be|timed out)\b"
)
_NOTHING_FOUND = re.compile(
    r"(?i)(?:\w+(?:: |\(['\"]))*"
    r"(?![^'\"]*\b(?:key|token|credential|config|session|index|table)s? (?:was )?found)"
    r"(?:(?:no|0|zero) (?!such )(?:[\w-]+ ){0,4}(?:found|match(?:ed|es|ing)?|results?|rows|hits)\b"
    r"|nothing (?:\w+ )?(?:found|match)|(?:the |your )?(?:search|query) (?:returned|found) no)"
)
_CANNOT_BE_READ = re.compile(
    r"(?i)no such file|(file|path|directory)\b.{0,200}(not found|not exist)|is a directory|access denied to"
    r"|can't decode|\[Errno (2|13|21)\]|validation error|(keyword|positional) argument"
)


def read_opening(text: str, call: Call) -> Reading | None:
    """None if the text shows no sign of failure."""
    if _ERROR.match(text) or http.begins_as_an_error(text):
        return failure(text)
    if len(text) > _SHORT_MESSAGE or text.count("\n") > 2:
        return None
    if _COMPLAINT.match(text) and not purposes.gives_an_opinion(call):
        return failure(text)
    return Reading("doubtful", text) if _MAY_BE_ONE.search(text) else None


def says_nothing_was_found(text: str) -> bool:
    return bool(_NOTHING_FOUND.match(text[:_SHORT_MESSAGE]))


def is_about(call: Call, error: str) -> bool:
    """Whether an error that a reading tool returned is its own, and not the content that it read."""
    if len(error) > 3 * _SHORT_MESSAGE or error.count("\n") > 3:
        return False
    first = error.partition("\n")[0]
    given = [
        *call.args,
        *(value for _, value in leaves(call.args) if isinstance(value, str) and len(value) > 2),
    ]
    return bool(_CANNOT_BE_READ.search(first)) or any(
        re.search(rf"(?<!\w){re.escape(str(each))}(?!\w)", first) for each in given
    )
