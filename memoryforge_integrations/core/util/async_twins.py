"""Async twins: the core is written once, synchronously, and awaited through a thread."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

from .workers import Workers

P = ParamSpec("P")
T = TypeVar("T")

# Not the event loop's own few threads, which a locked database would take from the application.
_any_call = Workers("async", 32)
_agent_steps = Workers("steps", 64)  # These never wait long, so they must not queue behind calls that do.


def in_thread(method: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The `a`-prefixed twin of a method, with the same signature and documentation."""
    return _twin(method, as_a_call)


def step_in_thread(method: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """As `in_thread`, for a step of the guard."""
    return _twin(method, as_a_step)


async def as_a_call(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """In place of `asyncio.to_thread`, for work that uses the database."""
    return await asyncio.wrap_future(_any_call.submit(functools.partial(work, *args, **kwargs)))


async def as_a_step(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """As `as_a_call`, for a step of an agent."""
    return await asyncio.wrap_future(_agent_steps.submit(functools.partial(work, *args, **kwargs)))


def _twin(method: Callable[P, T], run: Callable[..., Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        return await run(method, *args, **kwargs)

    twin.__name__ = f"a{method.__name__}"
    return twin
