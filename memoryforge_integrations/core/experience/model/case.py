"""A case: one distinct call that went wrong, with what then put it right."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from ...util.words import has_word
from ..calls.call import Call, as_text, leaves, without_labels
from ..calls.fix import Fix, Prerequisite, same_value
from ..calls.purpose import is_subject
from .events import CallEvent, Status

NO_REMEDY: dict[str, Any] = {"fix": None, "step": None, "instead": None, "fixed_by": None, "confirmed": False}
ERASED = "(erased)"  # The user of what is kept of an erased user's case.


@dataclass(frozen=True, slots=True)
class KeptRule:
    """The rule of a case whose user was erased, since it can no longer be composed.

    Attributes:
        text: As any run is shown it. "" if the case's step or other tool says it all.
        composed: The same without a tool's or a model's words.
        arguments: Those that the tool must have for it to be true.
        does_many_things: Whether the tool is a shell or the like.
    """

    text: str
    composed: str
    arguments: list[str]
    does_many_things: bool


@dataclass(frozen=True, slots=True)
class Case:
    """One distinct call that went wrong. A taught case has its teacher's advice."""

    call: str
    args: dict[str, Any]
    error: str
    task: str
    at: datetime
    fix: Fix | None = None
    outcome_id: str | None = None
    fixed_by: str | None = None
    retired: bool = False
    taught: str | None = None
    reflection: str | None = None
    step: Prerequisite | None = None
    instead: str | None = None
    user: str = ""
    confirmed: bool = False
    comment: str | None = None  # Set if its calls raised nothing and the run went wrong: what the user said.
    tags: dict[str, str] = field(default_factory=dict)  # Of a taught case's redacted or cut arguments.
    kept: KeptRule | None = None
    # The rest are a taught case's too: see `rules/rule_file.py`.
    file: str = ""  # The name of the file that it was loaded from.
    advice_only: bool = False
    given: list[str] = field(default_factory=list)
    untrusted: bool = False

    @classmethod
    def of(cls, failure: CallEvent) -> Self:
        return cls(
            call=failure.call,
            args=failure.args,
            error=failure.error or "",
            task=failure.task,
            at=failure.created_at,
            fix=failure.fix,
            outcome_id=failure.id,
            fixed_by=failure.fixed_by,
            step=failure.step,
            instead=failure.instead,
            user=failure.user,
            confirmed=failure.confirmed,
            retired=failure.status is Status.RETIRED,
        )

    @property
    def has_remedy(self) -> bool:
        return bool(self.fix or self.step or self.instead)

    @property
    def blamed_subjects(self) -> list[str]:
        """The orders, files or people that the error names, and that the fix left as they were."""
        changed = (*self.fix.set, *self.fix.drop) if self.fix else ()
        kept = (
            as_text(value)
            for path, value in leaves(self.args)
            if path not in changed and value and is_subject(path, value)
        )
        return [value for value in kept if has_word(self.error, value)]

    def with_remedy_of(self, earlier: "Case") -> Self:
        """The same call failing again does not undo what put it right before."""
        if self.has_remedy or not earlier.has_remedy or earlier.retired:
            return self
        remedy = {name: getattr(earlier, name) for name in NO_REMEDY}
        return replace(self, **remedy)

    @property
    def is_in_force(self) -> bool:
        """Whether it was taught, and still stands."""
        return bool(self.taught) and not self.retired

    @property
    def holds_by_args(self) -> bool:
        """False for a taught rule that only advises, or that has other conditions than its arguments."""
        return not (self.taught and (self.advice_only or self.given or self.step or self.instead))

    def reads_like(self, other: "Case") -> bool:
        """Whether a reflection on one holds for the other."""
        mine, theirs = ((case.call, case.error, case.fix, case.taught) for case in (self, other))
        return mine == theirs

    def covers(self, call: Call) -> bool:
        """Whether a call has every argument of this case, and so is what a teacher meant."""
        if self.advice_only or not call.args.keys() >= set(self.given):
            return False
        args = call.own_args or call.args
        if not self.matches(call.tool, args | dict(call.labels)) or any(
            call.tag(name) != tag for name, tag in self.tags.items()
        ):
            return False
        # A fix of a redacted value looks like the mistake. Its tag has told them apart.
        return not (self.fix and self.fix.is_in(args) and self.tags.keys().isdisjoint(self.fix.set))

    def matches(self, tool: str, args: dict[str, Any]) -> bool:
        ours = without_labels(tool, self.args).items()  # Format 1 kept them.
        return all(name in args and same_value(value, args[name]) for name, value in ours)
