"""What an operator does to lessons: teaching a case, which holds until it is retired, rewording, retiring."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ...errors import InvalidInputError
from ...records import LESSON_KIND
from ...storage.rows import events, memories
from ...storage.rows.branch import Branch, Reader, Writer
from ...util import clock
from ...util.digests import digest
from ...validation import checked_list, checked_text
from ..calls.call import MAX_TASK, Call, is_whole, make_call
from ..calls.fix import Fix, Prerequisite
from ..model.case import Case
from ..model.codec import call_events, decode_lesson, encode_lesson
from ..model.events import Status
from ..model.lesson import StoredLesson
from ..model.results import Lesson, Preview
from ..rules.rule_file import MAX_RULE, Rule
from ..rules.view import view_of
from .record import stored_lessons

_GOOD_CALLS = 1000


def case_for(
    call: Call, advice: str, fix: Mapping[str, Any] | None, drop: Iterable[str], task: str | None
) -> Case:
    if fix is not None and not isinstance(fix, Mapping):
        raise InvalidInputError("fix must map each argument to change to its new value.")
    dropped = tuple(checked_text(name, "name to drop") for name in checked_list(drop, "drop"))
    return Case(
        call=call.key,
        args=call.args,
        error="",
        task=call.clean(task or "", MAX_TASK),
        at=clock.now(),
        fix=Fix(make_call(call.tool, fix).args, dropped) if fix or dropped else None,
        taught=call.clean(checked_text(advice, "advice"), MAX_RULE),
        tags={name: call.tag(name) for name, value in call.args.items() if not is_whole(value)},
    )


def with_conditions(case: Case, rule: Rule) -> Case:
    case = replace(
        case,
        advice_only=not rule.holds,
        given=rule.given,
        step=Prerequisite(rule.first) if rule.first else None,
        instead=rule.instead or None,
        untrusted=rule.untrusted,
    )
    # Under its call's own key, it would replace any other rule with the same arguments.
    return case if case.holds_by_args else replace(case, call=digest(rule.identity))


def teach(branch: Branch, lessons: Iterable[StoredLesson], tool: str, taught: Case) -> Lesson:
    id, case = _placed(taught, lessons)

    def write(writer: Writer) -> StoredLesson:
        lesson = stored_lessons(writer, [id]).get(id) or StoredLesson(id, tool, case.at)
        lesson = lesson.with_case(case)
        memories.put(writer, [encode_lesson(lesson)])
        return lesson

    return view_of(branch.write([id], write), case)


def preview(reader: Reader, lessons: Iterable[StoredLesson], tool: str, case: Case) -> Preview:
    good = call_events(events.latest(reader, Status.WORKED, _GOOD_CALLS, tool=tool))
    twins = (
        view_of(lesson, known)
        for lesson in lessons
        for known in lesson.cases
        if known.is_in_force and known.call == case.call
    )
    held = [each.to_outcome() for each in good if case.covers(each.as_call())]
    return Preview(len(good), held, next(twins, None))


def reword(writer: Writer, seen: Lesson, rule: str) -> Lesson:
    """Change the words of the taught case that `seen` shows, or else those of all the learned ones."""
    lesson = _stored(writer, seen.id)
    words = make_call(lesson.tool, {}).clean(rule, MAX_RULE)
    case = next((each for each in lesson.cases if _is_seen_as(each, seen, words)), None)
    if not seen.taught:
        lesson = replace(lesson, wording=words)
    elif case is None:
        raise InvalidInputError("The lesson has been changed meanwhile. Read it again.")
    else:
        lesson = lesson.with_case(case := replace(case, taught=words, at=clock.now()))
    memories.put(writer, [encode_lesson(lesson)])
    return view_of(lesson, case)


def _is_seen_as(case: Case, seen: Lesson, new_words: str) -> bool:
    """A commit whose answer was lost is tried again, and then finds the new words."""
    return case.args == seen.args and case.taught in ((seen.advice, new_words) if seen.taught else (None,))


def _stored(writer: Writer, id: str) -> StoredLesson:
    if (lesson := stored_lessons(writer, [id]).get(id)) is None:
        raise InvalidInputError(f"There is no lesson {id!r}.")
    return lesson


def load(writer: Writer, rules: Iterable[Rule], file: str) -> tuple[list[Lesson], list[Lesson]]:
    """Make these the rules of that file. Returns those taught and those retired. Lock the whole branch."""
    before = {entry.memory.id: decode_lesson(entry) for entry in memories.of_kind(writer, LESSON_KIND)}
    lessons, taught, retired, kept = dict(before), [], [], set()
    # A rule that was written without its call is no news to the store that has it whole.
    holding = {
        (each.tool, case.taught)
        for each in before.values()
        for case in each.cases
        if case.is_in_force and not (case.advice_only or case.file)
    }
    for rule in rules:
        call = make_call(rule.tool, rule.when)
        case = with_conditions(case_for(call, rule.rule, rule.fix or None, rule.drop, None), rule)
        if case.advice_only and (call.tool, case.taught) in holding:
            continue
        id, case = _placed(replace(case, file=file), lessons.values())
        lesson = lessons.get(id) or StoredLesson(id, call.tool, case.at)
        kept.add(case.call)
        known = next((each for each in lesson.cases if each.is_in_force and each.call == case.call), None)
        if known and replace(case, at=known.at, file=known.file) == known:
            lessons[id] = lesson if known.file == file else lesson.with_case(replace(known, file=file))
        else:
            lessons[id] = lesson.with_case(case)
            taught.append(view_of(lessons[id], case))
    for id, lesson in before.items():
        for case in lesson.cases:
            if case.is_in_force and case.file == file and case.call not in kept:
                lessons[id] = lessons[id].with_case(ended := replace(case, retired=True))
                retired.append(view_of(lessons[id], ended))
    memories.put(writer, [encode_lesson(each) for id, each in lessons.items() if each != before.get(id)])
    return taught, retired


def _placed(case: Case, lessons: Iterable[StoredLesson]) -> tuple[str, Case]:
    """If the call has failed or was taught before, that lesson gains the advice instead of a twin."""
    for lesson in sorted(lessons, key=lambda lesson: not lesson.cases[0].taught):
        for known in lesson.cases:
            if known.call == case.call and (known.taught or not known.retired):
                task = case.task or known.task
                return lesson.id, replace(case, error=known.error, task=task, outcome_id=known.outcome_id)
    return f"lesson-{digest(case.call)[:16]}", case


def retire(writer: Writer, id: str) -> StoredLesson:
    """As if each of the lesson's calls had worked again. The writer must have locked the whole branch."""
    lesson = _stored(writer, id)
    cited = events.fetch(writer, events.citing(writer, [id])).values()
    events.put(
        writer, [replace(each, status=Status.RETIRED) for each in cited if each.status == Status.FAILED]
    )
    cases = tuple(replace(case, retired=True) for case in lesson.cases)
    lesson = replace(lesson, cases=cases, retirements=lesson.failures)
    memories.put(writer, [encode_lesson(lesson)])
    return lesson
