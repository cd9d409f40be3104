"""The failure loop of one branch, with its caches. `Experience` and `Guard` check arguments and call it."""

import uuid
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

from ..embeddings import Vectors
from ..errors import InvalidInputError, ReadOnlyError, StorageError
from ..storage.rows import task_vectors
from ..storage.store import Handle
from ..util import clock
from ..util.digests import digest
from .calls.call import MAX_ERROR, MAX_OUTPUT, MAX_TASK, Call, cleaned, stored_name
from .calls.fix import Fix
from .calls.output import kept_output
from .calls.run_secrets import RunSecrets
from .calls.toolbox import Toolbox
from .checking import plans
from .checking.advice import Adviser
from .checking.holds import assess
from .checking.likeness import Texts, TextSubset
from .checking.showing import show
from .checking.task_embedder import TaskEmbedder
from .checking.verdict import DEFAULT_FALSE_ALARMS, CheckResult, HoldSettings, check
from .failures.reading import Reading
from .learning import feedback, holdout, revise, teach
from .learning.outbox import QueuedWrite
from .model.caller import Caller
from .model.case import Case
from .model.change import Change
from .model.events import CallEvent, GuardEvent, Status
from .model.lesson import StoredLesson, lesson_id_for
from .model.results import Lesson, Outcome
from .shared import shared_by

T = TypeVar("T")

_STATUSES = {"failed": Status.FAILED, "doubtful": Status.DOUBTFUL}
_SETTLING_SECONDS = 5


