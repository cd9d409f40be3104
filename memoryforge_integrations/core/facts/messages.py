"""From a conversation's messages, in any framework's form, to turns that are fit to store."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..chat_models import without_reasoning
from ..errors import InvalidInputError
from ..redaction import LOOKAHEAD, is_unlike_a_word, redact_together, secrets_in
from ..util.quoting import cut
from ..validation import checked_list, storable
from .turns import FORGOTTEN, MAX_MESSAGE, Turn

_ROLES = {"human": "user", "ai": "assistant"}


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
