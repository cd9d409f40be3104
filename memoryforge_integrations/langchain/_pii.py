"""Finding what an agent's `PIIMiddleware` removes, so that it is not stored either.

The list's order cannot ensure that. A result passes our middleware before one that is listed earlier, and
an exception becomes a message only after it has passed both.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware

_FRAMES = 5


class PIIFinder:
    """A `find_secrets` that adds what the agent's detectors find to what the user's function does."""

    def __init__(self, given: Callable[[str], Iterable[str]] | None) -> None:
        self._given = given
        self._detectors: dict[str, Callable[[str], list[Any]]] = {}

    def __call__(self, text: str) -> Iterator[str]:
        yield from self._given(text) if self._given else ()
        for detect in self._detectors.values():
            yield from (text[match["start"] : match["end"]] for match in detect(text))

    def note_the_agent_being_built(self) -> None:
        """LangChain tells a middleware nothing of the others, so this reads `create_agent`'s argument."""
        frame, code = inspect.currentframe(), inspect.unwrap(create_agent).__code__
        for _ in range(_FRAMES):
            if frame and frame.f_code is not code:
                frame = frame.f_back
        if frame and frame.f_code is code:
            found = [each for each in frame.f_locals["middleware"] if isinstance(each, PIIMiddleware)]
            # By name, so that building an agent anew for each request does not make them add up.
            self._detectors = self._detectors | {each.name: each.detector for each in found}
