"""What the opening of a plain text says of its call. Words further in may be anybody's."""

import re

from ...util.words import has_word
from ..calls import purpose
from ..calls.call import Call, leaves
from . import http
from .reading import Reading, failure

_SHORT_MESSAGE = 400

_MARKS = r"[^\w<{\"'#]{0,6}"  # Such as a bracket or an emoji.
_ERROR_ABROAD = "fehler|erreur|errore|erro|fout|błąd|hata|ошибка|错误|錯誤|エラー|오류"
_ERROR = re.compile(
    _MARKS
    + rf"(?i:{_ERROR_ABROAD}|error(?=\uff1a))\s?[:\uff1a]|"
    + _MARKS
    + r"""(?: (?i:
        (?!(?:caught|expected|no|last|standard)\s) (?:\w+\s)? (?:error|exception)  # "Database error: ..."
            (?: \s*\Z | \s-?\d{3,5}:
              | [\s*]*[:!] (?!\s*(?:0|none|null)\b) (?!\s*[-\d.e]+\s*(?:%|\Z)) )   # but no count or rate
      | (?:error|fatal|failed|failure)
            (?: \s*\Z | \s*[:!(\]](?!\s*(?:0|none|null|\d+\.\d+)\b) | \s-\s
              | \s\d{3,5}\b(?!\s) | \s\d+\s?[:(-] | \s?\[\w+\]: )
      | error\s (?:\w+ing|while|when|in|from|on|at|during|code|occurred)\b (?<!handling) [^\n]{0,200}:\s
      | error\sexecuting\s | failed\sto\s
      | (?:sorry,\s)? (?: something\swent\swrong | there\swas\san\serror\b
          | (?:an?\s)? (?:unexpected\s|internal\s)? (?:error|exception)\s (?:has\s)? occurred\b )
      | (?:<\?xml[^>]*>\s*)? <error> )
    | (?:[a-z_]\w*\.)+ (?:errors|exceptions)\.[A-Z]\w* [:()]   # These need not end in "Error".
    | (?:E(?:NOENT|ACCES|PERM|EXIST|ISDIR|NOTDIR)|ORA-\d{5}|panic):\s(?=[a-z])
    | npm\s(?:ERR!|error) | Exception\sin\sthread\s
    | Command\s'.{1,2000}'\s(?:returned\snon-zero|timed\sout) | File\s"[^"]+",\sline\s\d+\n
    | (?:[a-z_]\w*\.)* [A-Z]\w*(?:Error|Exception) (?: [:(] | \swhile\s | \s*\Z )
    | Exception\( | Traceback\s\(most | \d+\svalidation\serrors?\sfor\s | \[Errno\s\d+\] )""",
    re.VERBOSE,
)
_COMPLAINT = re.compile(
    rf"(?i){_MARKS}(?:invalid\b|unsupported |unrecogni[sz]ed |unknown \w+:? ['\"`]|malformed |no such "
    r"|missing (?:required|argument|param)|unable to |cannot |can't |could ?n.t |(?:permission|access) denied"
    r"|not (?:authenticated|authori[sz]ed|logged in)|rate limit (?:exceeded|reached)"
    r"|connection (?:refused|reset|timed out)"
    r"|(?:the |api |http |tool )?"
    r"(?:request|command|operation|execution|query|authentication|validation|login) (?:timed out|failed))"
)
_MAY_BE_ONE = re.compile(
    r"(?i)\b(not found|does not exist|failed|denied|invalid|not allowed|is required|must be|timed out"
    r"|exceeded)\b"
)
_NOTHING_FOUND = re.compile(
    r"(?i)(?:\w+(?:: |\(['\"]))*"
    r"(?!no (?:\w+ ){0,2}(?:key|token|credential|config|session|index|table|column|field)s?\b)"
    r"(?:(?:found )?(?:no|0|zero) (?!such )(?:[\w-]+ ){0,6}"
    r"(?:(?:found|match(?:ed|es|ing)?)\b|(?:results?|rows|hits)(?! (?!for|returned|available))\b)"
    r"|nothing (?:\w+ )?(?:found|match)|(?:the |your )?(?:search|query) (?:returned|found) no)"
)
_CANNOT_BE_READ = re.compile(
    r"(?i)no such file|(file|path|directory)\b.{0,200}(not found|not exist)|is a directory|access denied to"
    r"|can't decode|\[Errno (2|13|21)\]|validation error|(keyword|positional) argument"
    r"|unauthori[sz]ed|not authenticated|^HTTP [45]\d\d"
)


def read_opening(text: str, call: Call) -> Reading | None:
    """None if the text shows no sign of failure."""
    if _ERROR.match(text) or http.begins_as_an_error(text):
        return failure(text)
    if len(text) > _SHORT_MESSAGE or text.count("\n") > 2:
        return None
    if _COMPLAINT.match(text) and not purpose.gives_an_opinion(call):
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
    return bool(_CANNOT_BE_READ.search(first)) or any(has_word(first, str(each)) for each in given)
