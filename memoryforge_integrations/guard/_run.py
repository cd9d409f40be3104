"""`Run`: what to show, what to hold and what to record in one turn, and what an outage costs."""

import logging
import time
import uuid
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ..core.digests import digest
from ..core.errors import MemoryForgeError, ReadOnlyError
from ..core.experience import plans, wording
from ..core.experience.api import checked_call
from ..core.experience.attempts import Attempt, Status
from ..core.experience.calls import Call, make_call
from ..core.experience.failures.classify import classify
from ..core.experience.failures.frameworks import UNKNOWN_TOOL
from ..core.experience.failures.reading import Reading
from ..core.experience.fixes import Fix
from ..core.experience.lessons import StoredLesson
from ..core.experience.results import Lesson, Outcome
from ..core.experience.service import Service
from ..core.threads import in_thread
from ._decision import HELD_WITH_OTHERS, Decision
from ._options import Policy

logger = logging.getLogger("memoryforge")

T = TypeVar("T")

MAX_HOLDS = 8  # Replies held in one run. Past it, `bounce` stops holding and `block` ends the run.

_EXCLUDED = "(excluded)"
_PAUSE_SECONDS = 30


@dataclass
class LooseRun:
    """The run of the calls that come with none."""

    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass
class RunState:
    """What this process knows of a run. Adapters open a run anew for each of its steps."""

    loose: LooseRun
    advised: dict[Hashable, list[Lesson]] = field(default_factory=dict)  # By the task and the tools.
    cited: dict[str, Lesson] = field(default_factory=dict)  # In its advice and its holds.
    held: list[Attempt] = field(default_factory=list)  # A snapshot stores no receipts.
    paused_until: float = 0


