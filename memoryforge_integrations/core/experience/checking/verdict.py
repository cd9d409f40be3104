"""From an assessment to a verdict: granting probes, and leaving a receipt."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from ...errors import InvalidInputError, ReadOnlyError
from ...storage.rows import events
from ...storage.rows.branch import Branch, Reader, Writer
from ...util import clock
from ...util.lru import LRU
from ..cache import Evidence
from ..calls.call import Call
from ..failures.frameworks import UNKNOWN_TOOL
from ..model.caller import Caller
from ..model.codec import decode_event, encode_event
from ..model.events import Attempt, Status
from ..model.results import Verdict
from ..rules import wording
from ..rules.wording import Shown
from .holds import Assessment, assess
from .showing import show

DEFAULT_FALSE_ALARMS = 0.02

_REMEMBERED_CHECKS = 512


@dataclass(frozen=True)
class Settings:
    false_alarms: float = DEFAULT_FALSE_ALARMS
    cooldown: timedelta | None = None
    reply: tuple[Call, ...] = ()  # The distinct calls that the model asked for together, in their order.

    @classmethod
    def checked(cls, false_alarms: float, cooldown: float | timedelta | None) -> "Settings":
        if not isinstance(false_alarms, int | float) or not 0 <= false_alarms < 1:
            raise InvalidInputError(
                f"false_alarms is a share from 0 up to 1, such as 0.02, not {false_alarms!r}."
            )
        seconds = cooldown.total_seconds() if isinstance(cooldown, timedelta) else cooldown
        if seconds is not None and not (isinstance(seconds, int | float) and 0 <= seconds <= 1e9):
            raise InvalidInputError(f"cooldown must be a timedelta or 0 to 1e9 seconds, not {cooldown!r}.")
        return cls(false_alarms, None if seconds is None else timedelta(seconds=seconds))


@dataclass(frozen=True)
class Check:
    """What the guard thought of a call before it ran. Its outcome is stored with this, to calibrate on."""

    assessment: Assessment
    run: str | None
    position: int


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    note: Attempt | None = None  # For a hold: the receipt to leave if the caller acts on it,
    shown: Sequence[Shown] = ()  # and what the run may be told.


class Checker:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._awaiting_outcome: LRU[Check] = LRU(_REMEMBERED_CHECKS)

    def judge(self, branch: Branch, call: Call, caller: Caller, settings: Settings) -> Judgement:
        def look(reader: Reader) -> tuple[Check, list[Shown]]:
            check = self._assess(reader, call, caller, settings)
            cases = check.assessment.suspicion.cases if check.assessment.suspicion else []
            known = self._evidence.lessons
            return check, [
                show(self._evidence, reader, known[id], case, caller, held=call)
                for id, case in cases
                if id in known
            ]

        check, shown = self._evidence.consult(branch, look)
        self._awaiting_outcome.put(call.key, check)
        risk, suspicion, run = check.assessment.risk, check.assessment.suspicion, caller.run
        lessons = [replace(each.lesson, active=True) for each in shown]
        # A call to a missing tool harms nothing, and another agent may well have that tool.
        if not suspicion or not lessons or (lessons[0].error == UNKNOWN_TOOL and not lessons[0].taught):
            return Judgement(Verdict(False, risk, [], ""))

        note = Attempt(
            uuid.uuid4().hex,
            Status.HELD,
            call.tool,
            run,
            lessons[0].id,
            check.position,
            risk,
            clock.now(),
            call.key,
            call.args,
            user=caller.user,
        )
        if probe_id := suspicion.probe_id(settings.cooldown):
            probe = replace(note, id=probe_id, status=Status.PROBE, case_id=suspicion.cases[0][1].outcome_id)
            if run is None or _claim(branch, probe):
                return Judgement(Verdict(False, risk, lessons, ""))
        return Judgement(Verdict(True, risk, lessons, wording.on_hold(shown)), note, shown)

    def before(self, reader: Reader, call: Call, caller: Caller) -> Check:
        """The check that came before this call or, if none did, the one that would have."""
        check = self._awaiting_outcome.get(call.key)
        if check and check.run in (None, caller.run):
            self._awaiting_outcome.pop(call.key)
            return check if check.run else replace(check, position=self._evidence.next_position())
        return self._assess(reader, call, caller, Settings())

    def _assess(self, reader: Reader, call: Call, caller: Caller, settings: Settings) -> Check:
        assessment = assess(self._evidence, reader, call, caller, settings.false_alarms, settings.reply)
        return Check(assessment, caller.run, self._evidence.next_position())


def _claim(branch: Branch, probe: Attempt) -> bool:
    """Whether this call may go through. Of the processes that ask at once, one wins."""

    def write(writer: Writer) -> bool:
        if claimed := events.fetch(writer, [probe.id]).get(probe.id):
            winner = decode_event(claimed)
            return winner.passed or (winner.run, winner.call) == (probe.run, probe.call)
        events.put(writer, [encode_event(probe)])
        return True

    try:
        return branch.write([probe.id], write)
    except ReadOnlyError:
        return True  # On a snapshot there is nobody to share the probe with.