class Service:
    """`max_wait` is for an agent: see `Access`. With it, writes are queued, and `flush` waits for them."""

    def __init__(self, handle: Handle, *, max_wait: float | None = None) -> None:
        self._store, self._branch = handle
        self._shared = shared = shared_by(self._store.database)
        self._state = shared.state_of(self._branch)
        self.cache, self._outbox, self._queues = self._state.cache, self._state.outbox, max_wait is not None
        self.access = shared.access(self._branch, max_wait)
        self.namespace = self._branch.namespace
        self._secrets = RunSecrets(shared.secrets, self.namespace)

    @property
    def adviser(self) -> Adviser:
        return self._state.adviser

    def begin_step(self) -> None:
        self.access.begin_step()

    def begin_run(self, run: str) -> None:
        self.cache.begin_run(run)
        self._shared.note_use(self._state)

    def flush(self) -> None:
        """Return when all that this process has queued for the branch is stored, or raise."""
        self._outbox.flush(self.access)

    def settle(self) -> None:
        """Before reading events from the database: `flush`, unless that fails or takes long."""
        with suppress(StorageError):
            self._outbox.flush(self.access.waiting(_SETTLING_SECONDS))

    def record(
        self, call: Call, reading: Reading, caller: Caller, call_id: str | None, *, from_a_log: bool = False
    ) -> Outcome:
        """It is stored when this returns."""
        _, prepare = self._report(call, reading, caller, call_id, from_a_log=from_a_log)
        return cast(CallEvent, self._outbox.write(self.access, [self.read(prepare)])[0]).to_outcome()

    def queue(
        self, call: Call, reading: Reading, caller: Caller, call_id: str | None
    ) -> tuple[CallEvent, QueuedWrite]:
        """`record`, with no wait. Returns the event so far, and the entry that gets it once stored."""
        reported, prepare = self._report(call, reading, caller, call_id)
        return reported, self._outbox.add(self.access, prepare)

    def _report(
        self, call: Call, reading: Reading, caller: Caller, call_id: str | None, *, from_a_log: bool = False
    ) -> tuple[CallEvent, Callable[[], Change]]:
        """The event of a call, and the work that completes it inside the cache's `read`."""
        call = self.without_secrets(call, caller, reading)
        reported = _event(call, reading, caller, call_id, from_a_log=from_a_log)
        said = "" if reading.stated else call.clean(reading.output, MAX_OUTPUT)
        call = replace(call, given=dict(call.given))  # The tool's caller may go on to change them.
        return reported, partial(self._change_by, reported, call, said, caller)

    def _change_by(self, reported: CallEvent, call: Call, said: str, caller: Caller) -> Change:
        cache, key = self.cache, self._key_of(call)
        # That of the check that came before this call or, if none did, of the one that would have.
        checked = self._shared.checks.get(key)
        checked = checked if checked and checked.run in (None, caller.run) else None
        assessment = checked or assess(cache, call, caller, DEFAULT_FALSE_ALARMS, ())
        chosen_at = assessment.position if assessment.run or not checked else cache.next_position()
        lessons = cache.lessons_of(call.tool)
        # The classifier found nothing wrong, but the same text is already known as an error.
        is_known_error = any(each.has_error(said) for each in lessons)
        outcome = replace(
            reported,
            status=Status.DOUBTFUL if is_known_error and not reported.bad_news else reported.status,
            lesson_id=_joined_lesson(reported, lessons),
            position=cache.next_position(),
            risk=assessment.risk,
            untried_terms=assessment.untried_terms,
            untried_values=assessment.untried_values,
            situations=assessment.situations,
        )
        change = revise.change_by(cache, call, outcome, caller, chosen_at)
        cache.run_log(caller.run)  # Whatever may stop this work must come before the check is used up.
        if checked:
            self._shared.checks.pop(key)
        return change

    def event_for(self, call: Call, reading: Reading, caller: Caller, call_id: str | None) -> CallEvent:
        """The event of a call, redacted and cut to size. It needs no database."""
        return _event(self.without_secrets(call, caller, reading), reading, caller, call_id)

    def without_secrets(self, call: Call, caller: Caller, reading: Reading | None = None) -> Call:
        """The call without the secrets that its run has met. Its own are noted for the rest of the run."""
        output, error = (reading.output, reading.error or "") if reading else ("", "")
        return call.without(
            self._secrets.note(caller.run, caller.task, caller.find_secrets, call, output=output, error=error)
        )

    def cleaned(self, caller: Caller, text: str, limit: int = MAX_TASK) -> str:
        """A text of the run, without the secrets that the run has met."""
        return cleaned(
            text, limit, self._secrets.note(caller.run, caller.task, caller.find_secrets, error=text)
        )

    def check(self, call: Call, caller: Caller, settings: HoldSettings, *, fresh: bool = True) -> CheckResult:
        """`fresh` is False for the later calls of one reply, which need not ask what has changed."""
        call = self.without_secrets(call, caller)
        result = check(self.access, self.cache, call, caller, settings, fresh=fresh)
        self._shared.checks.put(self._key_of(call), result.assessment)
        self._shared.note_use(self._state)
        return result

    def enrol(self, caller: Caller, share: float) -> None:
        self._write([Change(holdout.group_for(caller, share))])

    def group_of(self, run: str) -> Status | None:
        return self.read(lambda: self.cache.run_log(run).group)

    def store_receipts(self, uses: list[GuardEvent]) -> None:
        self._write(list(map(Change, uses)))

    def holds(self, run: str) -> list[GuardEvent]:
        """As of the last check."""
        return self.read(lambda: list(self.cache.run_log(run).holds.values()), fresh=False)

    def feedback(self, caller: Caller, success: bool, comment: str | None) -> None:
        said = comment and self.cleaned(caller, comment.strip(), feedback.MAX_COMMENT)
        caller = replace(caller, task=self.cleaned(caller, caller.task))
        access = self.access.waiting(None)
        self._run(partial(feedback.record_feedback, access, self.cache, caller, success, said))

    def retire_contradicted(self, tools: Toolbox) -> bool:
        """Retire the learned lessons that the tools' schemas have made wrong, and say if there were any."""

        def retire(id: str) -> None:
            with suppress(InvalidInputError):  # It has been deleted, or the branch is a snapshot.
                self._branch.write(None, partial(teach.retire, id=id))

        wrong = self.read(lambda: self._state.schemas.contradicted(self.cache.lessons, tools))
        for id in wrong:
            self._run(partial(retire, id))
        return bool(wrong)

    def views(self, cases: Iterable[tuple[StoredLesson, Case]]) -> list[Lesson]:
        """Cases of what `lessons` has just returned, each with the rule that any run would be shown."""
        return [self.read(partial(show, self.cache, *pair, Caller()), fresh=False).lesson for pair in cases]

    def adapt(self, plan: Mapping[str, Any], task: str, *, taught_only: bool) -> dict[str, Any]:
        def find_fix(call: Call) -> tuple[str, Fix] | None:
            if (taught := plans.taught_fix(self.cache, call)) or taught_only:
                return taught
            return plans.learned_fix(self.cache.history(call.tool), call, task or "")

        return self.read(lambda: plans.adapt(plan, find_fix))

    def lessons(self) -> list[StoredLesson]:
        return self.read(lambda: list(self.cache.lessons.values()))

    def cosines(self, texts: Texts, among: TextSubset, task: str) -> Vectors | None:
        def save(name: str, vectors: Mapping[str, Vectors]) -> None:
            def put() -> None:
                with suppress(StorageError):  # A read-only role can still be advised.
                    task_vectors.put(self._branch, name, vectors)

            if self._queues:
                self._outbox.add_job(self.access, put)
            else:
                put()

        if not (given := self._store.embedder):
            return None
        embedders = self._shared.embedders
        embedder = embedders.get(self._store) or embedders.setdefault(self._store, TaskEmbedder(given))
        return embedder.cosines(self.access, save, texts, among, task)

    def read(self, work: Callable[[], T], *, fresh: bool = True) -> T:
        """Only `work` that is run here may use `cache`."""
        result = self.cache.read(self.access, work, fresh=fresh)
        self._shared.note_use(self._state)
        return result

    def _write(self, changes: list[Change]) -> None:
        if self._queues:
            for change in changes:
                self._outbox.add(self.access, partial(_itself, change))
        elif changes:
            with suppress(ReadOnlyError):  # A snapshot answers, and keeps no receipt.
                self._outbox.write(self.access, changes)

    def _run(self, job: Callable[[], None]) -> None:
        """After all that is queued."""
        if self._queues:
            self._outbox.add_job(self.access, job)
        else:
            self.flush()
            job()

    def _key_of(self, call: Call) -> Hashable:
        return self.namespace, self._branch.name, call.key


def _itself(change: Change) -> Change:
    return change


def _event(
    call: Call, reading: Reading, caller: Caller, call_id: str | None, *, from_a_log: bool = False
) -> CallEvent:
    run, task = caller.run, caller.task
    status = _STATUSES.get(reading.ending, Status.WORKED)
    error = None if reading.error is None else call.clean(reading.error, MAX_ERROR)
    return CallEvent(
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
        task=call.clean(task, MAX_TASK),
        task_key=call.task_key(task),
        user=caller.user,
        error=error,
        output=kept_output(call, reading.output),
        bad_news=reading.ending == "bad_news",
        has_call_id=call_id is not None,
        from_a_log=from_a_log,
    )


def _joined_lesson(event: CallEvent, lessons: list[StoredLesson]) -> str | None:
    """An earlier release may have given the same kind of error another id. That lesson goes on."""
    if event.lesson_id is None or any(lesson.id == event.lesson_id for lesson in lessons):
        return event.lesson_id
    learned = (
        (lesson.id, case) for lesson in lessons for case in lesson.cases[:1] if case.error and not case.taught
    )
    same = (id for id, case in learned if lesson_id_for(event.tool, case.error, case.args) == event.lesson_id)
    return min(same, default=event.lesson_id)
