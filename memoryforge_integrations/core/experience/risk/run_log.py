"""What one run has done so far, indexed by the files, ids and other names that its calls mention."""

import re
from collections.abc import Iterable, Set

from ..calls import purpose, shell
from ..calls.call import Call, as_text, leaves
from ..calls.output import mark_of
from ..model.events import MAY_HAVE_WORKED, AnyEvent, CallEvent, GroupEvent, GuardEvent, Status

_MAX_TEXT = 1000
_LOG_BYTES, _EVENT_BYTES = 1200, 2200
_NAME = re.compile(r"[\w#@./-]{3,}")
_NUMBER = re.compile(r"(?<![\w./-])\d{1,9}(?![\w/-]|\.\d)")
_OPERATION_KEYS = ("command", "action", "operation", "op", "method")


class RunLog:
    def __init__(self, events: Iterable[AnyEvent]) -> None:
        self._calls: dict[str, CallEvent] = {}
        self._is_sorted = True
        self._unread: list[CallEvent] = []
        self._uses: dict[str, str] = {}
        self._sizes: dict[str, int] = {}
        self._ids: set[str] = set()
        self.holds: dict[str, GuardEvent] = {}
        self.group: Status | None = None
        self.bytes = _LOG_BYTES  # An estimate.
        for event in events:
            self.put(event)

    def ids(self) -> Set[str]:
        return self._ids

    @property
    def calls(self) -> list[CallEvent]:
        """The oldest first."""
        if not self._is_sorted:
            self._calls = dict(sorted(self._calls.items(), key=lambda item: item[1].order))
            self._is_sorted = True
        return list(self._calls.values())

    @property
    def worked(self) -> list[CallEvent]:
        return [event for event in self.calls if event.status in MAY_HAVE_WORKED]

    def put(self, event: AnyEvent) -> None:
        self._ids.add(event.id)
        if isinstance(event, GroupEvent):
            self.group = event.status
        elif isinstance(event, GuardEvent) and event.status is Status.HELD:
            self.bytes += 0 if event.id in self.holds else _EVENT_BYTES + len(str(event.args))
            self.holds[event.id] = event
        elif isinstance(event, CallEvent):
            self._put_call(event)

    def _put_call(self, event: CallEvent) -> None:
        if event.id not in self._calls:
            texts = str(event.args), event.output, event.error or "", event.task
            self.bytes += _EVENT_BYTES + 3 * sum(map(len, texts))  # With the names that are read from them.
            self._unread.append(event)
            if event.order < next(reversed(self._calls.values()), event).order:
                self._is_sorted = False
        self._calls[event.id] = event

    def last_use(self, name: str) -> str:
        """How the run last met a name: in a call that worked or failed, only in an output, or never."""
        self._read()
        return self._uses.get(name) or self._uses.get(mark_of(name), "new")

    def size_of(self, name: str) -> int | None:
        """The number that a result last gave beside a name, such as a file's count of lines."""
        self._read()
        return self._sizes.get(name, self._sizes.get(mark_of(name)))

    def _read(self) -> None:
        while self._unread:
            event = self._unread[0]
            worked, call = event.status in MAY_HAVE_WORKED, event.as_call()
            for line in event.output.split("\n"):
                names, numbers = [parts_of(each) for each in _NAME.findall(line)], numbers_in(line)
                for *_, name in names:
                    self._uses.setdefault(name, "shown")
                    if len(numbers) == 1 and len(names) <= 2:
                        self._sizes[name] = numbers[0]
            kind = "command" if purpose.command_in(call) else f"{call.tool} {operation_of(call)}"
            for _, value in leaves(event.args):
                for *folders, name in map(parts_of, _NAME.findall(as_text(value)[:_MAX_TEXT])):
                    self._uses[name] = f"{kind} {'worked' if worked else 'failed'}"
                    if worked and folders:
                        self._uses[folders[-1]] = "folder"
            del self._unread[0]


def operation_of(call: Call) -> str:
    """What a tool that does several things is asked to do: a shell's last program, or an editor's command."""
    if (command := purpose.command_in(call)) is not None:
        return shell.steps_in(command)[-1].partition(" ")[0][:40]
    chosen = (call.args.get(key) for key in _OPERATION_KEYS)
    return next((each[:40] for each in chosen if isinstance(each, str) and each.isidentifier()), "")


def subjects_of(call: Call) -> dict[str, list[str]]:
    """By argument, the file or id that it names, with the folders that lead to it."""
    if (command := purpose.command_in(call)) is not None:
        paths = [each for each in _NAME.findall(shell.steps_in(command)[-1]) if re.search(r"\w[./]\w", each)]
        return {"": parts_of(paths[-1])} if paths else {}
    named = ((path, as_text(value)) for path, value in leaves(call.args) if purpose.is_subject(path, value))
    return {path: parts_of(text) for path, text in named if _NAME.fullmatch(text)}


def parts_of(path: str) -> list[str]:
    return path.rstrip("/.").split("/")


def numbers_in(text: str) -> list[int]:
    return list(map(int, _NUMBER.findall(text)))
