"""Cutting a conversation to a budget without parting a tool call from its results."""

from collections.abc import Callable, Sequence


def window_start(roles: Sequence[str], cost: Callable[[int], int], budget: int) -> int:
    """Where the longest ending that fits the budget begins. `cost` gives a message's by its place.

    A cut falls before the user speaks, as some providers demand, unless not even the latest turn fits.
    """
    turn = step = None
    for place in reversed(range(len(roles))):
        if (budget := budget - cost(place)) < 0:
            break
        if roles[place] == "user":
            turn = place
        if roles[place] != "tool":
            step = place
    else:
        return 0
    return turn if turn is not None else step if step is not None else len(roles)
