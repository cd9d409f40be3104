"""From an assessment to a verdict: wording a hold, and letting a probe through after a cool-down."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from ...errors import InvalidInputError, ReadOnlyError
from ...storage.rows import events
from ...storage.rows.branch import Writer
from ...util import clock
from ..access import Access, TooSlowError
from ..cache import ExperienceCache
from ..calls.call import Call
from ..failures.frameworks import UNKNOWN_TOOL
from ..model.caller import Caller
from ..model.codec import encode_event, guard_events
from ..model.events import GuardEvent, Status
from ..model.results import Verdict
from ..rules import wording
from ..rules.safeguards import is_irreversible
from ..rules.wording import ShownLesson
from .holds import Assessment, assess
from .showing import show

DEFAULT_FALSE_ALARMS = 0.02


@dataclass(frozen=True)
class HoldSettings:
    false_alarms: float = DEFAULT_FALSE_ALARMS
    cooldown: timedelta | None = None
    reply: tuple[Call, ...] = ()  # The distinct calls that the model asked for together, in their order.

    @classmethod
    def checked(cls, false_alarms: float, cooldown: float | timedelta | None) -> "HoldSettings":
        if not isinstance(false_alarms, int | float) or not 0 <= false_alarms < 1:
            raise InvalidInputError(
                f"false_alarms is a share from 0 up to 1, such as 0.02, not {false_alarms!r}."
            )
        seconds = cooldown.total_seconds() if isinstance(cooldown, timedelta) else cooldown
        if seconds is not None and not (isinstance(seconds, int | float) and 0 <= seconds <= 1e9):
            raise InvalidInputError(f"cooldown must be a timedelta or 0 to 1e9 seconds, not {cooldown!r}.")
        return cls(false_alarms, None if seconds is None else timedelta(seconds=seconds))


@dataclass(frozen=True)
class CheckResult:
    """A verdict. A hold comes with its receipt, which is not stored yet, and what the run may be told."""

    assessment: Assessment
    verdict: Verdict
    receipt: GuardEvent | None = None
    shown: Sequence[ShownLesson] = ()


def check(
    access: Access, cache: ExperienceCache, call: Call, caller: Caller, settings: HoldSettings, *, fresh: bool
) -> CheckResult:
    def look() -> tuple[Assessment, list[ShownLesson]]:
        assessment = assess(cache, call, caller, settings.false_alarms, settings.reply)
        known, cases = cache.lessons, assessment.reason.cases if assessment.reason else []
        return assessment, [
            show(cache, known[id], case, caller, held=call) for id, case in cases if id in known
        ]

    assessment, shown = cache.read(access, look, fresh=fresh)
    risk, reason = assessment.risk, assessment.reason
    lessons = [replace(each.lesson, active=True) for each in shown]
    # A call to a missing tool harms nothing, and another agent may well have that tool.
    if not reason or not lessons or (lessons[0].error == UNKNOWN_TOOL and not lessons[0].taught):
        return CheckResult(assessment, Verdict(False, risk, [], ""))

    if reason.missing_step and not shown[0].lesson.rule and not is_irreversible(reason.missing_step):
        shown[0] = replace(shown[0], correction=wording.usual_step(call.tool, reason.missing_step))
    hold = GuardEvent(
        id=uuid.uuid4().hex,
        status=Status.HELD,
        tool=call.tool,
        run=caller.run,
        lesson_id=lessons[0].id,
        position=assessment.position,
        risk=risk,
        created_at=clock.now(),
        call=call.key,
        args=call.args,
        user=caller.user,
    )
    if probe_id := reason.probe_id(settings.cooldown):
        probe = replace(hold, id=probe_id, status=Status.PROBE, case_id=reason.cases[0][1].outcome_id)
        if caller.run is None or _claim(access, probe):
            return CheckResult(assessment, Verdict(False, risk, lessons, ""))
    return CheckResult(assessment, Verdict(True, risk, lessons, wording.on_hold(shown)), hold, shown)


def _claim(access: Access, probe: GuardEvent) -> bool:
    """Whether this call may go through. Of the processes that ask at once, one wins."""

    def write(writer: Writer) -> bool:
        for winner in guard_events(events.fetch(writer, [probe.id]).values()):
            return winner.passed or (winner.run, winner.call) == (probe.run, probe.call)
        events.put(writer, [encode_event(probe)])
        return True

    try:
        return access.writing(lambda: access.branch.write([probe.id], write))
    except (ReadOnlyError, TooSlowError):
        return True  # There is nobody to share the probe with, or no time to ask.
