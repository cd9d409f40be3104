"""Rules as a TOML file, for people to review and edit. `docs/evidence.md` describes it."""

import json
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ...errors import InvalidInputError
from ...storage.admin.foreign import is_sqlite
from ...validation import checked_text

MAX_RULE = 2000

_HEADER = "# What a model is told about its tools. Load this with `memoryforge teach FILE`.\n"
_TEXT, _TABLE, _NAMES = "text in quotes", 'a table such as { format = "csv" }', 'a list such as ["city"]'
_KEYS: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("tool", "rule", "first", "instead"), (str, _TEXT)),
    **dict.fromkeys(("when", "fix"), (dict, _TABLE)),
    **dict.fromkeys(("given", "drop"), (list, _NAMES)),
    "untrusted": (bool, "true or false"),
}
# TOML reads "C:\temp" as `C:`, a tab and `emp`, so a rule for that path would hold nothing.
_WINDOWS_PATH = re.compile(r"""[=\[,]\s*"[A-Za-z]:\\[btnfr]""")
_BACKSLASHES = r"Put text that has a backslash in single quotes, as in 'C:\temp'"
_OPENS_A_RULE = re.compile(r"""\s*\[\[\s*["']?rules["']?\s*\]\]""")


@dataclass(frozen=True)
class Rule:
    """A sentence about a tool. It holds the calls that meet all of its conditions, if it has any.

    Attributes:
        when: The call has these arguments. Every call has `{}`.
        given: It has arguments of these names.
        first: The run has not called this tool.
        instead: The agent has this tool.
        untrusted: It has a tool's or a model's words, and so stays out of a system prompt.
    """

    tool: str
    rule: str
    when: dict[str, Any] | None = None
    given: list[str] = field(default_factory=list)
    first: str = ""
    instead: str = ""
    fix: dict[str, Any] = field(default_factory=dict)
    drop: list[str] = field(default_factory=list)
    untrusted: bool = False

    @property
    def holds(self) -> bool:
        return self.when is not None or bool(self.given or self.first or self.instead)

    @property
    def identity(self) -> str:
        """A rule is known by the calls that it holds or, if it holds none, by its words."""
        conditions = [self.when or {}, sorted(self.given), self.first, self.instead]
        return json.dumps([self.tool, conditions if self.holds else self.rule], sort_keys=True, default=str)


def write(path: Path, rules: Iterable[Rule]) -> None:
    """The same rules give the same bytes: they are sorted, and carry no count, time or id."""
    ordered = sorted(rules, key=lambda each: (each.tool, each.rule, each.identity))
    try:
        if path.is_file() and is_sqlite(path):
            raise InvalidInputError(f"{path} is a database. Name a file for the rules, such as rules.toml.")
        path.write_text("\n".join([_HEADER, *map(_entry, ordered)]), encoding="utf-8", newline="\n")
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be written: {error.strerror}.") from error


def read(path: Path) -> list[Rule]:
    text = _text_of(path)
    lines = text.split("\n")
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = int(found[1]) if found else len(lines)
        # Escaped, since a no-break space or a curly quote looks right.
        problem = f"{lines[line - 1][:60]!a} is not TOML. {str(error).partition(' (at ')[0]}"
        advice = _BACKSLASHES if "\\" in lines[line - 1] else 'Write key = "text", in straight quotes'
        raise _error(path, line, f"{problem}. {advice}") from None
    for number, each in enumerate(lines, 1):
        if _WINDOWS_PATH.search(each) and not re.match(r"\s*(#|rule\b)", each):
            raise _error(path, number, f"a backslash in this path would be read as an escape. {_BACKSLASHES}")
    entries = document.pop("rules", [])
    for key in document:
        headers = (n for n, line in enumerate(lines) if re.match(rf"\s*\[+\s*{re.escape(key)}\b", line))
        line = _line_of(key, lines, next(headers, 0))
        raise _error(path, line, f"`{key}` is in no rule. Begin each with [[rules]]")
    if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
        raise _error(path, _line_of("rules", lines, 0), "begin each rule with [[rules]]")
    if not entries:
        raise InvalidInputError(f"{path} holds no rule. Begin each with [[rules]].")

    starts = [number for number, line in enumerate(lines) if _OPENS_A_RULE.match(line)]
    rules: dict[str, tuple[Rule, int]] = {}
    for entry, start in zip(
        entries, starts if len(starts) == len(entries) else [0] * len(entries), strict=True
    ):
        if fault := _problem_in(entry):
            raise _error(path, _line_of(fault[0], lines, start), fault[1])
        rule = Rule(**{key: _trimmed(value) for key, value in entry.items()})
        earlier, line = rules.setdefault(rule.identity, (rule, start + 1))
        if earlier != rule:
            raise _error(
                path, start + 1, f"this rule and that of line {line} are for the same calls. Keep one"
            )
    return [rule for rule, _ in rules.values()]


