"""A lesson and the few cases that it keeps. It is stored as a memory of kind `failure`."""

import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from .. import clock
from ..digests import digest
from . import wording
from .attempts import Attempt, Status
from .calls import Call
from .cooldowns import cooldown_for
from .fixes import Fix, same_value
from .natures import Nature, nature
from .results import Lesson
from .signatures import gist, signature

_LEARNED_CASES = 8
_TASKS = 24


def lesson_id_for(tool: str, error: str, args: dict[str, Any]) -> str:
    return f"lesson-{digest(tool, signature(error, args))[:16]}"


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
    tags: dict[str, str] = field(default_factory=dict)  # Of a taught case's redacted or cut arguments.

    @classmethod
    def of(cls, failure: Attempt) -> Self:
        return cls(
            call=failure.call,
            args=failure.args,
            error=failure.error or "",
            task=failure.task,
            at=failure.created_at,
            fix=failure.fix,
            outcome_id=failure.id,
            fixed_by=failure.fixed_by,
            retired=failure.status is Status.RETIRED,
        )

    @property
    def is_rule(self) -> bool:
        """Whether it was taught, and still stands."""
        return bool(self.taught) and not self.retired

    def reads_like(self, other: "Case") -> bool:
        """Whether a reflection on one holds for the other."""
        mine, theirs = ((case.call, case.error, case.fix, case.taught) for case in (self, other))
        return mine == theirs

    def covers(self, call: Call) -> bool:
        """Whether a call has every argument of this case, and so is what a teacher meant."""
        if not self.matches(call.args) or any(call.tag(name) != tag for name, tag in self.tags.items()):
            return False
        # A fix of a redacted value looks like the mistake. Its tag has told them apart.
        return not (self.fix and self.fix.is_in(call.args) and self.tags.keys().isdisjoint(self.fix.set))

    def matches(self, args: dict[str, Any]) -> bool:
        return all(name in args and same_value(value, args[name]) for name, value in self.args.items())


@dataclass(frozen=True, slots=True)
class StoredLesson:
    id: str
    tool: str
    created_at: datetime
    failures: int = 0
    retirements: int = 0
    cases: tuple[Case, ...] = ()  # Taught ones first, then those with a fix, then the newest.
    tasks: tuple[str, ...] = ()  # The newest first.

    def with_failure(self, failure: Attempt) -> Self:
        case = Case.of(failure)
        # The same call failing again does not undo what fixed it before.
        if (earlier := self._learned(case.call)) and earlier.fix and not earlier.retired:
            case = replace(case, fix=earlier.fix, fixed_by=earlier.fixed_by)
        return replace(self.with_case(case), failures=self.failures + 1)

    def with_revision(self, failure: Attempt) -> Self:
        """After one of its failures was retired, or gained or lost a fix."""
        retirements = self.retirements + (failure.status is Status.RETIRED)
        return replace(self.with_case(Case.of(failure)), retirements=retirements)

    def with_success(self, call: str) -> Self:
        case = self._learned(call)
        return self.with_case(replace(case, retired=True)) if case else self

    def with_case(self, case: Case) -> Self:
        case = replace(case, reflection=self._reflection_on(case))
        others = [old for old in self.cases if (old.call, bool(old.taught)) != (case.call, bool(case.taught))]
        ranked = sorted(
            [case, *others], key=lambda c: (c.is_rule, not c.retired, bool(c.fix), c.at), reverse=True
        )
        taught = sum(bool(each.taught) for each in ranked)
        tasks = self.tasks if case.retired else dict.fromkeys(filter(None, [case.task, *self.tasks]))
        return replace(self, cases=tuple(ranked[: taught + _LEARNED_CASES]), tasks=tuple(tasks)[:_TASKS])

    def has_open_case(self, call: str) -> bool:
        case = self._learned(call)
        return case is not None and not case.retired

    def has_error(self, text: str) -> bool:
        """Whether a standing case failed with these very words."""
        return " " in text and any(case.error == text and not case.retired for case in self.cases)

    def is_live(self, case: Case) -> bool:
        if case.retired:
            return False
        if case.taught or case.fix or nature(case.error) is Nature.LASTING:
            return True
        cooldown = cooldown_for(case.error, has_fix=False, strikes=self.failures - self.retirements)
        return nature(case.error) is not Nature.PENDING and clock.now() < case.at + cooldown

    @property
    def confidence(self) -> float:
        return 1.0 if self.cases[0].is_rule else (self.failures - self.retirements + 1) / (self.failures + 2)

    def seen_through(self, case: Case | None = None) -> Lesson:
        case = case or next(filter(self.is_live, self.cases), self.cases[0])
        return Lesson(
            id=self.id,
            tool=self.tool,
            error=case.error,
            args=copy.deepcopy(case.args),
            fix=copy.deepcopy(case.fix.set) if case.fix else None,
            drop=list(case.fix.drop) if case.fix else [],
            advice=case.taught or wording.advice(self.tool, case.args, case.fix, case.error),
            failures=self.failures,
            confidence=self.confidence,
            active=self.is_live(case),
            taught=bool(case.taught),
            reflection=self._reflection_on(case),
        )

    @property
    def text(self) -> str:
        """What search finds it by."""
        case = self.cases[0]
        lines = [
            case.taught or wording.advice(self.tool, case.args, case.fix, case.error),
            case.error and f"Error: {gist(case.error)}",
            case.task and f"Task: {case.task}",
        ]
        return "\n".join(filter(None, lines))

    def _reflection_on(self, case: Case) -> str | None:
        stored = self._learned(case.call)
        return case.reflection or (stored.reflection if stored and stored.reads_like(case) else None)

    def _learned(self, call: str) -> Case | None:
        return next((case for case in self.cases if case.call == call and not case.taught), None)
