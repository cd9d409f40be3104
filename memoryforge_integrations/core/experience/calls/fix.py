"""What made a failing call work: a change of its arguments, or another call before it."""

from dataclasses import dataclass
from typing import Any

from .call import leaves

_DICTATED_WORDS = 3


@dataclass(frozen=True, slots=True)
class Fix:
    """What turned a failing call into one that worked."""

    set: dict[str, Any]
    drop: tuple[str, ...] = ()

    def is_in(self, args: dict[str, Any]) -> bool:
        return same_value(self.applied_to(args), args)

    def applied_to(self, args: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in args.items() if name not in self.drop} | self.set

    def is_dictated_by(self, error: str) -> bool:
        """Whether it repeats a phrase of the error, and so is the tool's untrusted text in another place."""
        said = " ".join(error.casefold().split())
        phrases = (value.casefold().split() for _, value in leaves(self.set) if isinstance(value, str))
        return any(len(words) >= _DICTATED_WORDS and " ".join(words) in said for words in phrases)


@dataclass(frozen=True, slots=True)
class Prerequisite:
    """A step that must come first.

    Attributes:
        program: What it runs, if the tool is a shell.
        subject: The argument of the later call that the step must be about too, such as `server`.
    """

    tool: str
    program: str = ""
    subject: str = ""


def same_value(a: Any, b: Any) -> bool:
    """Equality that tells 1 from 1.0 and from True, as a tool may."""
    return a == b and [type(leaf) for _, leaf in leaves(a, ".")] == [type(leaf) for _, leaf in leaves(b, ".")]
