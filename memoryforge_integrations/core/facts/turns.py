"""What is kept of a conversation's turn, and who may be shown it again."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ..chat_models import without_reasoning
from ..errors import InvalidInputError
from ..experience.model.caller import user_key
from ..records import Memory
from ..redaction import LOOKAHEAD, is_unlike_a_word, redact_together, secrets_in
from ..util.digests import digest
from ..util.quoting import cut
from ..validation import checked_list, storable

MAX_MESSAGE = 4000  # Characters kept of each side of a turn, which every hosted embedder accepts.
REQUEST_LABEL, ANSWER_LABEL = "User: ", "\nAssistant: "
FORGOTTEN = '{"forgotten": true}'  # What the tool `forget` returns.

_TURN_ID = re.compile(r"turn-[0-9a-f]{32}")
_FACT_ID = re.compile(r"fact-[0-9a-f]{32}")
_ROLES = {"human": "user", "ai": "assistant"}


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
        is_marked = not memory.metadata.keys().isdisjoint(("session_id", "speaker"))
        return self.said(memory) or not (is_a_turn(memory) or (is_a_fact(memory.id) and is_marked))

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


def turns_in(roles_and_texts: Iterable[tuple[str, str]]) -> list[Turn]:
    """What is kept of each turn, given a conversation's roles and texts. A tool's is "name: result"."""
    turns: list[Turn] = []
    returned: set[str] = set()  # An answer may quote a tool's secret with nothing to tell it by.
    for role, text in roles_and_texts:
        if role == "user":
            turns.append(Turn(text))
        elif role == "assistant" and turns:
            turns[-1] = turns[-1]._replace(answer=text)
        elif role == "tool" and turns:
            turns[-1] = turns[-1]._replace(forgot=turns[-1].forgot or text.endswith(f": {FORGOTTEN}"))
            returned.update(filter(is_unlike_a_word, secrets_in(text[:MAX_MESSAGE])))
    return [_cleaned(turn, frozenset(returned)) for turn in turns if turn.request.strip()]


def turns_of_messages(messages: Any) -> list[Turn]:
    """From either framework's messages, dictionaries or pairs of a role and its content, or one text."""
    given = [("user", messages)] if isinstance(messages, str) else checked_list(messages, "messages")
    return turns_in(map(_role_and_text, given))


def _role_and_text(message: Any) -> tuple[str, str]:
    if isinstance(message, Mapping):
        role, content = message.get("role", message.get("type")), message.get("content")
    elif isinstance(message, tuple | list) and len(message) == 2:
        role, content = message
    else:
        role, content = (
            getattr(message, "role", getattr(message, "type", None)),
            getattr(message, "content", ""),
        )
    if not isinstance(role := getattr(role, "value", role), str):
        raise InvalidInputError(f"A message needs a role and a content, and {message!r:.60} has no role.")
    if isinstance(content, list):  # Some providers put a tool's result among the user's blocks.
        blocks = ({"type": "text", "text": each} if isinstance(each, str) else each for each in content)
        texts = (each for each in blocks if isinstance(each, Mapping) and each.get("type", "text") == "text")
        content = "\n".join(str(each.get("text", "")) for each in texts)
        role = role if content else "tool"
    if "lc_source" in getattr(message, "additional_kwargs", ()):  # A summary only poses as the user.
        role = "system"
    text = content if isinstance(content, str) else ""
    if role == "tool":
        name = message.get("name") if isinstance(message, Mapping) else getattr(message, "name", "")
        text = f"{name}: {text}"
    return _ROLES.get(role, role), text


def _cleaned(turn: Turn, secrets: frozenset[str]) -> Turn:
    said = [text[: MAX_MESSAGE + LOOKAHEAD] for text in (turn.request, without_reasoning(turn.answer))]
    request, answer = (storable(cut(text, MAX_MESSAGE)) for text in redact_together(said, secrets))
    return Turn(request, answer, turn.forgot)
