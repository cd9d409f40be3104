"""Turning a conversation into episodes: one for each turn of the user's, as in a live agent."""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import astuple

from ...core.digests import digest
from ...core.experience.framework_errors import error_in
from .episodes import Episode, Step
from .messages import LoggedCall, Message

_BEGINS_AS_AN_ERROR = re.compile(
    r"\W*((?i:(error|exception|fatal|failed)(\s*$|\s*[:!(\]-](?!\s*0\b)| \d| [^\n]{0,100}: )|failed to )"
    r"|[\w.]+(Error|Exception)\b|Traceback \()"
)
_UNIQUE_ID_LENGTH = 16  # Providers make long random ids. A short one, like "call_0", comes again.


class Conversations:
    """Reads the conversations of one file. `failure` replaces the guess at which results are failures."""

    def __init__(self, failure: re.Pattern[str] | None) -> None:
        self._failure = failure
        self._openings: Counter[str] = Counter()
        self._names_by_ending: dict[str, str] = {}

    def read(self, messages: list[Message], env: str) -> Iterator[Episode]:
        if not any(message.calls for message in messages):
            return
        messages = [message for message in messages if message.role != "other"]
        name, known = self._identify(messages, env)
        task, run, steps = "", name, list[tuple[int, Step]]()
        waiting: defaultdict[str, deque[tuple[int, LoggedCall]]] = defaultdict(deque)
        for place, message in enumerate([*messages, Message("user", "")]):
            if message.role == "user":
                if steps:
                    # Calls of one reply ran side by side. Successes go first, so none passes for a fix.
                    steps.sort(key=lambda pair: (pair[0], not pair[1].ok))
                    yield Episode(run, env, task, [step for _, step in steps])
                task, run, steps = message.text, digest(name, place), []
            if not place or messages[place - 1].role != "assistant":
                reply = place
            for call in message.calls:
                waiting.pop(call.id, None)  # Some providers use an id again.
            for call in message.calls:
                waiting[call.id].append((reply, call))
            if message.role == "tool" and waiting[message.answers]:
                made_in, call = waiting[message.answers].popleft()
                if place >= known:
                    steps.append((made_in, self._step(place, call, message)))

    def _step(self, place: int, call: LoggedCall, result: Message) -> Step:
        ok = not self._failed(result)
        return Step(str(place), call.tool, call.args, ok, result.text if ok else error_in(result.text))

    def _identify(self, messages: list[Message], env: str) -> tuple[str, int]:
        """A lasting name, and how many messages were read before: a request log repeats its history."""
        prefixes = [env]
        for message in messages:
            prefixes.append(digest(prefixes[-1], astuple(message)))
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
