"""What a call is for, as far as its tool's name and its arguments tell."""

import re
from typing import Any

from ...util.words import words_of_name
from . import shell
from .call import Call

_COMMAND_KEYS = ("command", "commands", "cmd", "argv", "script", "command_line")
_SHELL = re.compile(r"\b(bash|sh|zsh|shell|terminal|exec|execute|run|command|cmd|subprocess)\b")
_READS = re.compile(
    r"^(read|view)$|\b(cat|tail|head|grep|logs|stderr|traceback)\b|.\blog\b|\blog (file|lines?|reader)\b"
    r"|\b(read|view|open|show|get|fetch|load|download)\b.*\b(file|doc|document|text|content|note)s?\b"
)
_WRITES = re.compile(r"\b(write|add|append|create|send|update|delete|clear)\b")
_LOOKS = re.compile(r"\b(read|view|get|list|search|find|show|cat|open|fetch|load|describe|check|ls|think)\b")
_SEARCHES = re.compile(r"\b(search|query|find|lookup|list|grep|glob|filter|select|retrieve|recall)\b")
_SELECT = re.compile(r"(?i)\s*(select|with|show|match)\s")
_JUDGES = re.compile(r"\b(validate|verify|check|lint|is|classify|ask|translate|summari[sz]e|chat|task)\b")
_SUBJECT = re.compile(
    r"\b(id|uuid|number|no|account|iban|customer|user|username|owner|email|recipient|to|phone|address|path"
    r"|file|filename|dir|directory|folder|url|uri|endpoint|host|server|repo|repository|branch|issue|ticket"
    r"|order|invoice|bucket|table|project|service|app|env|environment|channel|action|operation)s?$"
)
HTTP_METHODS = {"get", "post", "put", "patch", "delete", "head"}


def command_in(call: Call) -> str | None:
    """The shell command that the call runs, if it runs one."""
    keys = [*_COMMAND_KEYS, *(("args", "input", "code") if _SHELL.search(words_of_name(call.tool)) else ())]
    value = next((call.args[key] for key in keys if call.args.get(key)), None)
    if isinstance(value, str) and value.isidentifier() and not _SHELL.search(words_of_name(call.tool)):
        return None  # An editor's "view" or "create".
    return as_command(value, "\n" if "commands" in call.args else " ")


def as_command(value: Any, separator: str = " ") -> str | None:
    if isinstance(value, list | tuple):
        return separator.join(map(str, value))
    return value if isinstance(value, str) else None


def shows_content(call: Call) -> bool:
    """Whether it returns what a file or a log holds, which may be anyone's error."""
    words = words_of_name(call.tool)
    return bool(_READS.search(words)) and not _WRITES.search(words)


def only_reads(call: Call) -> bool:
    """Whether it changes nothing."""
    if (command := command_in(call)) is not None:
        return ">" not in command and shell.prints_content(command)
    operations = [
        value for name, value in call.args.items() if name in ("command", "action") and isinstance(value, str)
    ]
    return any(_LOOKS.search(words_of_name(each)) for each in (call.tool, *operations))


def searches(call: Call) -> bool:
    """Whether finding nothing is an answer."""
    statements = [value for value in call.args.values() if isinstance(value, str)]
    if re.search(r"\b(sql|db|database)\b", words_of_name(call.tool)):
        return any(map(_SELECT.match, statements))
    return bool(_SEARCHES.search(words_of_name(call.tool)))


def gives_an_opinion(call: Call) -> bool:
    """Whether "Invalid ..." or "Unable to ..." may be the answer that it was asked for."""
    return bool(_JUDGES.search(words_of_name(call.tool)))


def is_subject(name: str, value: Any) -> bool:
    """Whether an argument says which order, file or person the call is about, and not how to do it."""
    if isinstance(value, str) and (value.lower() in HTTP_METHODS or re.fullmatch(r"[^\s@]+@[^\s@]+", value)):
        return True
    words = words_of_name(name)
    return bool(_SUBJECT.search(words)) and not isinstance(value, bool) and not words.startswith("sort")