class Run:
    """One turn of the user's. Get one from `Guard.run`."""

    def __init__(
        self,
        policy: Policy,
        service: Service,
        state: RunState,
        id: str,
        task: str,
        tools: frozenset[str] | None,
    ) -> None:
        self._policy, self._service, self._state, self._tools = policy, service, state, tools
        self.id, self.task = id, task

    def advice(
        self,
        *,
        in_system_prompt: bool = False,
        already_shown: str = "",
        fits: Callable[[str], bool] | None = None,
    ) -> str:
        """What to tell the model before it plans, or "". Put it after the user's request.

        It stays the same throughout the run, so a prompt cache stays valid.

        Args:
            in_system_prompt: Leave out all that a tool has said, which must not get that prompt's authority.
            already_shown: The prompt so far. Advice that it holds is not given again.
            fits: Whether a text is short enough. A lesson that would make it too long is left out.
        """
        text, shown = "", list[Lesson]()
        for lesson in [] if "<past_failures>" in already_shown else self.lessons():
            lesson = replace(lesson, error="", reflection=None) if in_system_prompt else lesson
            longer = wording.before_planning([*shown, lesson], show_values=self._policy.show_values)
            if fits is None or fits(longer):
                text, shown = longer, [*shown, lesson]
        return text

    def lessons(self) -> list[Lesson]:
        """The lessons behind `advice`, the likeliest first. They are for you, and not for a model."""

        def applies(lesson: StoredLesson) -> bool:
            # That a tool does not exist is news only to an agent that lacks it.
            missing = lesson.cases[0].error == UNKNOWN_TOOL and not lesson.cases[0].taught
            has_it = self._tools is None or (lesson.tool in self._tools) != missing
            return has_it and lesson.tool not in self._policy.excluded

        if self._policy.mode == "observe":
            return []
        if (key := (self.task, self._tools)) not in self._state.advised:
            chosen: list[Lesson] = self._attempt(
                lambda: self._service.advise(self.task, self._policy.k, self.id, applies), []
            )
            self._state.advised[key] = chosen
            self._state.cited |= {lesson.id: lesson for lesson in chosen}
        return list(self._state.advised[key])

    def summaries(self) -> list[dict[str, Any]]:
        """The advice as plain dictionaries, for a prompt of your own."""
        return [wording.summary(lesson, show_values=self._policy.show_values) for lesson in self.lessons()]

    def adapt_plan(self, plan: Any) -> dict[str, Any]:
        """A copy of the plan with the fixes that are safe to apply."""
        unchanged = plans.adapt(plan, lambda _: None)  # A malformed plan raises here, as it is no outage.
        taught_only = not self._policy.show_values
        return self._attempt(lambda: self._service.adapt(plan, self.task, taught_only=taught_only), unchanged)

    def check(self, tool: str, args: Any) -> Decision:
        """Whether to run a call that the model made alone."""
        return self._review_safely([checked_call(tool, args)], None)[0]

    def review(self, calls: Iterable[tuple[str, Any]], *, reply_id: str | None = None) -> list[Decision]:
        """A decision for each tool and arguments of one reply. All are held or none is.

        Args:
            reply_id: Names the reply, so that reviewing it twice is not taken for the model insisting.
        """
        return self._review_safely([make_call(tool, args) for tool, args in calls], reply_id)

    def record(self, tool: str, args: Any, result: Any, *, call_id: str | None = None) -> Outcome:
        """Store how a call ended, from whatever the tool returned or raised.

        It never fails closed: the tool has run, and raising would lose its result.

        Args:
            call_id: The same call with the same ending counts once, however often it is retried.
        """
        call = checked_call(tool, args)
        reading, stored = classify(call, result, self._policy.is_failure), None

        def store(call: Call, reading: Reading, task: str) -> Outcome | None:
            return self._go_on_without(
                lambda: self._service.record(call, reading, task, self.id, call_id), None
            )

        if call.tool not in self._policy.excluded and reading.ending != "not_run":
            stored = store(call, reading, self.task)
        elif reading.ending in ("worked", "doubtful"):
            # Only that something worked is kept, since it may have removed the cause of a failure.
            store(make_call(_EXCLUDED, {}), Reading("worked", stated=True), "")
        if reading.ending in ("worked", "bad_news") and self.id == self._state.loose.id:
            self._state.loose.id = uuid.uuid4().hex
        if stored is None:
            unstored = self._service.report(call, reading, self.task, self.id, call_id).to_outcome()
            return replace(unstored, lesson_id=None, ending=reading.ending)
        return stored

    def followed(self, outcome: Outcome) -> Lesson | None:
        """The lesson, of those shown in this run, whose fix a call has."""
        for lesson in list(self._state.cited.values()):
            fix = Fix(lesson.fix or {}, tuple(lesson.drop))
            if lesson.tool == outcome.tool and (fix.set or fix.drop) and fix.is_in(outcome.args):
                return lesson
        return None

    aadvice = in_thread(advice)
    alessons = in_thread(lessons)
    asummaries = in_thread(summaries)
    aadapt_plan = in_thread(adapt_plan)
    acheck = in_thread(check)
    areview = in_thread(review)
    arecord = in_thread(record)

    def _attempt(self, work: Callable[[], T], otherwise: T) -> T:
        return work() if self._policy.fail_closed else self._go_on_without(work, otherwise)

    def _go_on_without(self, work: Callable[[], T], otherwise: T) -> T:
        if time.monotonic() < self._state.paused_until:
            return otherwise
        try:
            return work()
        except ReadOnlyError:
            return otherwise  # An agent on a snapshot is advised and guarded, and learns nothing.
        except MemoryForgeError as error:
            logger.warning("The agent goes on without its failure memory. %s", error)
        # The database has had its retries. Waiting for them at every step would stall the run.
        if not self._policy.fail_closed:
            self._state.paused_until = time.monotonic() + _PAUSE_SECONDS
        return otherwise

    def _review_safely(self, calls: list[Call], reply_id: str | None) -> list[Decision]:
        reply = digest(reply_id or uuid.uuid4().hex)
        return self._attempt(lambda: self._review(calls, reply), None) or [Decision() for _ in calls]

    def _review(self, calls: list[Call], reply: str) -> list[Decision] | None:
        """None if all of them may run."""
        mode, suspects = self._policy.mode, self._suspects(calls, reply)
        if not suspects:
            return None
        earlier = [note for note in self._state.held + self._service.holds(self.id) if note.proposal != reply]
        is_past_the_cap = len({note.proposal for note in earlier}) >= MAX_HOLDS
        if mode == "bounce":
            insisted = {note.call for note in earlier}
            suspects = {key: suspect for key, suspect in suspects.items() if key not in insisted}
        notes = [note for _, note in suspects.values()]
        if not notes or mode == "observe" or (mode == "bounce" and is_past_the_cap):
            self._service.leave([replace(note, status=Status.OBSERVED) for note in notes])
            return None
        self._service.leave(notes)
        self._state.held += [replace(note, args={}) for note in notes]
        self._state.cited |= {lessons[0].id: lessons[0] for lessons, _ in suspects.values()}

        decisions = [
            self._hold(suspects[call.key][0]) if call.key in suspects else HELD_WITH_OTHERS for call in calls
        ]
        last_words = wording.GAVE_UP if mode == "block" and is_past_the_cap else ""
        return [replace(decision, last_words=last_words) for decision in decisions]

    def _suspects(self, calls: list[Call], reply: str) -> dict[str, tuple[list[Lesson], Attempt]]:
        """By a call's key: the lessons that speak against it, and the receipt of its hold."""
        distinct = {call.key: call for call in calls}
        settings = replace(self._policy.settings, beside_others=len(distinct) > 1)
        suspects = {}
        for key, call in distinct.items():
            self._service.note_secrets(self.id, call)  # An excluded tool's too.
            if call.tool and call.tool not in self._policy.excluded:
                verdict, note = self._service.judge(call, self.id, settings)
                if note:
                    id = digest(Status.HELD, self.id, reply, key)
                    suspects[key] = verdict.lessons, replace(note, id=id, proposal=reply)
        return suspects

    def _hold(self, lessons: list[Lesson]) -> Decision:
        mode, show_values = self._policy.mode, self._policy.show_values
        if mode == "ask":
            reason = wording.for_a_person(lessons[0], show_values=show_values)
            return Decision(True, wording.not_approved(reason), lessons, f"{reason}\n{wording.QUESTION}")
        message = f"{wording.on_hold(lessons, show_values=show_values)}\n{wording.NEXT_STEP[mode]}"
        return Decision(True, message, lessons)
