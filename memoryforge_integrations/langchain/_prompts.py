"""Placing recalled text in a prompt."""

from langchain_core.messages import AnyMessage, HumanMessage

from ..langgraph._turns import request_place


def with_note(messages: list[AnyMessage], note: str) -> list[AnyMessage]:
    """A copy in which the user's latest message ends with the note.

    Every provider accepts it there. It parts no call from its result, leaves the cached prefix of
    earlier turns alone, and gives quoted data none of the system prompt's authority.
    """
    place = request_place(messages)
    if place is None:  # A summary has taken the request's place.
        place = max((n for n, each in enumerate(messages) if isinstance(each, HumanMessage)), default=None)
    if place is None:
        return messages
    content = messages[place].content
    noted = f"{content}\n\n{note}" if isinstance(content, str) else [*content, {"type": "text", "text": note}]
    return [*messages[:place], messages[place].model_copy(update={"content": noted}), *messages[place + 1 :]]
