"""A tool call made fit to store: JSON, bounded in size, and free of secrets, whatever was passed."""

import dataclasses
import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...errors import InvalidInputError
from ...redaction import LOOKAHEAD, REDACTED, is_secret_name, redact, redact_within, secret_fields, secrets_in
from ...util.digests import digest
from ...util.quoting import CUT
from ...validation import UNSTORABLE

MAX_ERROR = 1500
MAX_OUTPUT = 600
MAX_TASK = 1000

_MAX_NAME = 200
_MAX_VALUE = 2000
_MAX_TOTAL = 12_000
_MAX_ITEMS = 100
_MAX_DEPTH = 8
_SMALLEST_CARD = 10**14
_CODE_KEYS = ("command", "cmd", "script", "code", "sql")
_LABELS = frozenset(
    ["description", "explanation", "justification", "purpose", "reason", "reasoning", "thought"]
)
_SHELL_TOOL = re.compile(r"(?i)bash|shell|terminal|exec|command|cmd")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


@dataclass(frozen=True)
class Call:
    tool: str
    args: dict[str, Any]
    key: str  # Equal for equal calls.
    secrets: frozenset[str] = dataclasses.field(repr=False)
    given: Mapping[Any, Any] = dataclasses.field(repr=False, compare=False)
    labels: Mapping[str, str] = dataclasses.field(default_factory=dict, repr=False, compare=False)
    # Its arguments before `without`, by which a taught case knows it.
    own_args: dict[str, Any] | None = dataclasses.field(default=None, repr=False, compare=False)

    def tag(self, name: str) -> str:
        """Tells apart values of an argument that are stored alike, being redacted or cut."""
        return make_call("", {name: self.given.get(name)}).key[:8]

    def task_key(self, task: str) -> str:
        """Equal for equal tasks, even where the stored text is cut. Empty for no task."""
        words = " ".join(as_text(task).casefold().split())
        return digest(self.clean(words, MAX_TASK), digest(words)[:4]) if words else ""

    def clean(self, value: Any, limit: int) -> str:
        """An error, output or task of this call, as text fit to store."""
        return cleaned(value, limit, self.secrets)

    def without(self, secrets: frozenset[str]) -> "Call":
        """With the secrets of its run gone from its arguments too. It is still the same call."""
        if secrets <= self.secrets:
            return self
        args = redact_within(self.args, secrets)
        return dataclasses.replace(
            self, args=args, secrets=self.secrets | secrets, own_args=self.own_args or self.args
        )


def make_call(tool: str, args: Any) -> Call:
    if not isinstance(args, Mapping):
        args = {} if args is None else {"input": args}
    labelled, args = args, without_labels(tool, args)
    labels = {name: labelled[name] for name in _LABELS if name in labelled and name not in args}
    copier = _Copier(as_text(tool))
    plain = copier.copy(args, depth=0, secret=False)
    secrets = frozenset(copier.secrets)
    stored = redact_within(plain, secrets) if secrets else plain
    # Twelve bits tell a corrected password from the wrong one, and are too few to recover it from.
    secret_tag = digest(sorted(secrets))[:3] if secrets else ""
    name = stored_name(tool)
    key = digest(name, stored, secret_tag, digest(copier.left_out)[:6])
    return Call(name, stored, key, secrets, args, labels)


