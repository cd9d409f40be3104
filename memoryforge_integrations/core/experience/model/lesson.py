"""A lesson and the few cases that it keeps. It is stored as a memory of kind `failure`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Self

from ...util import clock
from ...util.digests import digest
from ..calls.describe import describe_call, describe_failure
from ..calls.fix import Prerequisite
from ..failures.cooldown import TRANSIENT, doubled
from ..failures.kind import ErrorKind, error_kind, is_about_the_call
from ..failures.signature import gist, signature
from .case import ERASED, NO_REMEDY, Case, KeptRule
from .events import CallEvent, Status

_LEARNED_CASES = 8
_TASKS = 24
_NEVER = datetime.min.replace(tzinfo=UTC)


def lesson_id_for(tool: str, error: str, args: dict[str, Any]) -> str:
    return f"lesson-{digest(tool, signature(error, args))[:16]}"


@dataclass(frozen=True, slots=True)
class StoredLesson:
    id: str
    tool: str
    created_at: datetime
    failures: int = 0
    retirements: int = 0
    cases: tuple[Case, ...] = ()  # Taught ones first, then those with a fix, then the newest.
    tasks: tuple[str, ...] = ()  # The newest first.
    wording: str = ""  # An operator's words, in place of the rule that its learned cases would give.

    def with_failure(self, failure: CallEvent) -> Self:
        case = Case.of(failure)
        if earlier := self._learned(case.call):
            case = case.with_remedy_of(earlier)
        return replace(self.with_case(case), failures=self.failures + 1)

    def with_revision(self, failure: CallEvent) -> Self:
        """After one of its failures was retired, or gained or lost a fix."""
        retirements = self.retirements + (failure.status is Status.RETIRED)
        case, earlier = Case.of(failure), self._learned(failure.call)
        is_a_rival = earlier and case.has_remedy and case.fixed_by != earlier.fixed_by and not case.retired
        if is_a_rival and earlier and earlier.confirmed and not (case.confirmed or earlier.retired):
            return self  # A new guess does not replace a remedy that has proved itself.
        return replace(self.with_case(case), retirements=retirements)

    def with_verdict_on(
        self, successes: Collection[str], others: Sequence[CallEvent], *, went_well: bool
    ) -> Self:
        """After feedback on the run of these successes: their remedies are confirmed, or else dropped.

        Args:
            others: The failures that other runs remedied, the oldest first. One may fill the gap.
        """
        lesson = self
        for case in self.cases:
            if case.fixed_by in successes:
                judged = replace(case, confirmed=True) if went_well else replace(case, **NO_REMEDY)
                for other in reversed(others):
                    if (other.lesson_id, other.call) == (self.id, case.call):
                        judged = judged.with_remedy_of(Case.of(other))
                lesson = lesson.with_case(judged)
        return lesson

    def with_success(self, call: str) -> Self:
        case = self._learned(call)
        return self.with_case(replace(case, retired=True)) if case else self

    def with_case(self, case: Case) -> Self:
        case = replace(case, reflection=self.reflection_on(case), kept=self.kept_for(case))
        others = [old for old in self.cases if (old.call, bool(old.taught)) != (case.call, bool(case.taught))]
        ranked = sorted(
            [case, *others],
            key=lambda c: (c.is_in_force, not c.retired, c.has_remedy or bool(c.kept), c.confirmed, c.at),
            reverse=True,
        )
        taught = sum(bool(each.taught) for each in ranked)
        tasks = self.tasks if case.retired else dict.fromkeys(filter(None, [case.task, *self.tasks]))
        return replace(self, cases=tuple(ranked[: taught + _LEARNED_CASES]), tasks=tuple(tasks)[:_TASKS])

    @property
    def step(self) -> Prerequisite | None:
        return next((case.step for case in self.cases if case.step and not case.retired), None)

    @property
    def instead(self) -> str | None:
        return next((case.instead for case in self.cases if case.instead and not case.retired), None)

    def has_open_case(self, call: str, user: str) -> bool:
        """Whether this user's success with the call would disprove a case."""
        if (case := self._learned(call)) is None or case.retired:
            return False
        return case.user in (user, ERASED) or case.has_remedy or is_about_the_call(case.error)

    def has_error(self, text: str) -> bool:
        """Whether an active case failed with these very words."""
        return " " in text and any(case.error == text and not case.retired for case in self.cases)

    def is_live(self, case: Case) -> bool:
        return not case.retired and ((until := self.live_until(case)) is None or clock.now() < until)

    def live_until(self, case: Case) -> datetime | None:
        """When a passing error has had time to pass. None for one that lasts."""
        if case.taught or case.has_remedy or (kind := error_kind(case.error)) is ErrorKind.LASTING:
            return None
        if kind is ErrorKind.PENDING:
            return _NEVER
        is_a_timeout = kind is ErrorKind.TIMEOUT  # It may be the call's own fault.
        return case.at + doubled(
            TRANSIENT, max(self.failures - self.retirements - 1, 0) if is_a_timeout else 0
        )

    @property
    def leading_case(self) -> Case:
        return next(filter(self.is_live, self.cases), self.cases[0])

    @property
    def confidence(self) -> float:
        return (
            1.0 if self.cases[0].is_in_force else (self.failures - self.retirements + 1) / (self.failures + 2)
        )

    @property
    def text(self) -> str:
        """What search finds it by. Anyone's search may, so it leaves a user's comment out."""
        case = self.cases[0]
        lines = [
            self.account_of(replace(case, comment="") if case.comment else case),
            case.error and f"Error: {gist(case.error)}",
            case.task and f"Task: {case.task}",
        ]
        return "\n".join(filter(None, lines))

    def account_of(self, case: Case) -> str:
        """What happened, with the case's values."""
        if case.kept and case.kept.text:
            return case.kept.text
        if case.comment is not None:
            said = f" The user said: {case.comment}" if case.comment else ""
            return f"A run with {describe_call(self.tool, case.args)} went wrong.{said}"
        if (case.step or case.instead) and not case.taught:
            then = (
                f"after {case.step.program or case.step.tool}"
                if case.step
                else f"with {case.instead} instead"
            )
            return f"{describe_call(self.tool, case.args)} failed. It worked {then}."
        return case.taught or describe_failure(self.tool, case.args, case.fix, case.error)

    def reflection_on(self, case: Case) -> str | None:
        stored = self._learned(case.call)
        return case.reflection or (stored.reflection if stored and stored.reads_like(case) else None)

    def kept_for(self, case: Case) -> KeptRule | None:
        """A call's kept rule stands until the call has worked, or has found a remedy of its own."""
        stored = self._learned(case.call)
        if case.kept or not stored or stored.retired or case.taught:
            return case.kept
        return stored.kept if case.user == ERASED or not case.has_remedy else None

    def _learned(self, call: str) -> Case | None:
        return next((case for case in self.cases if case.call == call and not case.taught), None)
