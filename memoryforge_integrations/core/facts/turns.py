"""What is kept of a conversation's turn, and who may be shown it again."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ..experience.model.caller import user_key
from ..records import Memory
from ..util.digests import digest
from ..validation import storable

MAX_MESSAGE = 4000  # Characters kept of each side of a turn, which every hosted embedder accepts.
REQUEST_LABEL, ANSWER_LABEL = "User: ", "\nAssistant: "
FORGOTTEN = '{"forgotten": true}'  # What the tool `forget` returns.

_TURN_ID = re.compile(r"turn-[0-9a-f]{32}")
_FACT_ID = re.compile(r"fact-[0-9a-f]{32}")


class Turn(NamedTuple):
    request: str
    answer: str = ""
    forgot: bool = False  # The model had a memory forgotten in it.

    @property
    def text(self) -> str:
        return REQUEST_LABEL + self.request + (ANSWER_LABEL + self.answer if self.answer else "")

    @classmethod
    def of(cls, memory: Memory) -> Self:
        """Any other memory counts as a request with no answer."""
        if not is_a_turn(memory):
            return cls(memory.text)
        # At the first label, so that no part of an answer can pass for the user's words.
        request, _, answer = memory.text.removeprefix(REQUEST_LABEL).partition(ANSWER_LABEL)
        return cls(request, answer)


@dataclass(frozen=True)
class Speaker:
    """Whose turn it is, as far as an adapter knows.

    Attributes:
        owns_the_namespace: The forge was scoped, so all of its turns are taken for this person's.
        key: The digest of their name, in a namespace that they may share.
    """

    owns_the_namespace: bool
    session_id: str | None = None
    key: str | None = None

    @classmethod
    def named(cls, owns_the_namespace: bool, session_id: str | None, user: str | None) -> Self:
        return cls(owns_the_namespace, session_id, user_key(user) if user else None)

    @classmethod
    def of(cls, memory: Memory, owns_the_namespace: bool) -> Self:
        return cls(owns_the_namespace, memory.metadata.get("session_id"), memory.metadata.get("speaker"))

    @property
    def marks(self) -> dict[str, str]:
        """The metadata of their turns, and of what is drawn from those."""
        session = {} if self.session_id is None else {"session_id": storable(self.session_id)}
        return session | ({"speaker": self.key} if self.key else {})

    @property
    def filter(self) -> dict[str, Any] | None:
        """Leaves out most of other people's turns, so that they do not crowd a search. `may_see` decides."""
        if self.owns_the_namespace and not self.key:
            return None
        key = "speaker" if self.key else "session_id"
        theirs = [{key: self.marks[key]}] if key in self.marks else []
        return {"$or": [*theirs, {"session_id": {"$exists": False}, "speaker": {"$exists": False}}]}

    @property
    def is_known(self) -> bool:
        """Whether a turn of theirs could ever be shown to them again."""
        return self.owns_the_namespace or bool(self.marks)

    @property
    def person(self) -> str | None:
        """Tells them from the others who use the namespace."""
        return self.key or (None if self.owns_the_namespace else self.session_id)

    def may_see(self, memory: Memory) -> bool:
        is_marked = "session_id" in memory.metadata or "speaker" in memory.metadata
        is_private = is_a_turn(memory) or (is_marked and is_a_fact(memory.id))
        return not is_private or self.said(memory)

    def said(self, memory: Memory) -> bool:
        """Whether a turn or a fact is their own."""
        if self.key or "speaker" in memory.metadata:
            return memory.metadata.get("speaker") == self.key
        session = self.marks.get("session_id")
        return self.owns_the_namespace or (
            session is not None and memory.metadata.get("session_id") == session
        )

    def id_of(self, turn: Turn) -> str:
        return "turn-" + digest(self.session_id, turn.text, *filter(None, [self.key]))

    def id_of_fact(self, text: str) -> str:
        return "fact-" + digest(self.person, text)


def is_a_turn(memory: Memory) -> bool:
    return memory.kind == "episodic" and is_a_turn_id(memory.id)


def is_a_turn_id(id: str) -> bool:
    return bool(_TURN_ID.fullmatch(id))


def is_a_fact(id: str) -> bool:
    """Whether it came from a conversation, and not from the program."""
    return bool(_FACT_ID.fullmatch(id))
