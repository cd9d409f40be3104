"""The guard's reading of an event row: a call that was made, or one that the guard stepped in on."""

import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from ..calls.call import Call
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
    PRUNED = "pruned"  # Little but its id is left, so that it is not recorded twice.


OUTCOMES = (Status.WORKED, Status.FAILED, Status.RETIRED, Status.DOUBTFUL)
MAY_HAVE_WORKED = (Status.WORKED, Status.DOUBTFUL)
RECEIPTS = (Status.ADVISED, Status.HELD, Status.OBSERVED, Status.PROBE)

_ENDINGS: dict[Status, Ending] = {Status.WORKED: "worked", Status.DOUBTFUL: "doubtful"}


@dataclass(frozen=True, slots=True)
class Attempt:
    id: str
    status: Status
    tool: str
    run: str | None
    lesson_id: str | None
    position: int
    risk: float | None
    created_at: datetime
    # The rest is stored together, as the event's details.
    call: str = ""
    args: dict[str, Any] = field(default_factory=dict)
    task: str = ""
    task_key: str = ""
    user: str = ""  # A digest of the name.
    error: str | None = None
    output: str = ""
    bad_news: bool = (
        False  # A sound call whose answer was "no". It has an error if the tool made one of that.
    )
    keyed: bool = False  # Its id comes from a `call_id`, so the same call may be reported again.
    # What had not worked yet when it was tried: the standing of each such term, and of each argument's value.
    untried_terms: dict[str, str] = field(default_factory=dict)
    untried_values: dict[str, str] = field(default_factory=dict)
    fix: Fix | None = None
    step: Prerequisite | None = None
    instead: str | None = None  # The tool that then did the job.
    fixed_by: str | None = None  # The outcome that worked,
    fixed_call: str | None = None  # and its call's key.
    cleared_in_run: bool = False  # The same call worked later in the same run.
    case_id: str | None = None  # For a probe, the failure that it tests,
    passed: bool = False  # and whether it then worked.
    proposal: str = ""  # For a hold, the model's reply that asked for the call.
    counted_by: str | None = None  # For a pruned failure, the lesson that a merge must not count it in twice,
    was: str | None = None  # and the status that it had.

    @property
    def order(self) -> tuple[int, str]:
        return self.position, self.id

    @property
    def occasion(self) -> str:
        """Its run, or itself if it had none."""
        return self.run or self.id

    @property
    def has_remedy(self) -> bool:
        return bool(self.fix or self.step or self.instead)

    def as_call(self) -> Call:
        return Call(self.tool, self.args, self.call, frozenset(), self.args)

    def pruned(self) -> "Attempt":
        key = Attempt(self.id, Status.PRUNED, "", None, None, self.position, None, self.created_at)
        return replace(key, counted_by=self.lesson_id, was=self.status.value) if self.lesson_id else key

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
