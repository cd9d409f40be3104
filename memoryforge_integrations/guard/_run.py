"""`Run`: what to show, what to hold and what to record in one turn, and what an outage costs."""

import logging
import uuid
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ..core.errors import MemoryForgeError, ReadOnlyError
from ..core.experience import advising
from ..core.experience.calls.call import Call, checked_call, make_call
from ..core.experience.calls.fix import Fix
from ..core.experience.calls.toolbox import Toolbox
from ..core.experience.checking import plans
from ..core.experience.checking.advice import is_for_another_tool
from ..core.experience.checking.verdict import CheckResult
from ..core.experience.failures.classify import classify
from ..core.experience.failures.frameworks import UNKNOWN_TOOL
from ..core.experience.failures.reading import Reading
from ..core.experience.learning.feedback import check_feedback
from ..core.experience.learning.holdout import is_drawn
from ..core.experience.learning.other_calls import EXCLUDED
from ..core.experience.model.caller import Caller
from ..core.experience.model.events import CallEvent, GuardEvent, RunEvent, Status
from ..core.experience.model.lesson import StoredLesson
from ..core.experience.model.results import Lesson, Outcome
from ..core.experience.rules import wording
from ..core.experience.rules.wording import ShownLesson
from ..core.experience.service import Service
from ..core.util.async_twins import step_in_thread
from ..core.util.digests import digest
from . import _spans
from ._decision import HELD_WITH_OTHERS, Decision
from ._options import Mode, Policy

logger = logging.getLogger("memoryforge")

T = TypeVar("T")

MAX_HOLDS = 8  # Replies held in one run. Past it, `bounce` stops holding and `block` ends the run.


@dataclass
class ImplicitRun:
    """The run that calls belong to when no framework names one. It lasts until a call works."""

    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass
class RunState:
    """What this process knows of a run. Adapters open a run anew for each of its steps."""

    implicit: ImplicitRun
    tools: Toolbox | None = None
    schemas_checked: bool = False
    advised: dict[Hashable, list[ShownLesson]] = field(default_factory=dict)  # By the task, tools and place.
    comments: dict[str, dict[str, str]] = field(default_factory=dict)  # By the task, and then by id.
    cited: dict[str, Lesson] = field(default_factory=dict)  # In its advice and its holds.
    held: list[GuardEvent] = field(default_factory=list)  # A snapshot stores no receipts.
    is_enrolled: bool = False
    held_out: bool | None = None  # None until its stored group has been looked for.
    has_warned: bool = False


