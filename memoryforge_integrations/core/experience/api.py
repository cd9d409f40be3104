"""`forge.experience`: record outcomes, check calls, and recall lessons."""

import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import Any

from .. import clock
from ..caches import Recent
from ..digests import digest
from ..display.tables import Rows
from ..errors import InvalidInputError
from ..storage.branch import Branch, Reader
from ..storage.store import Store
from ..threads import in_thread
from ..validation import checked_count, checked_id
from . import learning, plans, receipts, reflection, retiring, teaching
from .advice import Adviser
from .attempts import Attempt, Status
from .calls import MAX_ERROR, MAX_OUTPUT, MAX_TASK, Call, make_call, stored_name
from .checking import DEFAULT_FALSE_ALARMS, Checker, Settings
from .codec import decode_event
from .evidence import Evidence
from .fixes import Fix
from .lessons import StoredLesson, lesson_id_for
from .results import Lesson, Outcome, Receipt, Verdict

_RUNS_WITH_SECRETS = 256


@dataclass(frozen=True)
class _Caches:
    evidence: Evidence
    checker: Checker
    adviser: Adviser
    secrets: Recent[set[str]]  # By run.


class Experience:
    """What tools did before, and what to do about it. A `run` groups the calls of one user turn."""

    def __init__(self, store: Store, branch: Branch) -> None:
        def create() -> _Caches:
            evidence = Evidence()
            return _Caches(evidence, Checker(evidence), Adviser(store.embedder), Recent(_RUNS_WITH_SECRETS))

        caches: _Caches = store.evidence.obtain((branch.namespace, branch.name), create)
        self._evidence, self._checker, self._adviser = caches.evidence, caches.checker, caches.adviser
        self._secrets, self._branch = caches.secrets, branch

    def record(
        self,
        tool: str,
        args: Any,
        *,
        error: str | BaseException | None = None,
        output: Any = None,
        task: str | None = None,
        run: str | None = None,
        call_id: str | None = None,
    ) -> Outcome:
        """Store how a call ended: it failed if `error` is not None.

        Recording a `call_id` again with the same run, arguments and result changes nothing.
        """
        call, run = _call(tool, args), _run(run)
        status = Status.WORKED if error is None else Status.FAILED
        id = digest(run, stored_name(call_id), call.key, status) if call_id is not None else uuid.uuid4().hex
        secrets = self._secrets_of(run, call)
        error_text = None if error is None else call.clean(error, MAX_ERROR, secrets)
        reported = Attempt(
            id=id,
            status=status,
            tool=call.tool,
            run=run,
            lesson_id=None if error_text is None else lesson_id_for(call.tool, error_text, call.args),
            position=0,
            risk=None,
            created_at=clock.now(),
            call=call.key,
            args=call.args,
            task=call.clean(task or "", MAX_TASK, secrets),
            task_key=call.task_key(task or ""),
            error=error_text,
            keyed=call_id is not None,
            output=call.clean(output, MAX_OUTPUT, secrets) if error is None and output is not None else "",
        )

        def prepare(reader: Reader) -> tuple[Attempt, list[Attempt], list[str]]:
            check = self._checker.before(reader, call, run)
            outcome = replace(
                reported,
                position=self._evidence.next_position(),
                risk=check.assessment.risk,
                untried_terms=check.assessment.untried_terms,
                untried_values=check.assessment.untried_values,
            )
            revised = learning.revisions(self._evidence.history(reader, call.tool), outcome, check.position)
            lessons = self._evidence.lessons_of(call.tool) if error is None else []
            return outcome, revised, [lesson.id for lesson in lessons if lesson.has_open_case(call.key)]

        return learning.commit(
            self._branch, self._evidence, *self._evidence.consult(self._branch, prepare)
        ).to_outcome()

    def check(
        self,
        tool: str,
        args: Any,
        *,
        run: str | None = None,
        false_alarms: float = DEFAULT_FALSE_ALARMS,
        cooldown: float | timedelta | None = None,
    ) -> Verdict:
        """Whether to hold a call. It never embeds, and without a `run` it writes nothing.

        Args:
            run: The run that is about to make the call. A hold then leaves a receipt.
            false_alarms: The share of good calls that may be held. At 0, only a call that has itself
                failed, or that was taught, is held.
            cooldown: How long, in seconds, a first failure holds calls before one goes through as a
                probe. By default a minute for a transient error, else an hour, or a day if a fix is known.
        """
        verdict, note = self._checker.judge(
            self._branch, _call(tool, args), _run(run), Settings.checked(false_alarms, cooldown)
        )
        if note and run is not None:
            receipts.leave(self._branch, [note])
        return verdict

    def advise(
        self, task: str, *, k: int = 3, tools: Iterable[str] | None = None, run: str | None = None
    ) -> list[Lesson]:
        """The lessons that similar tasks ran into, likeliest first. With a `run`, each leaves a receipt."""
        if tools is None:
            return self._advise(task, k, run, lambda _: True)
        names = {_name_of(tool) for tool in ([tools] if isinstance(tools, str) else tools)}
        return self._advise(task, k, run, lambda lesson: lesson.tool in names)

    def teach(
        self,
        tool: str,
        args: Any,
        advice: str,
        *,
        fix: Mapping[str, Any] | None = None,
        drop: Iterable[str] = (),
        task: str | None = None,
    ) -> Lesson:
        """Say that a call is wrong, though it may raise nothing. It is held until retired or forgotten.

        The lesson covers every call of the tool that has these arguments, whatever else it has.
        `fix` gives the values to use instead, and `drop` names the arguments to leave out.
        """
        call = _call(tool, args)
        case = teaching.case_for(call, advice, fix, drop, task)
        return teaching.teach(self._branch, self._stored_lessons(), call.tool, case)

    def adapt_plan(self, plan: Mapping[str, Any], task: str) -> dict[str, Any]:
        """A copy of the plan with the fixes that were taught, or learned for the same call and task.

        `adapted_from_memory` is the id of the first lesson applied, or None. Each changed step has its own.
        """
        return self._adapt(plan, task, taught_only=False)

    def reflect(self, model: Any, *, limit: int = 20) -> list[Lesson]:
        """Have a LangChain chat model explain active lessons in a sentence or two, and return those.

        Call it after a run or on a schedule. It asks once for each lesson that has no `reflection` yet.
        """
        return reflection.reflect(self._branch, self._stored_lessons(), model, checked_count(limit, "limit"))

    def lessons(self) -> list[Lesson]:
        """Every lesson: the active ones first, then by how often they happened."""
        lessons = [lesson.seen_through() for lesson in self._stored_lessons()]
        return Rows(sorted(lessons, key=lambda lesson: (not lesson.active, -lesson.failures, lesson.id)))

    def cases(self, lesson_id: str) -> list[Lesson]:
        """A lesson seen through each distinct call that it keeps. Empty if there is no such lesson."""
        id = checked_id(lesson_id)
        lesson = self._evidence.consult(self._branch, lambda _: self._evidence.lessons.get(id))
        return Rows(map(lesson.seen_through, lesson.cases)) if lesson else []

    def failures(self, lesson_id: str) -> list[Outcome]:
        """A lesson's latest thousand failures, the oldest first."""
        id, statuses = checked_id(lesson_id), (Status.FAILED, Status.RETIRED)
        found = self._branch.read(lambda reader: receipts.newest(reader, statuses, id))
        return Rows(decode_event(event).to_outcome() for event in found)

    def retire(self, lesson_id: str) -> Lesson:
        """Stop a lesson from holding and advising, as if its calls had worked again. Its history stays."""
        id = checked_id(lesson_id)
        return self._branch.write(None, lambda writer: retiring.retire(writer, id)).seen_through()

    def receipts(self, run: str | None = None, *, lesson_id: str | None = None) -> list[Receipt]:
        """What lessons did in one run or, by default, about the last thousand times; the oldest first."""
        id = None if lesson_id is None else checked_id(lesson_id)
        return Rows(self._branch.read(lambda reader: receipts.read(reader, _run(run), id)))

    arecord = in_thread(record)
    acheck = in_thread(check)
    aadvise = in_thread(advise)
    ateach = in_thread(teach)
    aadapt_plan = in_thread(adapt_plan)
    areflect = in_thread(reflect)
    alessons = in_thread(lessons)
    acases = in_thread(cases)
    afailures = in_thread(failures)
    aretire = in_thread(retire)
    areceipts = in_thread(receipts)

    def _advise(
        self, task: str, k: int, run: str | None, applies: Callable[[StoredLesson], bool]
    ) -> list[Lesson]:
        task, k = make_call("", None).clean(task or "", MAX_TASK), checked_count(k, "k")
        lessons = self._adviser.choose(self._branch, list(filter(applies, self._stored_lessons())), task, k)
        if run is not None and lessons:
            self._note_advice(lessons, stored_name(run))
        return Rows(lessons)

    def _adapt(self, plan: Mapping[str, Any], task: str, *, taught_only: bool) -> dict[str, Any]:
        def find_fix(reader: Reader, call: Call) -> tuple[str, Fix] | None:
            if (taught := plans.taught_fix(self._evidence, call)) or taught_only:
                return taught
            return plans.learned_fix(self._evidence.history(reader, call.tool), call, task or "")

        return self._evidence.consult(
            self._branch, lambda reader: plans.adapt(plan, partial(find_fix, reader))
        )

    def _secrets_of(self, run: str | None, call: Call) -> frozenset[str]:
        """The secrets that the run has used so far: its task or a later error may hold one."""
        if run is not None and call.secrets:
            self._secrets.obtain(run, set).update(call.secrets)
        return frozenset(self._secrets.get(run) or ())

    def _stored_lessons(self) -> list[StoredLesson]:
        return self._evidence.consult(self._branch, lambda _: list(self._evidence.lessons.values()))

    def _note_advice(self, lessons: list[Lesson], run: str) -> None:
        def note(lesson: Lesson) -> Attempt:
            id, position = digest(Status.ADVISED, run, lesson.id), self._evidence.next_position()
            return Attempt(id, Status.ADVISED, lesson.tool, run, lesson.id, position, None, clock.now())

        receipts.leave(self._branch, self._evidence.consult(self._branch, lambda _: list(map(note, lessons))))


def _call(tool: Any, args: Any) -> Call:
    if not isinstance(tool, str) or not tool:
        raise InvalidInputError(f"The tool must be given by its name, not as {tool!r}.")
    return make_call(tool, args)


def _run(run: Any) -> str | None:
    return None if run is None else stored_name(run)


def _name_of(tool: Any) -> str:
    return stored_name(getattr(tool, "name", tool))
