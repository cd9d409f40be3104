"""`forge.experience`: record outcomes, check calls, and recall lessons."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Any

from ..display.tables import Rows
from ..errors import InvalidInputError
from ..storage.store import Handle
from ..util.async_twins import in_thread
from ..validation import checked_count, checked_id, checked_instant, checked_text
from . import advising
from .calls.call import Call, as_text, checked_call, stored_name
from .calls.toolbox import Toolbox
from .checking.verdict import DEFAULT_FALSE_ALARMS, HoldSettings
from .failures.exceptions import describe
from .failures.reading import Reading, failure
from .learning import receipts
from .learning.feedback import check_feedback
from .learning.reflect import reflect
from .learning.teach import case_for, load, preview, retire, reword, teach, with_conditions
from .model.caller import Caller, user_key
from .model.case import Case
from .model.codec import call_events
from .model.events import FAILURES
from .model.lesson import StoredLesson
from .model.results import Lesson, LoadedRules, Outcome, Preview, Receipt, RunReport, Verdict
from .rules import rule_file
from .rules.shareable import shareable
from .rules.view import view_of
from .service import Service
from .stats.report import report
from .stats.results import Stats


class Experience:
    """What tools did before, and what to do about it. A `run` groups the calls of one user turn."""

    def __init__(self, handle: Handle) -> None:
        self._service, self._branch = Service(handle), handle.branch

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
        """Store how a call ended: it failed if `error` is not None. `Guard` can tell from a result.

        Recording a `call_id` again with the same run, arguments and result changes nothing.
        """
        text = (
            describe(error) if isinstance(error, BaseException) else None if error is None else as_text(error)
        )
        worked = Reading("worked", "" if output is None else as_text(output), stated=True)
        reading = worked if text is None else failure(text)
        return self._service.record(
            checked_call(tool, args), reading, Caller(_run(run), as_text(task or "")), call_id
        )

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
        settings = HoldSettings.checked(false_alarms, cooldown)
        checked = self._service.check(checked_call(tool, args), Caller(_run(run)), settings)
        if checked.receipt and run is not None:
            self._service.store_receipts([checked.receipt])
        return checked.verdict

    def advise(
        self, task: str, *, k: int = 3, tools: Iterable[str] | None = None, run: str | None = None
    ) -> list[Lesson]:
        """The lessons that similar tasks ran into, likeliest first. With a `run`, each leaves a receipt."""
        toolbox = None if tools is None else Toolbox(tools)
        caller, k = Caller(_run(run), as_text(task or ""), tools=toolbox), checked_count(k, "k")
        names = None if toolbox is None else toolbox.names
        shown = advising.advise(
            self._service, caller, k, lambda lesson: names is None or lesson.tool in names, names
        )
        return Rows(each.lesson for each in shown)

    def teach(
        self,
        tool: str,
        args: Any,
        advice: str,
        *,
        fix: Mapping[str, Any] | None = None,
        drop: Iterable[str] = (),
        task: str | None = None,
        hold: bool = True,
    ) -> Lesson:
        """Say that a call is wrong, though it may raise nothing. It is held until retired or forgotten.

        The lesson covers every call of the tool that has these arguments, whatever else it has.
        `fix` gives the values to use instead, and `drop` names the arguments to leave out.
        With `hold=False` and no arguments, the advice is shown before a plan and holds no call.
        """
        call = _taught_call(tool, args)
        case = case_for(call, advice, fix, drop, task)
        if not hold:
            if call.args or case.fix:
                raise InvalidInputError("A rule that holds no call takes no arguments, fix or drop.")
            case = with_conditions(case, rule_file.Rule(call.tool, advice))
        return teach(self._branch, self._service.lessons(), call.tool, case)

    def preview(
        self, tool: str, args: Any, *, fix: Mapping[str, Any] | None = None, drop: Iterable[str] = ()
    ) -> Preview:
        """Which recent good calls `teach` would have held, and what it would replace. It writes nothing."""
        call, lessons = _taught_call(tool, args), self._service.lessons()
        case = case_for(call, "Any advice.", fix, drop, None)
        self._service.settle()
        return self._branch.read(lambda reader: preview(reader, lessons, call.tool, case))

    def reword(self, lesson: Lesson, rule: str) -> Lesson:
        """Change what a model is told, and not what is held. "" restores a learned lesson's own rule."""
        if not isinstance(lesson, Lesson):
            raise InvalidInputError("reword takes a Lesson, as lessons() or cases() returns it.")
        rule = checked_text(rule, "rule").strip() if rule or lesson.taught else ""
        self._service.flush()
        return self._branch.write([lesson.id], lambda writer: reword(writer, lesson, rule))

    def save_rules(self, path: str | PathLike[str]) -> int:
        """Write the rules in force to a TOML file, for review in git. It holds no case. Returns how many."""
        if rules := shareable((lesson, case, seen.rule) for lesson, case, seen in self._live_cases()):
            rule_file.write(Path(path), rules)
            return len(rules)
        raise InvalidInputError(f"There is no rule to write yet, so {path} was left as it is.")

    def load_rules(self, path: str | PathLike[str]) -> LoadedRules:
        """Teach all of a file's rules or none, and retire those that a file of its name no longer has."""
        rules, name = rule_file.read(Path(path)), as_text(Path(path).name)
        taught, retired = self._branch.write(None, lambda writer: load(writer, rules, name))
        others = {
            (seen.tool, seen.rule): seen
            for _, case, seen in self._live_cases()
            if seen.rule and case.file != name
            if not any(each.tool == seen.tool and seen.rule in each.rule for each in rules)
        }
        return LoadedRules(Rows(taught), len(rules) - len(taught), Rows(retired), Rows(others.values()))

    def adapt_plan(self, plan: Mapping[str, Any], task: str) -> dict[str, Any]:
        """A copy of the plan with the fixes that were taught, or learned for the same call and task.

        `adapted_from_memory` is the id of the first lesson applied, or None. Each changed step has its own.
        """
        return self._service.adapt(plan, task, taught_only=False)

    def feedback(
        self,
        run_id: str,
        success: bool,
        comment: str | None = None,
        *,
        user: str | None = None,
        task: str | None = None,
    ) -> None:
        """Say how a whole run went, at any time and from any process. Later feedback replaces earlier.

        A failed run takes back the fixes that were learned from it, and a good one confirms them.

        Args:
            comment: The user's words. They come back to that user alone, on similar tasks.
            user: Whose run it was. Like `task`, it is needed only if none of the run's calls was stored.
        """
        check_feedback(success, comment)
        if not run_id:
            raise InvalidInputError("feedback needs the id of a run.")
        self._service.feedback(
            Caller(_run(run_id), as_text(task or ""), user_key(user or None)), success, comment
        )

    def reflect(self, model: Any, *, limit: int = 20) -> list[Lesson]:
        """Have a LangChain chat model write rules for active lessons and failed runs. Returns the lessons.

        Call it after a run or on a schedule. It asks once about each, and at most `limit` times in all.
        """
        self._service.flush()
        return reflect(self._branch, self._service.lessons(), model, checked_count(limit, "limit"))

    def lessons(self) -> list[Lesson]:
        """Every lesson: the active ones first, then by how often they happened."""
        lessons = self._service.views((each, each.leading_case) for each in self._service.lessons())
        return Rows(sorted(lessons, key=lambda lesson: (not lesson.active, -lesson.failures, lesson.id)))

    def cases(self, lesson_id: str | None = None) -> list[Lesson]:
        """A lesson, or each lesson, seen through each distinct call that it keeps. Empty if there is none."""
        id = None if lesson_id is None else checked_id(lesson_id)
        lessons = (each for each in self._service.lessons() if id in (None, each.id))
        return Rows(self._service.views((each, case) for each in lessons for case in each.cases))

    def failures(self, lesson_id: str) -> list[Outcome]:
        """A lesson's latest thousand failures, the oldest first."""
        id = checked_id(lesson_id)
        self._service.settle()
        found = self._branch.read(lambda reader: receipts.newest(reader, FAILURES, id))
        return Rows(event.to_outcome() for event in call_events(found))

    def retire(self, lesson_id: str) -> Lesson:
        """Stop a lesson from holding and advising, as if its calls had worked again. Its history stays."""
        id = checked_id(lesson_id)
        self._service.flush()
        return view_of(self._branch.write(None, lambda writer: retire(writer, id)))

    def receipts(self, run: str | None = None, *, lesson_id: str | None = None) -> list[Receipt]:
        """What lessons did in one run or, by default, about the last thousand times; the oldest first."""
        id = None if lesson_id is None else checked_id(lesson_id)
        self._service.settle()
        return Rows(self._branch.read(lambda reader: receipts.read(reader, _run(run), id)))

    def runs(self, run: str | None = None) -> list[RunReport]:
        """One run step by step or, by default, those of about the last thousand steps; the newest first."""
        self._service.settle()
        return Rows(self._branch.read(lambda reader: receipts.reports(reader, _run(run))))

    def stats(self, since: datetime | None = None) -> Stats:
        """Failures, advice and holds by day, tool and rule and, with a `holdout`, whether memory helps.

        Pruned events still count, so by default it covers the branch's whole life.
        """
        self._service.settle()
        return report(self._branch, self._service, None if since is None else checked_instant(since, "since"))

    def _live_cases(self) -> list[tuple[StoredLesson, Case, Lesson]]:
        lessons = sorted(self._service.lessons(), key=lambda lesson: lesson.id)
        live = [(each, case) for each in lessons for case in filter(each.is_live, each.cases)]
        return [(*pair, seen) for pair, seen in zip(live, self._service.views(live), strict=True)]

    arecord = in_thread(record)
    acheck = in_thread(check)
    aadvise = in_thread(advise)
    ateach = in_thread(teach)
    apreview = in_thread(preview)
    areword = in_thread(reword)
    asave_rules = in_thread(save_rules)
    aload_rules = in_thread(load_rules)
    aadapt_plan = in_thread(adapt_plan)
    afeedback = in_thread(feedback)
    areflect = in_thread(reflect)
    alessons = in_thread(lessons)
    acases = in_thread(cases)
    afailures = in_thread(failures)
    aretire = in_thread(retire)
    areceipts = in_thread(receipts)
    aruns = in_thread(runs)
    astats = in_thread(stats)


def _taught_call(tool: Any, args: Any) -> Call:
    """A person typed the name, and with a stray space it would hold nothing."""
    return checked_call(tool.strip() if isinstance(tool, str) else tool, args)


def _run(run: Any) -> str | None:
    return None if run is None else stored_name(run)
