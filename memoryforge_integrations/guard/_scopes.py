"""Finding whose memory a run uses. A missing name is an error, never a shared scope."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, cast
from uuid import UUID

from ..core.errors import InvalidInputError
from ..core.forge import MemoryForge

NameSource: TypeAlias = str | Callable[[Any], str | Awaitable[str]] | None

_NOBODY = (
    "The `{}` function found no user{}. Give every call of the agent its context, also when you resume it."
)


def scoped(forge: MemoryForge, namespace: NameSource, context: Any) -> MemoryForge:
    name = name_in("namespace", namespace, context)
    return forge if name is None else forge.scope(name)


def name_in(option: str, name: NameSource, context: Any) -> str | None:
    if not callable(name):
        return name
    with _looking_up(option):
        found = name(context)
    if inspect.iscoroutine(found):
        found.close()
        raise InvalidInputError(
            f"The `{option}` function is async, so it needs an async call such as `acall`."
        )
    return _required(option, found)


async def aname_in(option: str, name: NameSource, context: Any) -> str | None:
    if not callable(name):
        return name
    with _looking_up(option):
        found = name(context)
        found = await found if inspect.isawaitable(found) else found
    return _required(option, found)


@contextmanager
def _looking_up(option: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InvalidInputError(_NOBODY.format(option, f" ({type(error).__name__}: {error})")) from error


def _required(option: str, found: Any) -> str:
    if type(found) in (int, UUID):  # As a users table has its ids.
        return str(found)
    if not found:
        raise InvalidInputError(_NOBODY.format(option, ""))
    return cast(str, found)
