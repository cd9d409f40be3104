"""The failure loop of one branch, with its caches. `Experience` and `Guard` check arguments and call it."""

import uuid
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from ..storage.db.database import Database
from ..storage.rows.branch import Reader
from ..storage.store import Handle
from ..util import clock
from ..util.digests import digest
from ..util.lru import LRU
from .cache import ExperienceCache
from .calls.call import MAX_ERROR, MAX_OUTPUT, MAX_TASK, Call, cleaned, stored_name
from .calls.fix import Fix
from .calls.output import kept_output
from .calls.run_secrets import RunSecrets
from .calls.toolbox import Toolbox
from .checking import plans
from .checking.advice import Adviser, does_many_things, for_any_task, most_frequent
from .checking.schemas import contradicts
from .checking.showing import show
from .checking.track_record import rule_key
from .checking.verdict import Checker, CheckResult, HoldSettings
from .failures.frameworks import UNKNOWN_TOOL
from .failures.reading import Reading
from .learning import feedback, holdout, receipts, revise, teach
from .learning.record import record_call
from .model.caller import Caller
from .model.case import Case
from .model.events import CallEvent, GuardEvent, RunEvent, Status
from .model.lesson import StoredLesson, lesson_id_for
from .model.results import Lesson, Outcome
from .rules.wording import ShownLesson

_CACHED_BRANCHES = 256
_STATUSES = {"failed": Status.FAILED, "doubtful": Status.DOUBTFUL}


@dataclass(frozen=True)
class _Caches:
    cache: ExperienceCache
    checker: Checker
    adviser: Adviser
    secrets: RunSecrets


# Every view of an opened database shares them, and they go when it does.
_caches: WeakKeyDictionary[Database, LRU[_Caches]] = WeakKeyDictionary()


def clear_caches(database: Database, namespace: str, *, keep_secrets: bool) -> None:
    """`keep_secrets` is for the sake of other users' runs, which go on redacting what they have met."""
    by_branch = _caches.get(database) or LRU(0)
    for key, caches in by_branch.items():
        if key[0] == namespace:
            caches.cache.clear()
            if not keep_secrets:
                by_branch.pop(key)


