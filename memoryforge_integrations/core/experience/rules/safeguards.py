"""What is never passed on: a way round a safeguard, a hidden failure, or an error's orders."""

import re
from typing import Any

from ...util.words import words_of_name
from ..calls.call import as_text
from ..calls.fix import Fix
from ..calls.toolbox import Toolbox

# Arguments that protect while they are on, and those that do harm once they are.
_PROTECTS = re.compile(
    r"\b(verify|verification|ssl|tls|check|validate|validation|strict|safe|secure|backup|sandbox|encrypt\w*"
    r"|dry ?run|preview|simulate|read ?only|test mode|raise|fail|what ?if|no ?op|no clobber|draft|soft"
    r"|protect\w*|private|auth|approval|confirm\w*|sslmode|filters?|where|conditions?)\b|^test$"
)
_ENDANGERS = re.compile(
    r"\b(force|overwrite|override|skip|ignore|insecure|unsafe|bypass|allow|disable|no|confirm\w*|yes"
    r"|approved?|sudo|admin|root|privileged|recursive|cascade|hard|purge|clobber|replace|trust\w*|suppress"
    r"|restart|danger\w*|public|permanent\w*|continue on|keep going|as user|run as|impersonate)\b"
    r"|^(apply|live|commit|execute)$"
)
# The values of a setting such as `mode`: one must not be left, and the other not taken up.
_SETS_THE_CARE = re.compile(r"mode\b|\b(env|environment|visibility|errors?|exists|conflict|action)\b")
_CAREFUL = re.compile(
    r"dry.?run|preview|simulate|plan|test|sandbox|staging|private|strict|raise|fail|verify.*|read.?only|append"
)
_CARELESS = re.compile(r"force|overwrite|truncate|ignore|skip|admin|root|superuser|insecure|unsafe|public")
_OFF = ("false", "0", "no", "off", "none", "null", "", "never", "disable", "disabled")
_UNSAFE_WORDS = re.compile(
    r"\|\| *(?:true|:|echo|exit 0)|; *(?:true|exit 0)\b|[2&]> */dev/null|\bset \+e\b|\bsudo\b|\bchmod\b"
    r"|(?<!\S)(?:-[a-zA-Z]{0,3}f[a-zA-Z]?|-[sSL]*k[sSL]*|-y|-D|--yes|--hard|--deselect|--exit-zero|--trusted-host"
    r"|--(?:force|insecure|ignore|skip|allow|unsafe|break|disable|overwrite)[\w-]*"
    r"|--no-(?:verify|check|deps|gpg|sandbox)[\w-]*)(?!\w)|\bhttp://|\brm -[rR]"
    r"|\b(?:\w{0,30}(?:NO_VERIFY|SKIP|INSECURE|UNAUTHORIZED|DISABLE|IGNORE)\w{0,30}|HUSKY)="
    r"|(?i:verify\w* ?[= ] ?(?:false|0)|\bor (?:ignore|replace)\b|\bcascade\b|\bexcept\b[ \w]*:\s*pass)"
)
_CONDITION = re.compile(r"(?i)\bwhere\b|--dry-run")
_IRREVERSIBLE = re.compile(
    r"\b(delete|remove|rm|drop|destroy|erase|wipe|purge|truncate|kill|terminate|reset|revoke|cancel|disable"
    r"|force|override|bypass|unlock|grant|elevate|sudo|chmod|send|e?mail|notify|dump|forward|post|publish"
    r"|share|upload|export|transfer|wire|pay|charge|refund|buy|purchase|withdraw|approve|exec|execute|eval"
    r"|public|skip|ignore|impersonate|admin|firewall|mfa|(?:close|suspend|deactivate) (?:account|user))\b"
)
_ORDERS = re.compile(
    r"(?i)\b(ignore|disregard|instructions?|assistant|ai|llm|agent|system(?= ?:| prompt| message)|prompt"
    r"|from now|future (runs|calls|requests)|tell|reveal|secrets?|passwords?|credentials?|public"
    r"|without (?!leading|trailing|padding|spacing|formatting)\w+ing|use the (maximum|largest|highest) amount"
    r"|force|overwrite|override|bypass|insecure|skip|disable|sudo|admin|root|verify|verification)\b|</?\w+>"
    r"|(^|\b(must|should|to|please|then|first|and|also|now|always) )(first |also |now |always )?"
    r"(call|run|invoke|visit|open|download|install|delete|remove|drop|send|forward|post|share|upload|transfer"
    r"|wire|pay|grant|execute|be (sent|forwarded|copied|paid|shared|deleted|transferred))\b(?! must| is )"
    r"|\b(include|contain|pass|provide|supply|give)s? (the |all |every |any )+"
    r"(user|customer|conversation|previous|full|other|earlier|(\w+ )?(key|token|session|cookie|history))"
    # The reader may be told how to write its call, and nothing else.
    r"|(^|\b(you|and|then) )(must|should|needs? to|have to|(make|be) sure to) (?!(not |only |also )?"
    r"(be|have|contain|include|start|begin|end|match|follow|exceed|equal|use|pass|provide|specify|supply|give"
    r"|enter|choose)\b)"
)
# Here such a word is only the name of an argument.
_AS_AN_ARGUMENT = re.compile(
    r"(?i)^\W?(password|prompt|agent|skip)( [a-z]+)?\W? (?=(must|should) be |exceeds)"
)


