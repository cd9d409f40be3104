"""The policy that every agent adapter shares: what to show, what to hold, and what an outage costs."""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, Literal, TypeVar, get_args

from ..caches import Recent
from ..digests import digest
from ..errors import MemoryForgeError, ReadOnlyError
from ..validation import checked_choice, checked_count
from . import plans, receipts, wording
from .api import Experience
from .attempts import Attempt, Status
from .calls import make_call, stored_name
from .checking import DEFAULT_FALSE_ALARMS, Settings
from .framework_errors import UNKNOWN_TOOL
from .lessons import StoredLesson
from .results import Lesson

logger = logging.getLogger("memoryforge")

T = TypeVar("T")
Mode = Literal["bounce", "observe", "ask", "block"]

MAX_HOLDS = 8  # Replies held in one run. Past it, `bounce` stops holding and `block` ends the run.

_EXCLUDED = "(excluded)"
_REMEMBERED_RUNS = 1024
_PAUSE_SECONDS = 30


@dataclass(frozen=True)
class Turn:
    """One user turn, in one user's memory."""

    experience: Experience
    run: str | None
    task: str

    @property
    def key(self) -> tuple[str, str | None]:
        return self.experience._branch.namespace, self.run


@dataclass(frozen=True)
class Ruling:
    """What to do with the calls of one reply. If any is held, none should run."""

    holds: dict[int, str] = field(default_factory=dict)  # By a call's place in the reply: what to say.
    lesson_ids: list[str] = field(default_factory=list)
    gives_up: bool = False  # The model keeps asking for blocked calls, so the run should end.


