"""Reading a log file, whichever of the formats in `docs/logs.md` each of its records has."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import InvalidInputError
from ...guard import ToolResult
from ..json_lines import InputValue, read_values
from .conversations import Conversations
from .episodes import EpisodeFormat, LoggedRun, lowered, text_of
from .messages import is_message, read_message

_FORMS = 'expected an episode with "steps", an object with "messages", a list of messages, or one message'


@dataclass(frozen=True)
class Log:
    """A file that has been read through once, so a bad line stops the work before it begins."""

    path: Path
    failure: re.Pattern[str] | None
    episodes: int
    envs: frozenset[str]

    def __iter__(self) -> Iterator[LoggedRun]:
        return _episodes(self.path)

    def is_failure(self, result: ToolResult) -> bool | None:
        """The guard's option of that name."""
        return None if self.failure is None else bool(self.failure.search(result.content))


def open_log(path: Path, failure: str | None = None) -> Log:
    try:
        pattern = None if failure is None else re.compile(failure)
    except re.error as error:
        raise InvalidInputError(f"The failure pattern is no regular expression: {error}.") from error
    if path.exists() and not path.is_file():
        raise InvalidInputError(f"{path} is not a file. A log is read twice, so save it to a file first.")
    envs = [episode.env for episode in _episodes(path)]
    if not envs:
        raise InvalidInputError(f"{path} holds no tool call with a result.")
    return Log(path, pattern, len(envs), frozenset(envs))


def _episodes(path: Path) -> Iterator[LoggedRun]:
    episodes, conversations = EpisodeFormat(), Conversations()
    records = (record for item in read_values(path) for record in _unwrapped(item))
    for (loose, _), items in itertools.groupby(records, lambda item: (is_message(item.value), item.array)):
        if loose:
            yield from conversations.read([read_message(item) for item in items], "")
            continue
        for item in items:
            fields = {"messages": item.value} if isinstance(item.value, list) else lowered(item.value)
            if isinstance(fields, dict) and "steps" in fields:
                if (episode := episodes.read(item)).steps:
                    yield episode
            elif isinstance(fields, dict) and isinstance(fields.get("messages"), list):
                messages = list(map(read_message, item.parts(fields["messages"], "message")))
                yield from conversations.read(messages, text_of(fields.get("env")))
            else:
                raise item.error(_FORMS)


def _unwrapped(item: InputValue) -> list[InputValue]:
    """The records of `{"episodes": [...]}`, or else the item itself."""
    wrapped = lowered(item.value).get("episodes") if isinstance(item.value, dict) else None
    return item.parts(wrapped, "episode") if isinstance(wrapped, list) else [item]
