"""The guard's rules: whether anything speaks against a call, and until when. See `docs/guard.md`."""

import itertools
from dataclasses import dataclass, field
from datetime import timedelta

from .. import clock
from ..digests import digest
from ..storage.branch import Reader
from . import culprits
from .attempts import Attempt, Status
from .calls import Call
from .cooldowns import cooldown_for
from .evidence import Evidence
from .history import ToolHistory
from .lessons import Case
from .repeats import has_moved_on, would_fail_again
from .risk import resemblance
from .traits import traits_of


@dataclass(frozen=True)
class Suspicion:
    """Why a call would be held. Without a `failure` it was taught, and no cool-down ends it."""

    cases: list[tuple[str, Case]]  # With their lessons' ids, the likeliest first.
    failure: Attempt | None = None  # The cool-down runs from this one.
    strikes: int = 1

    def probe_id(self, chosen: timedelta | None) -> str | None:
        """The id that the next probe claims, which is new after each cool-down. None during the first."""
        if self.failure is None:
            return None
        case = self.cases[0][1]
        cooldown = cooldown_for(case.error, has_fix=bool(case.fix), strikes=self.strikes, chosen=chosen)
        passed = (clock.now() - self.failure.created_at) // max(cooldown, timedelta.resolution)
        return digest(Status.PROBE, self.failure.id, passed) if passed > 0 else None


@dataclass(frozen=True)
class Assessment:
    risk: float = 0
    suspicion: Suspicion | None = None
    untried_terms: dict[str, str] = field(default_factory=dict)
    untried_values: dict[str, str] = field(default_factory=dict)
    signals: dict[str, float] | None = None  # If the risk is the model's.


def assess(
    evidence: Evidence, reader: Reader, call: Call, run: str | None, false_alarms: float, beside_others: bool
) -> Assessment:
    history = evidence.history(reader, call.tool)
    traits = traits_of(call.args)
    untried = culprits.untried_terms(history.counts, traits), culprits.untried_values(history.counts, traits)
    taught = [
        (lesson.id, case)
        for lesson in evidence.lessons_of(call.tool)
        for case in lesson.cases
        if case.is_rule
    ]

    if covering := [(id, case) for id, case in taught if case.covers(call)]:
        return Assessment(1, Suspicion(sorted(covering, key=lambda pair: pair[1].at, reverse=True)), *untried)
    if failures := history.of_call(call.key, Status.FAILED):
        if not would_fail_again(history, failures, run) or has_moved_on(reader, failures, run, beside_others):
            return Assessment(0, None, *untried)
        case = next((failure for failure in reversed(failures) if failure.fix), failures[-1])
        return Assessment(1, Suspicion([_cited(case)], failures[-1], len(failures)), *untried)
    if history.has_worked(call.key) or not (alike := resemblance(history.counts, traits, *untried)):
        return Assessment(0, None, *untried)

    if not evidence.calibration.is_exceeded_by(alike.risk, false_alarms):
        return Assessment(alike.risk, None, *untried, alike.signals)
    cases = alike.cases()
    nearest = cases[0]
    # The model has just seen that error itself, or has already made the change that fixed it.
    fixes = [nearest.fix, *(case.fix for _, case in taught if case.matches(nearest.args))]
    if (run and nearest.run == run) or any(fix and fix.is_in(call.args) for fix in fixes):
        return Assessment(0, None, *untried)
    return Assessment(alike.risk, _by_resemblance(history, cases), *untried, alike.signals)


def _by_resemblance(history: ToolHistory, cases: list[Attempt]) -> Suspicion:
    # The cool-down is the lesson's. Were it each case's, each old case would let a repeat through.
    lesson_id = cases[0].lesson_id
    latest = next(
        failure for failure in history.newest_first(Status.FAILED) if failure.lesson_id == lesson_id
    )
    probes = (
        probe
        for probe in history.newest_first(Status.PROBE)
        if probe.lesson_id == lesson_id and probe.position < latest.position
    )
    failed_probes = sum(1 for _ in itertools.takewhile(lambda probe: not probe.passed, probes))
    return Suspicion([_cited(case) for case in cases], latest, 1 + failed_probes)


def _cited(failure: Attempt) -> tuple[str, Case]:
    return failure.lesson_id or "", Case.of(failure)