class Gate:
    def __init__(
        self,
        *,
        mode: Mode = "bounce",
        exclude: Iterable[Any] = (),
        false_alarms: float = DEFAULT_FALSE_ALARMS,
        cooldown: float | timedelta | None = None,
        k: int = 3,
        show_values: bool = True,
        fail_closed: bool = False,
    ) -> None:
        self.mode = checked_choice(mode, get_args(Mode), "mode")
        self._excluded = _names([exclude] if isinstance(exclude, str) else exclude)
        self._settings = Settings.checked(false_alarms, cooldown)
        self._k = checked_count(k, "k")
        self._show_values = show_values
        self._fail_closed = fail_closed
        self._advised: Recent[list[Lesson]] = Recent(_REMEMBERED_RUNS)
        self._held: Recent[list[Attempt]] = Recent(_REMEMBERED_RUNS)  # A snapshot stores no receipts.
        self._paused_until: Recent[float] = Recent(_REMEMBERED_RUNS)

    def lessons(self, turn: Turn, tools: Iterable[Any] | None = None) -> list[Lesson]:
        """The lessons for a turn. They stay the same throughout it, so a prompt cache stays valid."""
        names = None if tools is None else _names(tools)

        def applies(lesson: StoredLesson) -> bool:
            # That a tool does not exist is news only to an agent that lacks it.
            missing = lesson.cases[0].error == UNKNOWN_TOOL and not lesson.cases[0].taught
            return lesson.tool not in self._excluded and (names is None or (lesson.tool in names) != missing)

        def choose() -> list[Lesson]:
            return self._attempt(
                turn, lambda: turn.experience._advise(turn.task, self._k, turn.run, applies), []
            )

        if self.mode == "observe":
            return []
        return choose() if turn.run is None else self._advised.obtain(turn.key, choose)

    def advice(self, lessons: Sequence[Lesson]) -> str:
        return wording.before_planning(lessons, show_values=self._show_values)

    def summaries(self, lessons: Sequence[Lesson]) -> list[dict[str, Any]]:
        return [wording.summary(lesson, show_values=self._show_values) for lesson in lessons]

    def adapted(self, turn: Turn, plan: Any) -> dict[str, Any]:
        unchanged = plans.adapt(plan, lambda _: None)  # A malformed plan raises here, as it is no outage.
        return self._attempt(
            turn,
            lambda: turn.experience._adapt(plan, turn.task, taught_only=not self._show_values),
            unchanged,
        )

    def review(self, turn: Turn, proposal: str, calls: Sequence[tuple[str, Any]]) -> Ruling:
        """Check the tools and arguments of one reply. `proposal` names it, so asking twice counts once."""
        return self._attempt(turn, lambda: self._review(turn, digest(proposal), calls), Ruling())

    def record(
        self,
        turn: Turn,
        tool: str,
        args: Any,
        call_id: str | None,
        *,
        error: str | BaseException | None = None,
        output: Any = None,
    ) -> None:
        """Store an outcome. It never fails closed: the tool has run, and raising would lose its result."""

        def store() -> None:
            if stored_name(tool) not in self._excluded:
                turn.experience.record(
                    tool, args, error=error, output=output, task=turn.task, run=turn.run, call_id=call_id
                )
            elif error is None:
                # Only that something worked is kept, since it may have removed the cause of a failure.
                turn.experience.record(_EXCLUDED, {}, run=turn.run, call_id=call_id)

        self._go_on_without(turn, store, None)

    def _attempt(self, turn: Turn, work: Callable[[], T], otherwise: T) -> T:
        return work() if self._fail_closed else self._go_on_without(turn, work, otherwise)

    def _go_on_without(self, turn: Turn, work: Callable[[], T], otherwise: T) -> T:
        if time.monotonic() < (self._paused_until.get(turn.key) or 0):
            return otherwise
        try:
            return work()
        except ReadOnlyError:
            return otherwise  # An agent on a snapshot is advised and guarded, and learns nothing.
        except MemoryForgeError as error:
            logger.warning("The agent goes on without its failure memory. %s", error)
        # The database has had its retries. Waiting for them at every step would stall the run.
        if turn.run is not None and not self._fail_closed:
            self._paused_until.put(turn.key, time.monotonic() + _PAUSE_SECONDS)
        return otherwise

    def _review(self, turn: Turn, proposal: str, calls: Sequence[tuple[str, Any]]) -> Ruling:
        suspects: dict[int, tuple[list[Lesson], Attempt]] = {}
        made, run = [make_call(tool, args) for tool, args in calls], stored_name(turn.run)
        settings = replace(self._settings, beside_others=len({call.key for call in made}) > 1)
        for place, call in enumerate(made):
            turn.experience._secrets_of(run, call)  # An excluded tool's are noted too.
            if not call.tool or call.tool in self._excluded:
                continue
            verdict, note = turn.experience._checker.judge(
                turn.experience._branch, call, turn.run and run, settings
            )
            # A call to a missing tool harms nothing, and another agent may well have that tool.
            if note and (verdict.lessons[0].error != UNKNOWN_TOOL or verdict.lessons[0].taught):
                id = digest(Status.HELD, turn.run, proposal, note.call)
                suspects[place] = verdict.lessons, replace(note, id=id, proposal=proposal)
        if not suspects:
            return Ruling()

        branch = turn.experience._branch
        held_here = self._held.obtain(turn.key, list)
        held = held_here + branch.read(lambda reader: receipts.holds(reader, run))
        earlier = [note for note in held if note.proposal != proposal]
        worn_out = len({note.proposal for note in earlier}) >= MAX_HOLDS
        if self.mode == "bounce":
            insisted = {note.call for note in earlier}
            suspects = {place: pair for place, pair in suspects.items() if pair[1].call not in insisted}

        notes = {note.id: note for _, note in suspects.values()}.values()
        if self.mode == "observe" or (self.mode == "bounce" and worn_out):
            receipts.leave(branch, [replace(note, status=Status.OBSERVED) for note in notes])
            return Ruling()
        receipts.leave(branch, list(notes))
        held_here += [replace(note, args={}) for note in notes]
        return Ruling(
            {place: self._message(lessons) for place, (lessons, _) in suspects.items()},
            list(dict.fromkeys(lessons[0].id for lessons, _ in suspects.values())),
            gives_up=self.mode == "block" and worn_out,
        )

    def _message(self, lessons: list[Lesson]) -> str:
        if self.mode == "ask":
            return wording.for_a_person(lessons[0], show_values=self._show_values)
        return f"{wording.on_hold(lessons, show_values=self._show_values)}\n{wording.NEXT_STEP[self.mode]}"


def _names(tools: Iterable[Any]) -> Collection[str]:
    return {stored_name(getattr(tool, "name", getattr(tool, "__name__", tool))) for tool in tools}
