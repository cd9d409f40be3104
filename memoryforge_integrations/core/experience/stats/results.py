"""What `experience.stats()` returns. `docs/evidence.md` explains the figures."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from ...display.tables import Cells, Code, Row


@dataclass(frozen=True, slots=True)
class Uses:
    """How often advice was shown or a call was held, by what the run did next. The rest add up to `count`.

    Attributes:
        worked: Its next call of that tool worked. After a hold, it was changed or came after another.
        failed: That call failed.
        unchanged_worked: It made the very same call at once, which worked. If learned, a false alarm.
        unchanged_failed: It made the very same call at once, which failed.
        other_tool: After a hold, it called only other tools.
        no_call: It left the tool alone or, after a hold, stopped.
    """

    count: int = 0
    worked: int = 0
    failed: int = 0
    unchanged_worked: int = 0
    unchanged_failed: int = 0
    other_tool: int = 0
    no_call: int = 0


@dataclass(frozen=True, slots=True)
class DayStats(Row):
    """One day, in UTC. For a rule, `calls` are those of its tool."""

    day: date
    calls: int
    failures: int
    advice: int
    holds: int

    def _cells(self) -> Cells:
        return {
            "Day": self.day,
            "Calls": self.calls,
            "Failures": self.failures,
            "Advice": self.advice,
            "Holds": self.holds,
        }


@dataclass(frozen=True, slots=True)
class _Activity(Row):
    calls: int
    failures: int
    advice: Uses
    holds: Uses
    observed: Uses
    days: list[DayStats]

    def _figures(self) -> Cells:
        return {
            "Calls": self.calls,
            "Failures": self.failures,
            "Advice": self.advice.count,
            "Holds": self.holds.count,
            "Then worked": self.holds.worked,
        }


@dataclass(frozen=True, slots=True)
class ToolStats(_Activity):
    """One tool's share of `Stats`. Its `days` leave out those on which nothing happened."""

    tool: str

    def _cells(self) -> Cells:
        return {"Tool": Code(self.tool), **self._figures()}


@dataclass(frozen=True, slots=True)
class RuleStats(_Activity):
    """One lesson's share of `Stats`. Its `calls` are all those of its tool.

    Attributes:
        rule: As `Lesson.rule`, and so "" if there is nothing to tell a model.
        error: The gist of one real error. It is untrusted, and may hold a user's values.
        has_fix: It was taught, or other arguments, a step or another tool have put it right.
    """

    lesson_id: str
    tool: str
    rule: str
    error: str
    active: bool
    has_fix: bool

    def _cells(self) -> Cells:
        return {"Tool": Code(self.tool), "Rule": self.rule, "Error": self.error, **self._figures()}


@dataclass(frozen=True, slots=True)
class Effect(Row):
    """One measure's mean over the runs of each group.

    Attributes:
        name: "failed_runs", "failures", "worked", "went_well" or "went_wrong".
        is_share: Whether the means are shares of runs, and not calls a run.
        difference: `guarded` less `held_out`.
        low: With `high`, a 95% interval for the difference that holds however often you look. Both are
            None while there is too little data.
        finding: "better" or "worse" for the guarded runs, once the interval leaves out 0.
    """

    name: str
    label: str
    is_share: bool
    guarded: float
    held_out: float
    difference: float
    low: float | None
    high: float | None
    finding: Literal["better", "worse", "no clear difference", "too little data"]

    def _cells(self) -> Cells:
        def shown(value: float, sign: str = "") -> str:
            return format(value, sign + (".1%" if self.is_share else ".3f"))

        ends = [shown(end, "+") for end in (self.low, self.high) if end is not None]
        return {
            "Measure": self.label,
            "Guarded": shown(self.guarded),
            "Held out": shown(self.held_out),
            "Difference": shown(self.difference, "+"),
            "95% interval": " to ".join(ends),
            "Finding": self.finding,
        }


@dataclass(frozen=True, slots=True)
class Comparison(Row):
    """The guarded runs against the held-out ones. `summary` says in words what was found.

    Attributes:
        rated_runs: Those of either group that got feedback.
        effects: Empty until each group has a run.
    """

    guarded_runs: int
    held_out_runs: int
    rated_runs: int
    verdict: Literal["helps", "hurts", "mixed", "no clear difference", "too little data"]
    summary: str
    effects: list[Effect]

    def _cells(self) -> Cells:
        return {"Guarded runs": self.guarded_runs, "Held-out runs": self.held_out_runs, "Found": self.summary}


@dataclass(frozen=True, slots=True)
class Stats(_Activity):
    """What tools and the guard did from `since` to `until`.

    Attributes:
        calls: Those that ran. A held call is not one.
        advice: Each lesson counts once in each run that was shown it.
        observed: The calls that would have been held, and ran: in "observe" mode, or in a held-out run.
        days: Every day from the first on which anything happened to the last.
        since: The time asked for, or the midnight before it if that day has been pruned. By default the
            start of the first day, or None in an empty store.
        tools: The most failures first.
        rules: The costliest first, by failures plus holds. A lesson with neither, and no advice, is left out.
        holdout: None unless a guard had a `holdout`.
    """

    since: datetime | None
    until: datetime
    tools: list[ToolStats]
    rules: list[RuleStats]
    holdout: Comparison | None

    @property
    def unfixed(self) -> list[RuleStats]:
        """The active lessons that have no fix yet, the costliest first. They are the ones to teach."""
        return [each for each in self.rules if each.active and not each.has_fix]

    def _cells(self) -> Cells:
        return {
            "Since": self.since,
            **self._figures(),
            "Holdout": self.holdout and self.holdout.summary,
        }