def _trimmed(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_trimmed, value))
    return value.strip() if isinstance(value, str) else value


def _text_of(path: Path) -> str:
    try:
        data = path.read_bytes()
        return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _error(path, line, "it is not UTF-8. Save the file as UTF-8") from None


def _problem_in(entry: dict[str, Any]) -> tuple[str, str] | None:
    """The key at fault, or "" for the whole rule, and what is wrong."""
    for key, value in entry.items():
        if key not in _KEYS:
            return key, f"a rule has no `{key}`. It may have {', '.join(_KEYS)}"
        kind, words = _KEYS[key]
        if not isinstance(value, kind) or (kind is list and not all(isinstance(n, str) and n for n in value)):
            return key, f"`{key}` must be {words}"
        try:
            if kind is str:
                checked_text(value.strip(), f"`{key}`")
        except InvalidInputError as error:
            return key, f"t{str(error)[1:-1]}"
    if missing := [key for key in ("tool", "rule") if key not in entry]:
        return "", f"this rule needs `{missing[0]}`"
    for key in ("tool", "first", "instead"):
        if problem := problem_in_name(entry.get(key, "").strip()):
            return key, problem
    if len(entry["rule"]) > MAX_RULE:
        return "rule", f"a rule is at most {MAX_RULE:,} characters"
    if (entry.get("fix") or entry.get("drop")) and not ("when" in entry or entry.get("given")):
        return "", "`fix` and `drop` need `when` or `given`, to say which calls they correct"
    if entry["tool"] in (entry.get("first"), entry.get("instead")):
        return "", "`first` and `instead` name another tool than the rule's own"
    return None


def problem_in_name(tool: str) -> str | None:
    if tool.endswith((".", ",", ")")) or not unicodedata.is_normalized("NFKC", tool):
        return f"no tool would match {tool!a}. Write its name alone, as the agent has it"
    return None


def _line_of(key: str, lines: list[str], start: int) -> int:
    names_it = re.compile(rf"""[\s\["']*(rules\.)?{re.escape(key)}["']?\s*[=.\]]""")
    return 1 + next((n for n in range(start, len(lines)) if key and names_it.match(lines[n])), start)


def _error(path: Path, line: int, problem: str) -> InvalidInputError:
    return InvalidInputError(f"{path}, line {line}: {problem}.")


def _entry(rule: Rule) -> str:
    given = {key: value for key, value in asdict(rule).items() if value or (key, value) == ("when", {})}
    return "".join(["[[rules]]\n", *(f"{key} = {_toml(value)}\n" for key, value in given.items())])


def _toml(value: Any) -> str:
    """On one line, so that a diff shows a whole value. The standard library only reads TOML."""
    if isinstance(value, dict):
        keys = {key: key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _toml(key) for key in sorted(value)}
        pairs = ", ".join(f"{shown} = {_toml(value[key])}" for key, shown in keys.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    text = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if _WINDOWS_PATH.match(f"={text}"):  # It has a real control character there, which must load again.
        return f"{text[:3]}\\u{ord(value[2]):04x}{text[5:]}"
    return text
