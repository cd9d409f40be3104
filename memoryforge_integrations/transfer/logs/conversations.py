"""Turning a conversation into runs: one for each of the user's messages, as in a live agent."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple

from ...core.util.digests import digest
from .messages import LoggedMessage
from .runs import FinishedCall, LeftOut, LoggedCall, LoggedRun


class Conversations:
    """Reads the conversations of one file."""

    def __init__(self, left_out: Counter[LeftOut]) -> None:
        self._left_out = left_out
        self._openings: Counter[str] = Counter()
        self._by_ending: dict[str, tuple[str, Counter[LeftOut]]] = {}  # Its name, and what it left out.

    def read(self, messages: list[LoggedMessage], env: str) -> Iterator[LoggedRun]:
        unread = sum(message.unread for message in messages)
        if not unread and not any(message.calls or message.answer for message in messages):
            return
        messages = [message for message in messages if message.role != "other"]
        name, known, left_out = self._identify(messages, env)
        task, run, steps = "", name, list[FinishedCall]()
        waiting: list[tuple[int, LoggedCall]] = []
        replies: dict[str, int] = {}
        for position, message in enumerate([*messages, LoggedMessage("user", "")]):
            if message.role == "user":
                if steps:
                    yield LoggedRun(run, env, task, steps)
                task, run, steps = message.text, digest(name, position), []
            if not position or messages[position - 1].role != "assistant":
                reply = position
            if message.reply:
                reply = replies.setdefault(message.reply, reply)
            if ids := {call.id for call in message.calls}:  # Some providers use an id again.
                waiting = [(made, call) for made, call in waiting if call.id not in ids or made == reply]
                waiting += [(reply, call) for call in message.calls]
                left_out[LeftOut.NO_RESULT] += len(message.calls)
            if (answer := message.answer) is None:
                continue
            if (at := next((n for n, each in enumerate(waiting) if answer.answers(each[1])), None)) is None:
                left_out[LeftOut.NO_CALL] += 1
                continue
            made, call = waiting.pop(at)
            left_out[LeftOut.NO_RESULT] -= 1
            if position >= known:
                steps.append(FinishedCall(str(position), call.tool, call.args, answer.result, made))
        left_out[LeftOut.NOT_READ] = unread
        self._left_out.update(left_out)

    def _identify(self, messages: list[LoggedMessage], env: str) -> tuple[str, int, Counter[LeftOut]]:
        """A lasting name, and how many messages were read before: a request log repeats its history."""
        prefixes = [env]
        for message in messages:
            prefixes.append(digest(prefixes[-1], _identity(message)))
        first = next((n for n, message in enumerate(messages) if message.calls), None)
        # With unique ids, the very same messages are a request that was sent twice.
        longest = len(messages) - (first is None or not messages[first].calls[0].has_a_unique_id())
        known = next((n for n in reversed(range(1, longest + 1)) if prefixes[n] in self._by_ending), 0)
        name, earlier = self._by_ending.pop(prefixes[known]) if known else ("", Counter())
        self._left_out.subtract(earlier)  # It is counted anew, and may have been answered since.
        if not name and first is not None:
            self._openings[opening := prefixes[first + 1]] += 1
            name = digest(opening, self._openings[opening])
        self._by_ending[prefixes[-1]] = name, (left_out := Counter[LeftOut]())
        return name, known, left_out


def _identity(message: LoggedMessage) -> tuple[object, ...]:
    """What a conversation's name is made of. Were it changed, a learned log would be new again."""
    calls, answer = list(map(astuple, message.calls)), message.answer
    failed = bool(answer and answer.result.is_error)
    return message.role, message.text, calls, answer.call_id if answer else "", failed
