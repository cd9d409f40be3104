"""The kinds of event row: a tool call, a use of a lesson, a run's end and group, and what pruning leaves."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from ..calls.call import Call, stored_call
from ..calls.fix import Fix, Prerequisite
from ..failures.reading import Ending
from .results import Outcome


class Status(StrEnum):
    WORKED = "worked"
    FAILED = "failed"
    RETIRED = "retired"  # It failed, and has worked since.
    DOUBTFUL = "doubtful"  # It may have failed, so it proves nothing.
    ADVISED = "advised"
    HELD = "held"
    OBSERVED = "observed"  # It would have been held.
    PROBE = "probe"
    RUN_SUCCEEDED = "run_succeeded"
    RUN_FAILED = "run_failed"
    GUARDED = "guarded"
    HELD_OUT = "held_out"
    PRUNED = "pruned"
    TALLY = "tally"


OUTCOMES = (Status.WORKED, Status.FAILED, Status.RETIRED, Status.DOUBTFUL)
FAILURES = (Status.FAILED, Status.RETIRED)
MAY_HAVE_WORKED = (Status.WORKED, Status.DOUBTFUL)
RECEIPTS = (Status.ADVISED, Status.HELD, Status.OBSERVED, Status.PROBE)
FEEDBACK = (Status.RUN_SUCCEEDED, Status.RUN_FAILED)
GROUPS = (Status.GUARDED, Status.HELD_OUT)

_ENDINGS: dict[Status, Ending] = {Status.WORKED: "worked", Status.DOUBTFUL: "doubtful"}


@dataclass(frozen=True, slots=True)
class _Columns:
    """What every event has. A subclass's own fields are stored together, as the row's details."""

    id: str
    status: Status
    tool: str
    run: str | None
    lesson_id: str | None
    position: int
    risk: float | None
    created_at: datetime

    @property
    def order(self) -> tuple[int, str]:
        return self.position, self.id


@dataclass(frozen=True, slots=True)
class PrunedEvent(_Columns):
    """The id of a call that was pruned, kept so that the call is not recorded or counted twice."""

    counted_in: str | None = None  # The lesson that has counted its failure.
    former_status: str | None = None


@dataclass(frozen=True, slots=True)
class GuardEvent(_Columns):
    """One use of a lesson: advice, a hold or a probe. Users see it as a `Receipt`."""

    call: str = ""  # The call's key.
    args: dict[str, Any] = field(default_factory=dict)
    user: str = ""  # A digest of the name.
    rule: str = ""  # For advice, a digest of the rule as it was shown.
    reply: str = ""  # For a hold, a digest of the model's reply that asked for the call.
    case_id: str | None = None  # For a probe, the failure that it tests,
    passed: bool = False  # and whether the call then worked.
    then: str = ""  # What the run did next, once the calls that would tell have been pruned.


@dataclass(frozen=True, slots=True)
class CallEvent(_Columns):
    """A tool call that was made, and how it ended. Users see it as an `Outcome`."""

    call: str = ""  # The call's key.
    args: dict[str, Any] = field(default_factory=dict)
    user: str = ""  # A digest of the name.
    task: str = ""
    task_key: str = ""
    error: str | None = None
    output: str = ""
    bad_news: bool = False  # A sound call whose answer was "no", even if the tool raised it.
    has_call_id: bool = False  # Its id comes from a `call_id`, so the same call may be reported again.
    from_a_log: bool = False  # The log may be learned again at any time, so its id is never forgotten.
    # The terms and the argument values that had not worked yet, each with what was then known of it.
    untried_terms: dict[str, str] = field(default_factory=dict)
    untried_values: dict[str, str] = field(default_factory=dict)
    situations: Sequence[str] = ()  # Where it stood in its run: see `risk/situations.py`.
    fix: Fix | None = None
    step: Prerequisite | None = None
    instead: str | None = None  # The tool that then did the job.
    fixed_by: str | None = None  # The event of the call that worked,
    fixed_call: str | None = None  # and that call's key.
    confirmed: bool = False  # The run that found the remedy went well.
    cleared_in_run: bool = False  # The same call worked later in the same run.

    @property
    def run_key(self) -> str:
        """A call that came with no run counts as a run of its own."""
        return self.run or self.id

    @property
    def has_remedy(self) -> bool:
        return bool(self.fix or self.step or self.instead)

    def as_call(self) -> Call:
        return stored_call(self.tool, self.args, self.call)

    def pruned(self) -> PrunedEvent:
        """A log's stub has no tool, and stays. The others share one, and only their newest are kept."""
        tool = "" if self.from_a_log else "(recent)"
        columns = self.id, Status.PRUNED, tool, None, None, self.position, None, self.created_at
        return PrunedEvent(*columns, self.lesson_id, self.status.value if self.lesson_id else None)

    def to_outcome(self) -> Outcome:
        output = None if self.error is not None else self.output
        return Outcome(
            self.id,
            self.tool,
            copy.deepcopy(self.args),  # The guard goes on using its own.
            self.error,
            output,
            self.task or None,
            self.run,
            self.lesson_id,
            self.created_at,
            "bad_news" if self.bad_news else _ENDINGS.get(self.status, "failed"),
        )


@dataclass(frozen=True, slots=True)
class RunEvent(_Columns):
    """How a whole run went. With a comment, its `tool` is `comments_key(user)`, by which it is found."""

    user: str = ""  # A digest of the name.
    task: str = ""
    comment: str = ""
    reflected: bool = False  # A model has been asked what to learn from it.


@dataclass(frozen=True, slots=True)
class GroupEvent(_Columns):
    """The group that a holdout put a run in. Every such run has one, even if it calls no tool."""

    user: str = ""  # A digest of the name.
    holdout: float = 0  # The share of runs that was then held out.
    totals: dict[str, int] = field(default_factory=dict)  # Of the run's events that have been pruned.


@dataclass(frozen=True, slots=True)
class TallyEvent(_Columns):
    """The counts of one day's pruned events. See `learning/tally.py`."""

    counts: dict[str, dict[str, dict[str, dict[str, int]]]] = field(default_factory=dict)


def comments_key(user: str) -> str:
    return f"(comments) {user}"


AnyEvent = CallEvent | GuardEvent | RunEvent | GroupEvent | PrunedEvent | TallyEvent
