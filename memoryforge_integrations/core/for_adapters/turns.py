"""What is kept of a conversation's turn, and who may be shown it again."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..experience.model.caller import user_key
from ..records import Memory
from ..redaction import LOOKAHEAD, redact_together
from ..util.digests import digest
from ..util.quoting import cut
from .chats import storable

MAX_MESSAGE = 4000  # Characters kept of each side of a turn, which every hosted embedder accepts.

_TURN_ID = re.compile(r"turn-[0-9a-f]{32}")
# Some chat templates write the opening tag themselves, so that the reply has only the closing one.
_REASONING = re.compile(r"(?s)\A\s*<(think|thinking|reasoning)>.*?(</\1>|\Z)|\A((?!<think>).)*?</think>")


@dataclass(frozen=True)
class Speaker:
    """Whose turn it is, as far as an adapter knows.

    Attributes:
        owns_the_namespace: The forge was scoped, so all of its turns are taken for this person's.
        user: Their name, in a namespace that they may share.
    """

    owns_the_namespace: bool
    session_id: str | None = None
    user: str | None = None

    @property
    def marks(self) -> dict[str, str]:
        """The metadata of their turns."""
        session = {} if self.session_id is None else {"session_id": storable(self.session_id)}
        return session | ({"speaker": user_key(self.user)} if self.user else {})

    @property
    def filter(self) -> dict[str, Any] | None:
        """Leaves out most of other people's turns, so that they do not crowd a search. `may_see` decides."""
        if self.owns_the_namespace and not self.user:
            return None
        key = "speaker" if self.user else "session_id"
        theirs = [{key: self.marks[key]}] if key in self.marks else []
        return {"$or": [*theirs, {"session_id": {"$exists": False}}]}

    @property
    def is_known(self) -> bool:
        """Whether a turn of theirs could ever be shown to them again."""
        return self.owns_the_namespace or bool(self.marks)

    def may_see(self, memory: Memory) -> bool:
        if not is_a_turn(memory):
            return True
        if self.user or "speaker" in memory.metadata:
            return memory.metadata.get("speaker") == self.marks.get("speaker")
        session = self.marks.get("session_id")
        return self.owns_the_namespace or (
            session is not None and memory.metadata.get("session_id") == session
        )

    def id_of(self, turn: str) -> str:
        return "turn-" + digest(self.session_id, turn, *filter(None, [self.user]))


def is_a_turn(memory: Memory) -> bool:
    return memory.kind == "episodic" and bool(_TURN_ID.fullmatch(memory.id))


def turns_in(roles_and_texts: Iterable[tuple[str, str]]) -> list[str]:
    """The text that is kept of each turn, given a conversation's roles and texts."""
    turns: list[list[str]] = []
    for role, text in roles_and_texts:
        if role == "user":
            turns.append([text, ""])
        elif role == "assistant" and turns:
            turns[-1][1] = text
    return [_turn(request, answer) for request, answer in turns if request.strip()]


def _turn(request: str, answer: str) -> str:
    said = [text[: MAX_MESSAGE + LOOKAHEAD] for text in (request, _REASONING.sub("", answer).strip())]
    request, answer = (cut(text, MAX_MESSAGE) for text in redact_together(said))
    return storable(f"User: {request}" + (f"\nAssistant: {answer}" if answer else ""))
