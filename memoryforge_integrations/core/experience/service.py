"""The failure loop of one branch, with its caches. `Experience` and `Guard` check arguments and call it."""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .. import clock
from ..caches import Recent
from ..digests import digest
from ..storage.branch import Branch, Reader
from ..storage.store import Store
from . import learning, plans, receipts
from .advice import Adviser
from .attempts import Attempt, Status
from .calls import MAX_ERROR, MAX_OUTPUT, MAX_TASK, Call, make_call, stored_name
from .checking import Checker, Settings
from .evidence import Evidence
from .failures.reading import Reading
from .fixes import Fix
from .lessons import StoredLesson, lesson_id_for
from .results import Lesson, Outcome, Verdict

_RUNS_WITH_SECRETS = 256
_STATUSES = {"failed": Status.FAILED, "doubtful": Status.DOUBTFUL}


@dataclass(frozen=True)
class _Caches:
    evidence: Evidence
    checker: Checker
    adviser: Adviser
    secrets: Recent[set[str]]  # By run.


class Service:
    def __init__(self, store: Store, branch: Branch) -> None:
        def create() -> _Caches:
            evidence = Evidence()
            return _Caches(evidence, Checker(evidence), Adviser(store.embedder), Recent(_RUNS_WITH_SECRETS))

        caches: _Caches = store.evidence.obtain((branch.namespace, branch.name), create)
        self._evidence, self._checker, self._adviser = caches.evidence, caches.checker, caches.adviser
        self._secrets, self._branch = caches.secrets, branch
        self.namespace = branch.namespace

    def record(
        self, call: Call, reading: Reading, task: str, run: str | None, call_id: str | None
    ) -> Outcome:
        reported = self.report(call, reading, task, run, call_id)

        def prepare(reader: Reader) -> tuple[Attempt, list[Attempt], list[str]]:
            check = self._checker.before(reader, call, run)
            lessons = self._evidence.lessons_of(call.tool)
            # No rule tells this text from an answer, but a log or a flag has shown it to be an error.
            is_known_error = not reading.stated and any(each.has_error(reported.output) for each in lessons)
            outcome = replace(
                reported,
                status=Status.DOUBTFUL if is_known_error and not reported.bad_news else reported.status,
                position=self._evidence.next_position(),
                risk=check.assessment.risk,
                untried_terms=check.assessment.untried_terms,
                untried_values=check.assessment.untried_values,
            )
            revised = learning.revisions(self._evidence.history(reader, call.tool), outcome, check.position)
            worked = outcome.status is Status.WORKED
            return outcome, revised, [each.id for each in lessons if worked and each.has_open_case(call.key)]

        prepared = self._evidence.consult(self._branch, prepare)
        return learning.commit(self._branch, self._evidence, *prepared).to_outcome()

    def report(
        self, call: Call, reading: Reading, task: str, run: str | None, call_id: str | None
    ) -> Attempt:
        """An outcome that is fit to store. It takes no database."""
        status, secrets = _STATUSES.get(reading.ending, Status.WORKED), self.note_secrets(run, call)
        error = None if reading.error is None else call.clean(reading.error, MAX_ERROR, secrets)
        return Attempt(
            id=uuid.uuid4().hex if call_id is None else digest(run, stored_name(call_id), call.key, status),
            status=status,
            tool=call.tool,
            run=run,
            lesson_id=lesson_id_for(call.tool, error or "", call.args) if status is Status.FAILED else None,
            position=0,
            risk=None,
            created_at=clock.now(),
            call=call.key,
            args=call.args,
            task=call.clean(task, MAX_TASK, secrets),
            task_key=call.task_key(task),
            error=error,
            output=call.clean(reading.output, MAX_OUTPUT, secrets),
            bad_news=reading.ending == "bad_news",
            keyed=call_id is not None,
        )

    def note_secrets(self, run: str | None, call: Call) -> frozenset[str]:
        """The secrets that the run has used so far: its task or a later error may hold one."""
        if run is not None and call.secrets:
            self._secrets.obtain(run, set).update(call.secrets)
        return frozenset(self._secrets.get(run) or ())

    def judge(self, call: Call, run: str | None, settings: Settings) -> tuple[Verdict, Attempt | None]:
        """The verdict and, for a hold, the receipt to leave if the caller acts on it."""
        return self._checker.judge(self._branch, call, run, settings)

    def leave(self, notes: list[Attempt]) -> None:
        receipts.leave(self._branch, notes)

    def holds(self, run: str) -> list[Attempt]:
        return self._branch.read(lambda reader: receipts.holds(reader, run))

    def advise(
        self, task: str, k: int, run: str | None, applies: Callable[[StoredLesson], bool]
    ) -> list[Lesson]:
        task = make_call("", None).clean(task or "", MAX_TASK)
        lessons = self._adviser.choose(self._branch, list(filter(applies, self.lessons())), task, k)

        def note(lesson: Lesson) -> Attempt:
            id, position = digest(Status.ADVISED, run, lesson.id), self._evidence.next_position()
            return Attempt(id, Status.ADVISED, lesson.tool, run, lesson.id, position, None, clock.now())

        if run is not None and lessons:
            self.leave(self._evidence.consult(self._branch, lambda _: list(map(note, lessons))))
        return lessons

    def adapt(self, plan: Mapping[str, Any], task: str, *, taught_only: bool) -> dict[str, Any]:
        def find_fix(reader: Reader, call: Call) -> tuple[str, Fix] | None:
            if (taught := plans.taught_fix(self._evidence, call)) or taught_only:
                return taught
            return plans.learned_fix(self._evidence.history(reader, call.tool), call, task or "")

        return self._evidence.consult(
            self._branch, lambda reader: plans.adapt(plan, partial(find_fix, reader))
        )

    def lessons(self) -> list[StoredLesson]:
        return self._evidence.consult(self._branch, lambda _: list(self._evidence.lessons.values()))

    def lesson(self, id: str) -> StoredLesson | None:
        return self._evidence.consult(self._branch, lambda _: self._evidence.lessons.get(id))
