"""Turning a conversation into runs: one for each of the user's messages, as in a live agent."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import astuple

from ...core.util.digests import digest
from .episodes import FinishedCall, LoggedRun
from .messages import LoggedCall, LoggedMessage

_UNIQUE_ID_LENGTH = 16  # Providers make long random ids. A short one, like "call_0", comes again.


class Conversations:
    """Reads the conversations of one file."""

    def __init__(self) -> None:
        self._openings: Counter[str] = Counter()
        self._names_by_ending: dict[str, str] = {}

    def read(self, messages: list[LoggedMessage], env: str) -> Iterator[LoggedRun]:
        if not any(message.calls for message in messages):
            return
        messages = [message for message in messages if message.role != "other"]
        name, known = self._identify(messages, env)
        task, run, steps = "", name, list[FinishedCall]()
        waiting: defaultdict[str, deque[tuple[int, LoggedCall]]] = defaultdict(deque)
        for position, message in enumerate([*messages, LoggedMessage("user", "")]):
            if message.role == "user":
                if steps:
                    yield LoggedRun(run, env, task, steps)
                task, run, steps = message.text, digest(name, position), []
            if not position or messages[position - 1].role != "assistant":
                reply = position
            for call in message.calls:
                waiting.pop(call.id, None)  # Some providers use an id again.
            for call in message.calls:
                waiting[call.id].append((reply, call))
            if message.role == "tool" and waiting[message.answers]:
                made_in, call = waiting[message.answers].popleft()
                if position >= known:
                    steps.append(FinishedCall(str(position), call.tool, call.args, message.result, made_in))

    def _identify(self, messages: list[LoggedMessage], env: str) -> tuple[str, int]:
        """A lasting name, and how many messages were read before: a request log repeats its history."""
        prefixes = [env]
        for message in messages:
            prefixes.append(digest(prefixes[-1], _identity(message)))
        first = next(call for message in messages for call in message.calls)
        # With unique ids, the very same messages are a request that was sent twice.
        longest = len(messages) - (len(first.id) < _UNIQUE_ID_LENGTH or first.id == first.tool)
        known = next((n for n in reversed(range(1, longest + 1)) if prefixes[n] in self._names_by_ending), 0)
        if known:
            name = self._names_by_ending.pop(prefixes[known])
        else:
            opening = prefixes[next(n for n, message in enumerate(messages, 1) if message.calls)]
            self._openings[opening] += 1
            name = digest(opening, self._openings[opening])
        self._names_by_ending[prefixes[-1]] = name
        return name, known


def _identity(message: LoggedMessage) -> tuple[object, ...]:
    """What a conversation's name is made of. Were it changed, a learned log would be new again."""
    calls = list(map(astuple, message.calls))
    return message.role, message.text, calls, message.answers, bool(message.result.is_error)
