"""Turning a conversation into episodes: one for each turn of the user's, as in a live agent."""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import astuple

from ...core.digests import digest
from ...langgraph._recording import error_in
from .episodes import Episode, Step
from .messages import LoggedCall, Message

_BEGINS_AS_AN_ERROR = re.compile(
    r"\W*((?i:error|exception|failed|fatal)\b(?! (?i:rate|count|log))|[\w.]+(Error|Exception)\b|Traceback \()"
)


class Conversations:
    """Reads the conversations of one file. `failure` replaces the guess at which results are failures."""

    def __init__(self, failure: re.Pattern[str] | None) -> None:
        self._failure = failure
        self._openings: Counter[str] = Counter()
        self._names_by_ending: dict[str, str] = {}

    def read(self, messages: list[Message], env: str) -> Iterator[Episode]:
        if not any(message.calls for message in messages):
            return
        name, known = self._identify(messages, env)
        turn = Episode(name, env, "", [])
        waiting: defaultdict[str, deque[LoggedCall]] = defaultdict(deque)
        for place, message in enumerate(messages):
            if message.role == "user":
                if turn.steps:
                    yield turn
                turn = Episode(digest(name, place), env, message.text, [])
            for call in message.calls:
                waiting.pop(call.id, None)  # Some providers use an id again.
            for call in message.calls:
                waiting[call.id].append(call)
            if message.role == "tool" and waiting[message.answers]:
                call, ok = waiting[message.answers].popleft(), not self._failed(message)
                output = message.text if ok else error_in(message.text)
                if place >= known:
                    turn.steps.append(Step(str(place), call.tool, call.args, ok, output))
        if turn.steps:
            yield turn

    def _identify(self, messages: list[Message], env: str) -> tuple[str, int]:
        """A lasting name, and how many messages were read before: a request log repeats its history."""
        prefixes = [env]
        for message in messages:
            prefixes.append(digest(prefixes[-1], astuple(message)))
        known = next(
            (n for n in reversed(range(1, len(messages))) if prefixes[n] in self._names_by_ending), 0
        )
        if known:
            name = self._names_by_ending.pop(prefixes[known])
        else:
            opening = prefixes[next(n for n, message in enumerate(messages, 1) if message.calls)]
            self._openings[opening] += 1
            name = digest(opening, self._openings[opening])
        self._names_by_ending[prefixes[-1]] = name
        return name, known

    def _failed(self, result: Message) -> bool:
        if self._failure:
            return result.flagged or bool(self._failure.search(result.text))
        return result.flagged or _reads_as_a_failure(result.text)


def _reads_as_a_failure(text: str) -> bool:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = text
    if isinstance(body, dict):
        says_no = body.get("ok") is False or body.get("success") is False or body.get("status") == "error"
        return says_no or bool(body.get("error"))
    return isinstance(body, str) and not body.startswith("{") and bool(_BEGINS_AS_AN_ERROR.match(body))
