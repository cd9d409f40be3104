"""Placing recalled text in a prompt."""

from langchain_core.messages import AnyMessage, HumanMessage

from ..langgraph._shared.runs import request_position


def with_note(messages: list[AnyMessage], note: str) -> list[AnyMessage]:
    """A copy in which the user's latest message ends with the note.

    Every provider accepts it there. It parts no call from its result, leaves the cached prefix of
    earlier turns alone, and gives quoted data none of the system prompt's authority.
    """
    position = request_position(messages)
    if position is None:  # A summary has taken the request's place.
        position = max((n for n, each in enumerate(messages) if isinstance(each, HumanMessage)), default=None)
    if position is None:
        return messages
    content = messages[position].content
    noted = f"{content}\n\n{note}" if isinstance(content, str) else [*content, {"type": "text", "text": note}]
    return [
        *messages[:position],
        messages[position].model_copy(update={"content": noted}),
        *messages[position + 1 :],
    ]