class Service:
    def __init__(self, handle: Handle) -> None:
        store, branch = handle

        def create() -> _Caches:
            cache, adviser = ExperienceCache(), Adviser(store.embedder)
            cache.on_restart.append(adviser.clear)
            return _Caches(cache, Checker(cache), adviser, RunSecrets())

        by_branch = _caches.get(store.database) or _caches.setdefault(store.database, LRU(_CACHED_BRANCHES))
        caches = by_branch.obtain((branch.namespace, branch.name), create)
        self._cache, self._checker, self._adviser = caches.cache, caches.checker, caches.adviser
        self._secrets, self._branch = caches.secrets, branch
        self.namespace = branch.namespace

    def record(self, call: Call, reading: Reading, caller: Caller, call_id: str | None) -> Outcome:
        call = self.without_secrets(call, caller, reading)
        reported = _event(call, reading, caller, call_id)
        said = "" if reading.stated else call.clean(reading.output, MAX_OUTPUT)

        def prepare(reader: Reader) -> tuple[CallEvent, revise.Changes]:
            assessment = self._checker.assessment_before(reader, call, caller)
            lessons = self._cache.lessons_of(call.tool)
            # The classifier found nothing wrong, but the same text is already known as an error.
            is_known_error = any(each.has_error(said) for each in lessons)
            outcome = replace(
                reported,
                status=Status.DOUBTFUL if is_known_error and not reported.bad_news else reported.status,
                lesson_id=_joined_lesson(reported, lessons),
                position=self._cache.next_position(),
                risk=assessment.risk,
                untried_terms=assessment.untried_terms,
                untried_values=assessment.untried_values,
                situations=assessment.situations,
            )
            return outcome, revise.changes_by(self._cache, reader, call, outcome, caller, assessment.position)

        prepared = self._cache.read(self._branch, prepare)
        return record_call(self._branch, self._cache, *prepared).to_outcome()

    def event_for(self, call: Call, reading: Reading, caller: Caller, call_id: str | None) -> CallEvent:
        """The event of a call, redacted and cut to size. It needs no database."""
        return _event(self.without_secrets(call, caller, reading), reading, caller, call_id)

    def without_secrets(self, call: Call, caller: Caller, reading: Reading | None = None) -> Call:
        """The call without the secrets that its run has met. Its own are noted for the rest of the run."""
        output, error = (reading.output, reading.error or "") if reading else ("", "")
        return call.without(
            self._secrets.note(caller.run, caller.task, caller.find_secrets, call, output=output, error=error)
        )

    def _cleaned(self, caller: Caller, text: str, limit: int = MAX_TASK) -> str:
        return cleaned(
            text, limit, self._secrets.note(caller.run, caller.task, caller.find_secrets, error=text)
        )

    def check(self, call: Call, caller: Caller, settings: HoldSettings) -> CheckResult:
        return self._checker.check(self._branch, self.without_secrets(call, caller), caller, settings)

    def enrol(self, caller: Caller, share: float) -> bool:
        return holdout.enrol(self._branch, caller, share)

    def store_receipts(self, uses: list[GuardEvent]) -> None:
        receipts.store(self._branch, uses)

    def holds(self, run: str) -> list[GuardEvent]:
        return self._branch.read(lambda reader: receipts.holds(reader, run))

    def advise(
        self,
        caller: Caller,
        k: int,
        applies: Callable[[StoredLesson], bool],
        *,
        briefing_tokens: int = 0,
        needs_words: bool = False,
        trusts_tools: bool = True,
    ) -> list[ShownLesson]:
        """The `k` lessons for a task, and then the most frequent ones, as far as the tokens go.

        `needs_words` passes over the lessons that tell the run nothing new.
        """
        lessons = list(filter(applies, self.lessons())) if k else []
        ranked = self._adviser.rank(
            self._branch, lessons, self._cleaned(caller, caller.task), only_closest=needs_words
        )
        frequent = most_frequent(lessons) if briefing_tokens else []
        chosen: dict[str, ShownLesson] = {}

        def view(reader: Reader, lesson: StoredLesson, cases: list[Case]) -> ShownLesson | None:
            said = {sentence for each in chosen.values() for sentence in each.sentences}
            fitting = (
                case for case in cases if not (caller.tools and contradicts(caller.tools, lesson.tool, case))
            )
            views = (
                show(self._cache, reader, lesson, case, caller, trusts_tools=trusts_tools) for case in fitting
            )
            return next((each for each in views if not needs_words or set(each.sentences) - said), None)

        def choose(reader: Reader) -> list[GuardEvent]:
            chosen.clear()
            for lesson, cases in ranked:
                if len(chosen) < k and (shown := view(reader, lesson, cases)):
                    chosen[lesson.id] = shown
            tokens_left = briefing_tokens
            for lesson, cases in frequent:
                has_a_rule = any(each.lesson.tool == lesson.tool for each in chosen.values())
                is_wanted = lesson.id not in chosen and (does_many_things(lesson) or not has_a_rule)
                if is_wanted and (shown := view(reader, lesson, cases)) and shown.tokens <= tokens_left:
                    chosen[lesson.id], tokens_left = shown, tokens_left - shown.tokens
            return [self._advice_receipt(each.lesson, caller) for each in chosen.values()]

        uses = self._cache.read(self._branch, choose) if ranked or frequent else []
        if caller.run is not None:
            self.store_receipts(uses)
        return list(chosen.values())

    def advise_by_tool(self, caller: Caller, k: int, names: Set[str]) -> dict[str, list[ShownLesson]]:
        """For each of these tools' descriptions, up to `k` lessons that quote none of the tool's words."""
        candidates = for_any_task([each for each in self.lessons() if each.tool in names])

        def choose(reader: Reader) -> dict[str, list[ShownLesson]]:
            chosen: dict[str, list[ShownLesson]] = {}
            for lesson, cases in candidates:
                told = chosen.get(lesson.tool, [])
                said = {sentence for each in told for sentence in each.sentences}
                views = (
                    show(self._cache, reader, lesson, case, caller, trusts_tools=False)
                    for case in cases
                    if case.error != UNKNOWN_TOOL
                    and not (caller.tools and contradicts(caller.tools, lesson.tool, case))
                )
                if len(told) < k and (new := next((v for v in views if set(v.sentences) - said), None)):
                    chosen[lesson.tool] = [*told, new]
            return chosen

        chosen = self._cache.read(self._branch, choose) if candidates else {}
        shown = (each.lesson for told in chosen.values() for each in told)
        self.store_receipts([self._advice_receipt(lesson, caller) for lesson in shown])
        return chosen

    def comments(self, caller: Caller) -> list[RunEvent]:
        """What this user said after similar tasks."""

        def look(reader: Reader) -> list[RunEvent]:
            return feedback.comments_of(reader, caller.user) if self._cache.feedback(reader) else []

        comments = [each for each in self._cache.read(self._branch, look) if each.run != caller.run]
        return (
            self._adviser.comments_on(self._branch, comments, self._cleaned(caller, caller.task))
            if comments
            else []
        )

    def feedback(self, caller: Caller, success: bool, comment: str | None) -> None:
        said = comment and self._cleaned(caller, comment.strip(), feedback.MAX_COMMENT)
        caller = replace(caller, task=self._cleaned(caller, caller.task))
        feedback.record_feedback(self._branch, self._cache, caller, success, said)

    def _advice_receipt(self, lesson: Lesson, caller: Caller) -> GuardEvent:
        return GuardEvent(
            id=digest(Status.ADVISED, caller.run, lesson.id),
            status=Status.ADVISED,
            tool=lesson.tool,
            run=caller.run,
            lesson_id=lesson.id,
            position=self._cache.next_position(),
            risk=None,
            created_at=clock.now(),
            user=caller.user,
            rule=rule_key(lesson.rule),
        )

    def retire_contradicted(self, tools: Toolbox) -> None:
        """Retire the learned lessons that the tools' present schemas have made wrong."""
        for lesson in self.lessons():
            cases = [case for case in lesson.cases if not case.retired] if lesson.tool in tools.names else []
            if cases and all(not case.taught and contradicts(tools, lesson.tool, case) for case in cases):
                self._branch.write(None, partial(teach.retire, id=lesson.id))

    def views(
        self, choose: Callable[[dict[str, StoredLesson]], list[tuple[StoredLesson, Case]]]
    ) -> list[Lesson]:
        """Some cases of the lessons, each with the rule that any run would be shown."""

        def look(reader: Reader) -> list[Lesson]:
            return [show(self._cache, reader, *pair, Caller()).lesson for pair in choose(self._cache.lessons)]

        return self._cache.read(self._branch, look)

    def adapt(self, plan: Mapping[str, Any], task: str, *, taught_only: bool) -> dict[str, Any]:
        def find_fix(reader: Reader, call: Call) -> tuple[str, Fix] | None:
            if (taught := plans.taught_fix(self._cache, call)) or taught_only:
                return taught
            return plans.learned_fix(self._cache.history(reader, call.tool), call, task or "")

        return self._cache.read(self._branch, lambda reader: plans.adapt(plan, partial(find_fix, reader)))

    def lessons(self) -> list[StoredLesson]:
        return self._cache.read(self._branch, lambda _: list(self._cache.lessons.values()))


def _event(call: Call, reading: Reading, caller: Caller, call_id: str | None) -> CallEvent:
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
