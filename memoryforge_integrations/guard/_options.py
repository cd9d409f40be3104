"""The guard's options: as adapters declare them, and as a run reads them once they are checked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypedDict, TypeVar

from ..core.experience.calls.run_secrets import FindSecrets
from ..core.experience.checking.verdict import HoldSettings
from ..core.experience.failures.classify import IsFailure
from ._scopes import NameSource

Mode = Literal["bounce", "observe", "ask", "block"]
Given = TypeVar("Given", bound=Mapping[str, Any])


class _SharedOptions(TypedDict, total=False):
    namespace: NameSource
    user: NameSource
    show_values: bool
    holdout: float
    find_secrets: FindSecrets
    max_wait: float
    fail_closed: bool


class AdviceOptions(_SharedOptions, total=False):
    """The options of an adapter that only advises."""

    k: int
    briefing_tokens: int


class HoldOptions(_SharedOptions, total=False):
    """The options of an adapter that only holds and records."""

    mode: Mode
    is_failure: IsFailure
    exclude: Iterable[Any]
    false_alarms: float
    cooldown: float | timedelta | None


class GuardOptions(AdviceOptions, HoldOptions, total=False):
    """Every option. `Guard` describes them."""


def checked_options(options: Given, declared: type) -> Given:
    """Refuse an option that `Guard` would take, but that does nothing in this adapter."""
    if unknown := options.keys() - declared.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return options


@dataclass(frozen=True)
class Policy:
    mode: Mode
    is_failure: IsFailure
    excluded: frozenset[str]
    settings: HoldSettings
    k: int
    briefing_tokens: int
    show_values: bool
    max_wait: float | None
    fail_closed: bool
    holdout: float
