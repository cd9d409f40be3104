"""What `forge.experience` returns."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from ...display.tables import Cells, Code, Row, Share, arguments, cells_of
from ..calls.describe import corrected_call, display_name
from ..calls.fix import Fix
from ..failures.reading import Ending


@dataclass(frozen=True, slots=True)
class Outcome(Row):
    """One tool call as it was stored: redacted, and cut to size.

    Attributes:
        lesson_id: The lesson that its failure joined.
        ending: "worked", "failed", "bad_news" for a sound call whose answer was no, "doubtful" for a
            result that may be an error, or "not_run".
    """

    id: str
    tool: str
    args: dict[str, Any]
    error: str | None
    output: str | None
    task: str | None
    run: str | None
    lesson_id: str | None
    created_at: datetime
    ending: Ending

    @property
    def failed(self) -> bool:
        """Whether the tool reported an error."""
        return self.error is not None

    def _cells(self) -> Cells:
        result = f"failed: {self.error}" if self.failed else f"{self.ending.replace('_', ' ')}: {self.output}"
        return {
            "Tool": Code(self.tool),
            "Called with": arguments(self.args),
            "Result": result.removesuffix(": "),
        }


@dataclass(frozen=True, slots=True)
class Lesson(Row):
    """The failures of one tool that share an error, seen through the case that fits the question best.

    Attributes:
        error: One real error text, or "" if the lesson was only taught. It is untrusted.
        args: The arguments that failed.
        fix: Each changed argument with the value that then worked, or None if no fix is known.
        drop: The arguments that the fix left out.
        advice: What was taught or, for the operator, what happened, with the case's values.
        failures: How often it has ever happened.
        confidence: How far its failures have stood, from 0 to 1. A taught lesson has 1.
        active: False once the call has worked again, or an outage has had time to pass.
        reflection: What a model made of it, after `reflect`. It is as untrusted as `error`.
        rule: All that a model is shown by default: it holds nothing of the earlier request. "" if
            nothing is known that is both safe to say and true for other requests.
        confirmed: The run that found its fix was reported to have gone well.
        holds_by_args: False for a taught rule that only advises, or that has other conditions than `args`.
        first: The tool, or a shell's program, to call before this one, if that is the remedy.
        instead: The tool to call in place of this one, if that is the remedy.
    """

    id: str
    tool: str
    error: str
    args: dict[str, Any]
    fix: dict[str, Any] | None
    drop: list[str]
    advice: str
    failures: int
    confidence: float
    active: bool
    taught: bool
    reflection: str | None = None
    rule: str = ""
    confirmed: bool = False
    holds_by_args: bool = True
    first: str | None = None
    instead: str | None = None

    @property
    def told(self) -> str:
        """The rule as it stands in a prompt. A taught one also names its tool and gives its fix."""
        if not (self.taught and self.rule):
            return self.rule
        about = "" if self.tool in self.rule else f"About {display_name(self.tool)}: "
        fix = corrected_call(self.tool, Fix(self.fix or {}, tuple(self.drop)))
        return " ".join(filter(None, [about + self.rule, fix]))

    def _cells(self) -> Cells:
        fix = [arguments(self.fix), *(f"without {name}" for name in self.drop)]
        return {
            "Tool": Code(self.tool),
            "Call": arguments(self.args),
            "Error": self.error,
            "Fix": Code("\n".join(filter(None, fix))),
            "Rule": self.rule,
            "Failures": self.failures,
            "State": "inactive" if not self.active else "taught" if self.taught else "learned",
        }


@dataclass(frozen=True, slots=True)
class LoadedRules:
    """What loading a file of rules did.

    Attributes:
        taught: Its rules that were new, or had changed.
        unchanged: How many of its rules were in force already.
        retired: The rules of an earlier file of that name which it no longer has.
        others: The rules in force that it does not have. They were learned, or taught in another way.
    """

    taught: list[Lesson]
    unchanged: int
    retired: list[Lesson]
    others: list[Lesson]


@dataclass(frozen=True, slots=True)
class Preview:
    """What teaching a call would do.

    Attributes:
        good_calls: How many of the tool's calls that worked were looked at: at most the latest thousand.
        held: Those of them that it would have held, the oldest first.
        replaces: What is taught about the same call now.
    """

    good_calls: int
    held: list[Outcome]
    replaces: Lesson | None


@dataclass(frozen=True, slots=True)
class Verdict(Row):
    """Whether to hold a call. If so, `lessons` says why, likeliest first, and `message` tells a model."""

    hold: bool
    risk: float
    lessons: list[Lesson]
    message: str

    def _cells(self) -> Cells:
        return {
            "Verdict": "hold" if self.hold else "allow",
            "Risk": Share(self.risk),
            "Because": "\n".join(lesson.rule or lesson.advice for lesson in self.lessons),
        }


@dataclass(frozen=True, slots=True)
class Receipt(Row):
    """What one lesson did in one run.

    Attributes:
        action: "advised" before the plan, "held" a call, "observed" one that it would have held,
            or let one through as a "probe".
        proposed: The arguments that the agent proposed, or None if it left the tool alone.
        outcome: The call that it then made and how that ended, or None if it made none.
    """

    lesson_id: str
    run: str
    action: Literal["advised", "held", "observed", "probe"]
    tool: str
    proposed: dict[str, Any] | None
    outcome: Outcome | None
    created_at: datetime

    def _cells(self) -> Cells:
        first = {"Lesson": Code(self.lesson_id), "Action": self.action, "Tool": Code(self.tool)}
        first["Proposed"] = arguments(self.proposed)
        then = (
            {**cells_of(self.outcome)} if self.outcome else {"Called with": "", "Result": "no call recorded"}
        )
        if self.outcome and self.proposed and self.outcome.tool == self.tool:
            # Only what changed, which is what a receipt is read for.
            made, proposed = self.outcome.args, self.proposed
            first["Proposed"] = arguments(_changed(proposed, made))
            then["Called with"] = arguments(made if made == proposed else _changed(made, proposed))
        return {**first, **then}


@dataclass(frozen=True, slots=True)
class RunReport(Row):
    """One run, as far as it is stored.

    Attributes:
        steps: Its calls and the uses of lessons, in their order.
        success: Its feedback, or None if it has had none.
        held_out: A holdout kept advice and holds from it.
    """

    id: str
    task: str
    created_at: datetime
    steps: list[Outcome | Receipt]
    success: bool | None
    comment: str
    held_out: bool

    def _cells(self) -> Cells:
        went = {True: "well", False: "wrong", None: ""}[self.success]
        return {"Run": Code(self.id), "Task": self.task, "Steps": len(self.steps), "Went": went}


def _changed(args: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in args.items() if name not in other or other[name] != value}