class Run:
    """One turn of the user's. Get one from `Guard.run`."""

    def __init__(
        self, policy: Policy, service: Service, state: RunState, caller: Caller, *, batched: bool
    ) -> None:
        self._is_batched = batched
        self._policy, self._service, self._state, self._caller = policy, service, state, caller
        self.id, self.task = caller.run or "", caller.task

    @property
    def held_out(self) -> bool:
        """Whether the guard's `holdout` leaves this run without advice or holds."""
        if not self._policy.holdout:
            return False
        if self._state.held_out is None:
            stored = self._fail_open(lambda: self._service.group_of(self.id), None)
            is_held_out = stored is Status.HELD_OUT if stored else is_drawn(self.id, self._policy.holdout)
            self._state.held_out = is_held_out
            self._enrol()
            self._flush_unless_batched()
        return self._state.held_out

    def advice(
        self,
        *,
        in_system_prompt: bool = False,
        already_shown: str = "",
        fits: Callable[[str], bool] | None = None,
    ) -> str:
        """The rules to tell the model before it plans, or "". Put them after the user's request.

        They stay the same throughout the run, so a prompt cache stays valid.

        Args:
            in_system_prompt: Leave out a tool's or a user's words, which must not get its authority.
            already_shown: The prompt so far. A rule that it holds is not given again.
            fits: Whether a text is short enough. A rule that would make it too long is left out.
        """
        self._service.begin_step()
        text, told = "", list[ShownLesson]()
        for each in self._advised(trusts_tools=not in_system_prompt):
            longer = wording.before_planning([*told, each])
            if not all(said in already_shown for said in each.sentences) and (fits is None or fits(longer)):
                text, told = longer, [*told, each]
        for said in () if in_system_prompt else self._comments().values():
            longer = f"{text}\n{said}".lstrip()
            if said not in already_shown and (fits is None or fits(longer)):
                text = longer
        return text

    def advice_by_tool(self) -> dict[str, str]:
        """By a tool's name, the rules to add to its description. It is for a caller that never sees the task.

        A description has a system prompt's authority, so they quote no tool. The run must have its `tools`.
        """

        def choose() -> dict[str, list[ShownLesson]]:
            self._check_schemas()
            names = tools.names.difference(self._policy.excluded) if tools else frozenset()
            return advising.advise_by_tool(self._service, self._caller, self._policy.k, names)

        self._service.begin_step()
        tools = self._caller.tools
        none: dict[str, list[ShownLesson]] = {}
        chosen = none if self._mode() == "observe" else self._with_outage_policy(choose, none)
        self._flush_unless_batched()
        return {tool: wording.before_planning(shown) for tool, shown in chosen.items()}

    def lessons(self) -> list[Lesson]:
        """The lessons behind `advice`, the likeliest first. They are for you, and not for a model."""
        self._service.begin_step()
        return [each.lesson for each in self._advised()]

    def summaries(self) -> list[dict[str, Any]]:
        """The advice as plain dictionaries, for a prompt of your own."""
        self._service.begin_step()
        comments = [{"id": id, "tool": "", "advice": said} for id, said in self._comments().items()]
        return [each.to_json() for each in self._advised()] + comments

    def adapt_plan(self, plan: Any, *, taught_only: bool = False) -> dict[str, Any]:
        """A copy of the plan with the fixes that are safe to apply."""
        unchanged = plans.adapt(plan, lambda _: None)  # A malformed plan raises here, as it is no outage.
        self._service.begin_step()
        if self.held_out:
            return unchanged
        return self._with_outage_policy(
            lambda: self._service.adapt(plan, self.task, taught_only=taught_only), unchanged
        )

    def check(self, tool: str, args: Any) -> Decision:
        """Whether to run a call that the model made alone."""
        return self._review_safely([checked_call(tool, args)], None)[0]

    def review(self, calls: Iterable[tuple[str, Any]], *, reply_id: str | None = None) -> list[Decision]:
        """A decision for each tool and arguments of one reply. All are held or none is.

        Args:
            reply_id: Names the reply, so that reviewing it twice is not taken for the model insisting.
        """
        return self._review_safely([make_call(tool, args) for tool, args in calls], reply_id)

    @_spans.record
    def record(self, tool: str, args: Any, result: Any, *, call_id: str | None = None) -> Outcome:
        """Store how a call ended, from whatever the tool returned or raised.

        It never fails closed: the tool has run, and raising would lose its result.

        Args:
            call_id: The same call with the same ending counts once, however often it is retried.
        """
        call = checked_call(tool, args)
        self._service.begin_step()
        self._enrol()
        reading, entry = classify(call, result, self._policy.is_failure), None
        if call.tool not in self._policy.excluded and reading.ending != "not_run":
            reported, entry = self._service.queue(call, reading, self._caller, call_id)
        else:
            reported = self._service.event_for(call, reading, self._caller, call_id)  # It notes the secrets.
            if reading.ending in ("worked", "doubtful"):
                # Only that it worked is kept, since it may have removed the cause of a failure.
                step = make_call(EXCLUDED, {"tool": call.tool})
                self._service.queue(step, Reading("worked", stated=True), Caller(self.id), None)
        if reading.ending in ("worked", "bad_news") and self.id == self._state.implicit.id:
            self._state.implicit.id = uuid.uuid4().hex
        # The run may end here with an exception or a pause.
        if (
            not self._is_batched
            or reading.ending in ("failed", "not_run")
            or isinstance(result, BaseException)
        ):
            self._flush()
        if entry and isinstance(entry.stored, CallEvent):
            return entry.stored.to_outcome()
        return replace(reported.to_outcome(), lesson_id=None, ending=reading.ending)

    @_spans.finish
    def finish(self, success: bool, comment: str | None = None) -> None:
        """Say how the whole run went. One that failed takes back the fixes that were learned from it.

        Args:
            comment: The user's words. They come back to that user alone, on similar tasks.
        """
        check_feedback(success, comment)  # A mistake in the arguments is no outage.
        self._service.begin_step()
        self._enrol()
        self._service.feedback(self._caller, success, comment)
        self._flush()

    def flush(self) -> None:
        """Wait, for at most the guard's `max_wait`, until what a batched run has recorded is stored."""
        self._service.begin_step()
        self._flush()

    def followed(self, outcome: Outcome) -> Lesson | None:
        """The lesson, of those shown in this run, whose fix a call has."""
        for lesson in list(self._state.cited.values()):
            fix = Fix(lesson.fix or {}, tuple(lesson.drop))
            if lesson.tool == outcome.tool and (fix.set or fix.drop) and fix.is_in(outcome.args):
                return lesson
        return None

    aadvice = step_in_thread(advice)
    aadvice_by_tool = step_in_thread(advice_by_tool)
    alessons = step_in_thread(lessons)
    asummaries = step_in_thread(summaries)
    aadapt_plan = step_in_thread(adapt_plan)
    acheck = step_in_thread(check)
    areview = step_in_thread(review)
    arecord = step_in_thread(record)
    aflush = step_in_thread(flush)
    afinish = step_in_thread(finish)

    def _enrol(self) -> None:
        if (share := self._policy.holdout) and not self._state.is_enrolled:
            self._state.is_enrolled = True
            self._write(lambda: self._service.enrol(self._caller, share))

    def _write(self, work: Callable[[], None]) -> None:
        """Unless the guard fails closed this only queues, so it is done during an outage too."""
        if self._policy.fail_closed:
            self._fail_open(work, None)
        else:
            work()

    def _flush(self) -> None:
        self._fail_open(self._service.flush, None)

    def _flush_unless_batched(self) -> None:
        if not self._is_batched:
            self._flush()

    def _mode(self) -> Mode:
        return "observe" if self.held_out else self._policy.mode

    def _comments(self) -> dict[str, str]:
        # With no user named, nobody can tell whose they are, unless the agent serves one person.
        if self._mode() == "observe" or not (self._caller.user or self._policy.show_values):
            return {}
        if self.task not in self._state.comments:
            found: list[RunEvent] = self._with_outage_policy(
                lambda: advising.comments(self._service, self._caller), []
            )
            self._state.comments[self.task] = {
                each.id: wording.earlier_comment(each.comment) for each in found
            }
        return self._state.comments[self.task]

    def _advised(self, *, trusts_tools: bool = True) -> list[ShownLesson]:
        tools, excluded = self._caller.tools, self._policy.excluded

        def applies(lesson: StoredLesson) -> bool:
            # That a tool does not exist is news only to an agent that lacks it.
            missing = lesson.cases[0].error == UNKNOWN_TOOL and not lesson.cases[0].taught
            return not (lesson.tool in excluded or (tools and (lesson.tool in tools.names) == missing))

        def suits_the_task(lesson: StoredLesson) -> bool:
            return (
                not tools or bool(lesson.cases[0].taught) or not is_for_another_tool(self.task, lesson, tools)
            )

        def choose() -> list[ShownLesson]:
            self._check_schemas()
            k = self._policy.k
            return advising.advise(
                self._service,
                self._caller,
                k,
                applies,
                (tools and tools.names, excluded),
                suits_the_task=suits_the_task,
                briefing_tokens=self._policy.briefing_tokens,
                needs_words=True,
                trusts_tools=trusts_tools,
            )

        if self._mode() == "observe":
            return []
        if (key := (self.task, tools and tools.names, trusts_tools)) not in self._state.advised:
            self._state.advised[key] = self._chosen(choose)
            self._state.cited |= {each.lesson.id: each.lesson for each in self._state.advised[key]}
            self._flush_unless_batched()
        return self._state.advised[key]

    @_spans.advise
    def _chosen(self, choose: Callable[[], list[ShownLesson]]) -> list[ShownLesson]:
        return self._with_outage_policy(choose, [])

    def _check_schemas(self) -> bool:
        """Whether this has left the cache up to date."""
        if not self._caller.tools or self._state.schemas_checked:
            return False
        self._state.schemas_checked = True
        if has_changed := self._service.retire_contradicted(self._caller.tools):
            self._flush()
        return not has_changed

    def _with_outage_policy(self, work: Callable[[], T], otherwise: T) -> T:
        return work() if self._policy.fail_closed else self._fail_open(work, otherwise)

    def _fail_open(self, work: Callable[[], T], otherwise: T) -> T:
        try:
            return work()
        except ReadOnlyError:
            return otherwise  # An agent on a snapshot is advised and guarded, and learns nothing.
        except MemoryForgeError as error:
            if not self._state.has_warned:
                logger.warning("The agent goes on without its failure memory. %s", error)
            self._state.has_warned = True
            return otherwise

    @_spans.review
    def _review_safely(self, calls: list[Call], reply_id: str | None) -> list[Decision]:
        self._service.begin_step()
        reply = digest(reply_id or uuid.uuid4().hex)
        return self._with_outage_policy(lambda: self._review(calls, reply), None) or [
            Decision() for _ in calls
        ]

    def _review(self, calls: list[Call], reply: str) -> list[Decision] | None:
        """None if all of them may run."""
        mode, to_hold = self._mode(), self._to_hold(calls, reply)
        if not to_hold:
            return None
        earlier = [hold for hold in self._state.held + self._service.holds(self.id) if hold.reply != reply]
        is_past_the_cap = len({hold.reply for hold in earlier}) >= MAX_HOLDS
        if mode == "bounce":
            insisted = {hold.call for hold in earlier}
            to_hold = {key: held for key, held in to_hold.items() if key not in insisted}
        holds = [hold for _, hold in to_hold.values()]
        if not holds or mode == "observe" or (mode == "bounce" and is_past_the_cap):
            self._service.store_receipts([replace(hold, status=Status.OBSERVED) for hold in holds])
            self._flush_unless_batched()
            return None
        self._service.store_receipts(holds)
        self._flush()  # The run may go on in another process.
        self._state.held += [replace(hold, args={}) for hold in holds]

        decisions = [
            self._hold(to_hold[call.key][0]) if call.key in to_hold else HELD_WITH_OTHERS for call in calls
        ]
        last_words = wording.GAVE_UP if mode == "block" and is_past_the_cap else ""
        return [replace(decision, last_words=last_words) for decision in decisions]

    def _to_hold(self, calls: list[Call], reply: str) -> dict[str, tuple[CheckResult, GuardEvent]]:
        """By a call's key: why it would be held, and the receipt of that."""
        distinct = {call.key: call for call in calls}
        for call in calls:
            self._service.without_secrets(call, self._caller)  # An excluded tool's are noted too.
        to_hold, is_current = {}, self._check_schemas()
        for key, call in distinct.items():
            if call.tool and call.tool not in self._policy.excluded:
                settings = replace(self._policy.settings, reply=tuple(distinct.values()))
                checked = self._service.check(call, self._caller, settings, fresh=not is_current)
                is_current = True
                if checked.receipt:
                    id = digest(Status.HELD, self.id, reply, key)
                    to_hold[key] = checked, replace(checked.receipt, id=id, reply=reply)
        return to_hold

    def _hold(self, checked: CheckResult) -> Decision:
        lessons = checked.verdict.lessons
        self._state.cited[lessons[0].id] = lessons[0]
        if self._policy.mode == "ask":
            reason = wording.for_a_person(checked.shown)
            return Decision(True, wording.not_approved(reason), lessons, f"{reason}\n{wording.QUESTION}")
        return Decision(True, f"{checked.verdict.message} {wording.WAY_PAST[self._policy.mode]}", lessons)