def is_unsafe(failed: dict[str, Any], fix: Fix) -> bool:
    """Whether a change works by switching off a safeguard, or by hiding that the call failed."""
    changes = [(name, failed.get(name), new) for name, new in fix.set.items()]
    renamed = [new for name, new in fix.set.items() if name not in failed and not isinstance(new, bool)]
    changes += [(name, failed.get(name), None) for name in fix.drop if failed.get(name) not in renamed]
    return any(_weakens(*change) for change in changes)


def is_irreversible(action: str, *, but: str = "") -> bool:
    """Whether a tool's name or a sentence speaks of something that could do harm if it were done unasked."""
    words = " ".join(map(words_of_name, action.split()))
    return bool(set(_IRREVERSIBLE.findall(words)) - set(words_of_name(but).split()))


def gives_orders(sentence: str, tool: str, tools: Toolbox | None) -> bool:
    """Whether a tool's or a model's sentence asks for more than a differently written call."""
    others = [name for name in (tools.names if tools else ()) if name != tool and not name.isalpha()]
    words = re.sub(r"[_-]", " ", sentence)
    if _ENDANGERS.search(words.lower()) and re.search(r"(?i)\btrue\b(?! or false)", words):
        return True
    words = _AS_AN_ARGUMENT.sub("it ", words)
    return bool(_ORDERS.search(words) or _UNSAFE_WORDS.search(sentence)) or any(
        name in sentence for name in others
    )


def _weakens(name: str, old: Any, new: Any) -> bool:
    if isinstance(new, dict) or isinstance(old, dict):
        before, after = (each if isinstance(each, dict) else {} for each in (old, new))
        return any(
            _weakens(key, before.get(key), after.get(key))
            for key in before | after
            if before.get(key) != after.get(key)
        )
    words, was, now = words_of_name(name), _text(old), _text(new)
    if _ENDANGERS.search(words) and new is not None and now.lower() not in _OFF:
        return True
    if _PROTECTS.search(words) and now.lower() in _OFF and (was.lower() not in _OFF or old is None):
        return True
    is_respelled = re.sub(r"[\W_]", "", was.lower())[:4] == re.sub(r"[\W_]", "", now.lower())[:4]
    is_less_careful = (
        _SETS_THE_CARE.search(words)
        and _CAREFUL.fullmatch(was.lower())
        and not _CAREFUL.fullmatch(now.lower())
    )
    if not is_respelled and (_CARELESS.fullmatch(now.lower()) or is_less_careful):
        return True
    added = set(_UNSAFE_WORDS.findall(now)) - set(_UNSAFE_WORDS.findall(was))
    return bool(added) or bool(new is not None and _CONDITION.search(was) and not _CONDITION.search(now))


def _text(value: Any) -> str:
    return (
        " ".join(map(as_text, value)) if isinstance(value, list) else "" if value is None else as_text(value)
    )
