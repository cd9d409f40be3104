"""What is kept of a conversation's turn, and who may be shown it again."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..experience.calls.call import LOOKAHEAD
from ..experience.calls.redaction import REDACTED, redact, secrets_in
from ..experience.model.caller import user_key
from ..records import Memory
from ..util.digests import digest
from ..util.quoting import cut
from .chats import storable

MAX_MESSAGE = 4000  # Characters kept of each side of a turn, which every hosted embedder accepts.

_TURN_ID = re.compile(r"turn-[0-9a-f]{32}")
# Some chat templates write the opening tag themselves, so that the reply has only the closing one.
_REASONING = re.compile(r"(?s)\A\s*<(think|thinking|reasoning)>.*?(</\1>|\Z)|\A((?!<think>).)*?</think>")
_CARD = re.compile(
    r"(?<![\w-])[2-6]\d{3}(?:[ -]?\d{4}){2}[ -]?\d{3,4}(?![\w-])|\b3[47]\d\d[ -]\d{6}[ -]\d{5}\b"
)
# A value with a digit or a sign is the secret itself, where "required" or "expired" is not.
_SAID_SECRET = re.compile(
    r"(?i)\b(?:password|passcode|passphrase|pin|cvv|cvc|api key)(?: (?:for|to) [^\n:]{1,40}?)?"
    r"(?: is| was| to|:| =)*\s+['\"]?((?=[^\s'\"]{0,80}[\d!@#$%^&*_][^\s'\"])[^\s'\"]{2,80}[^\s'\".,;?])"
)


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
    secrets = frozenset().union(*map(_secrets_said, said))
    request, answer = (cut(_without(secrets, text), MAX_MESSAGE) for text in said)
    return storable(f"User: {request}" + (f"\nAssistant: {answer}" if answer else ""))


def _secrets_said(text: str) -> set[str]:
    cards = {number for number in _CARD.findall(text) if _passes_luhn(number)}
    return secrets_in(text) | cards | set(_SAID_SECRET.findall(text))


def _without(secrets: frozenset[str], text: str) -> str:
    # A short secret is removed only where it was said, since the same digits may mean anything elsewhere.
    text = _SAID_SECRET.sub(lambda said: said[0].removesuffix(said[1]) + REDACTED, text)
    return redact(text, secrets)


def _passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0