def without_labels(tool: str, args: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Many tools have the model say what a command is for. Those words change nothing that runs."""

    def is_code(name: str) -> bool:
        value = args.get(name)
        if name in ("command", "cmd") and (isinstance(value, list) or _SHELL_TOOL.search(as_text(tool))):
            return isinstance(value, str | list)
        # Outside a shell, one word is an operation or an id, and a description beside it is data.
        return isinstance(value, str) and not re.fullmatch(r"[\w.%#:+-]*", value)

    if _LABELS.isdisjoint(args) or not any(map(is_code, _CODE_KEYS)):
        return args
    return {name: value for name, value in args.items() if not (name in _LABELS and isinstance(value, str))}


def stored_call(tool: str, args: dict[str, Any], key: str = "") -> Call:
    """A call from arguments that are already fit to store."""
    return Call(tool, args, key, frozenset(), args)


def cleaned(value: Any, limit: int, secrets: frozenset[str] = frozenset()) -> str:
    """`Call.clean`, for a text that belongs to no call."""
    text = as_text(value)
    secrets = secrets.union(*map(secrets_in, ends_of(text, limit)))
    if len(text) <= limit:
        return redact(text, secrets)
    # The end is kept too: that is where a traceback or a build log says what went wrong.
    return redact(text, secrets, 0, limit * 2 // 3) + CUT + redact(text, secrets, len(text) + -limit // 3)


def ends_of(text: str, limit: int) -> list[str]:
    """The parts of a text that `cleaned` reads."""
    if len(text) <= limit:
        return [text] if text else []
    return [text[: limit * 2 // 3 + LOOKAHEAD], text[-limit // 3 - LOOKAHEAD :]]


def stored_name(name: Any) -> str:
    """A tool's or a run's name, short enough to index and still distinct."""
    text = as_text(name)
    return text if len(text) <= _MAX_NAME else text[: _MAX_NAME - 32] + digest(text)


def is_whole(value: Any) -> bool:
    """Whether a stored value is still what was passed, and so could be passed again."""
    text = json.dumps(value, ensure_ascii=False)
    return REDACTED not in text and CUT not in text


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each scalar with its path. The items of a list share one path."""
    if isinstance(value, dict) and value:
        for name in sorted(value):
            yield from leaves(value[name], f"{path}.{name}" if path else name)
    elif isinstance(value, list) and value:
        for item in value:
            yield from leaves(item, f"{path}[]")
    elif path:
        yield path, value


def as_text(value: Any) -> str:
    try:
        if isinstance(value, str):
            text = value
        elif isinstance(value, BaseException):
            text = f"{type(value).__name__}: {value}".removesuffix(": ")
        elif isinstance(value, dict | list | bool) or value is None:
            text = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
        else:
            text = _ADDRESS.sub("", str(value))
    except Exception:  # noqa: BLE001  Any object's __str__ can raise, and that must not break the agent.
        text = f"<{type(value).__name__}>"
    return UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


class _Copier:
    """Copies arguments into plain JSON within a budget, noting the secrets and what did not fit."""

    def __init__(self, tool: str) -> None:
        self._tool = tool
        self.secrets: set[str] = set()
        self.left_out: list[str] = []
        self._budget = _MAX_TOTAL

    def copy(self, value: Any, *, depth: int, secret: bool) -> Any:
        self._budget -= 4
        if value is None or isinstance(value, bool):
            return value
        value = fields_of(value)
        if isinstance(value, Mapping | list | tuple | set | frozenset):
            if depth >= _MAX_DEPTH or self._budget < 0:
                return self._leave_out(value)
            return self._copy_container(value, depth + 1, secret)
        if secret and value != "":
            self.secrets.add(as_text(value))
            return REDACTED
        if isinstance(value, int) and value.bit_length() < 1000:
            if value >= _SMALLEST_CARD:
                self.secrets |= secrets_in(str(value))
            return int(value)
        if isinstance(value, float) and math.isfinite(value):
            return float(value)
        return self._copy_text(as_text(value))

    def _copy_container(self, value: Any, depth: int, secret: bool) -> Any:
        if isinstance(value, Mapping):
            # In the order of the names, so that what the budget cuts does not depend on the caller's order.
            named = {
                redact(stored_name(name)): item for name, item in itertools.islice(value.items(), _MAX_ITEMS)
            }
            hidden = secret_fields(named, self._tool if depth == 1 else "")
            copies = {
                name: self.copy(named[name], depth=depth, secret=secret or name in hidden)
                for name in sorted(named)
            }
            rest = {CUT: self._leave_out(value)} if len(value) > _MAX_ITEMS else {}
            return {name: copies[name] for name in named} | rest
        items = sorted(value, key=as_text) if isinstance(value, set | frozenset) else value
        # A header may be given as a pair, and a command as a list of its words.
        is_pair = len(items) == 2 and depth > 2
        copied = [
            self.copy(item, depth=depth, secret=secret or _is_secret_label(before, option=not is_pair))
            for before, item in zip([None, *items[:_MAX_ITEMS]], items[:_MAX_ITEMS], strict=False)
        ]
        if all(isinstance(each, str) for each in copied) and any(each.startswith("-") for each in copied):
            self.secrets |= secrets_in(" ".join(copied))
        return copied + ([self._leave_out(items)] if len(items) > _MAX_ITEMS else [])

    def _copy_text(self, text: str) -> str:
        limit = min(_MAX_VALUE, max(self._budget, 0))
        self._budget -= min(len(text), limit)
        if not limit and text:
            return self._leave_out(text)
        self.secrets |= secrets_in(text[: limit + LOOKAHEAD])
        if len(text) <= limit:
            return text
        return redact(text, end=limit) + self._leave_out(text)

    def _leave_out(self, value: Any) -> str:
        self.left_out.append(digest(as_text(value)))
        return CUT


def _is_secret_label(value: Any, *, option: bool = False) -> bool:
    pattern = r"--[\w-]{1,60}" if option else r"[\w-]{1,60}"
    return isinstance(value, str) and bool(re.fullmatch(pattern, value)) and is_secret_name(value)


def fields_of(value: Any) -> Any:
    """The fields of a dataclass or a pydantic model; any other value as it is."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return dict(value) if hasattr(type(value), "model_fields") else value


def checked_call(tool: Any, args: Any) -> Call:
    if not isinstance(tool, str) or not tool:
        raise InvalidInputError(f"The tool must be given by its name, not as {tool!r}.")
    return make_call(tool, args)
