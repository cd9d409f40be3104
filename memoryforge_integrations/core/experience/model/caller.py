"""Who makes a call, and what they were asked to do."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from ...util import clock
from ...util.digests import digest
from ..calls.call import Call, as_text
from ..calls.run_secrets import FindSecrets
from ..calls.toolbox import Toolbox
from ..failures.kind import is_about_the_call
from .case import ERASED
from .events import CallEvent

_LONGEST_PAUSE = timedelta(minutes=30)  # Between two turns of one conversation.
_SHORT_ANSWER = 3  # Words.
_ASSENT = re.compile(
    r"(?i)(?:\W|\b(?:yes|yeah|yep|yup|y|ok|okay|sure|please|pls|thanks?|you|go|ahead|on|do|it|that|that's|this|so"
    r"|confirm(?:ed)?|correct|right|fine|good|great|sounds|proceed|continue|i|i'm|am|agree|approved?|of|course"
    r"|absolutely|definitely|exactly|try|again|retry|now|and|no|nope|ja|oui|si|sí|sim|да|はい|是的?|好的?)\b)*"
)
_OPENS_AS_AN_ANSWER = re.compile(r"(?i)\W*(yes|no|ok|okay|sure|the|that|this|it|it's|my|use|try|in|\S*\d)\b")


@dataclass(frozen=True)
class Caller:
    """One run, as the guard needs to know it.

    Attributes:
        user: A digest of the user's name, or "" if none was given.
        previous_task: That of the turn before, in the same conversation.
        sees_values: Whether its model may be shown this user's earlier calls as they were.
    """

    run: str | None = None
    task: str = ""
    user: str = ""
    previous_task: str = ""
    tools: Toolbox | None = None
    sees_values: bool = False
    find_secrets: FindSecrets = None

    def shares(self, failure: CallEvent) -> bool:
        """Whether a failure says anything of this user's calls."""
        return (
            failure.user in (self.user, ERASED)
            or failure.has_remedy
            or is_about_the_call(failure.error or "")
        )

    def runs_it_goes_on_from(self, failures: Iterable[CallEvent], call: Call) -> set[str | None]:
        """Its own and, as far as the newest failures tell, that of the user's turn before."""
        since = clock.now() - _LONGEST_PAUSE
        recent = [
            each
            for each in failures
            if each.run not in (None, self.run) and each.user == self.user and each.created_at > since
        ]
        if recent and not self.user:
            tasks = {call.task_key(task) for task in (self.task, self.previous_task) if task}
            recent = [each for each in recent if each.task_key in tasks]
        return {self.run, *(each.run for each in recent[:1])}


def user_key(name: object) -> str:
    return "" if name is None else digest("user", as_text(name))[:16]


def task_of(messages: Sequence[str]) -> str:
    """What a user's messages so far ask for. "Yes" or "order 12" only answers a question about it."""
    task = ""
    for message in messages:
        if not task:
            task = message
        elif not _ASSENT.fullmatch(message[:200]):
            words = len(message.split())
            is_an_answer = words == 1 or (words <= _SHORT_ANSWER + 1 and _OPENS_AS_AN_ANSWER.match(message))
            task = f"{task}\n{message}" if is_an_answer else message
    return task
