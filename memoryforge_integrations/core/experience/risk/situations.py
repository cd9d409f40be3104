"""A call's situations: facts about where it stands in its run, counted like traits by how such calls ended.

"The file's folder has not been seen yet" and "this tool's last call timed out" are situations. Each is a
text that begins with its group. They are stored with the call, since its run is gone when it is counted.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..calls.call import Call, leaves
from ..calls.purpose import is_subject
from ..model.events import MAY_HAVE_WORKED, CallEvent, Status
from .counts import logit, move
from .run_log import RunLog, numbers_in, operation_of, subjects_of

_GROUPS = ("last", "subject", "name", "limit")
_ANY = ""
_AFTER = "after|"
_CLEAR_RECORD = 0.7  # It takes five failures and no success.
_MAX_SUBJECTS = 4
_MAX_STEPS = 24
_FAILURES_TO_SHOW_A_STEP = 3


class MissingStep(NamedTuple):
    """A tool that a run has not called, though most successes came after it and one error without it."""

    risk: float
    tool: str
    lesson_id: str

    def is_taken_in(self, situations: Sequence[str]) -> bool:
        return _AFTER + self.tool in situations


class SituationCounts:
    """For one tool. Like `Counts`, these are sums over its window of calls."""

    def __init__(self) -> None:
        self._worked: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()
        self._lessons: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._steps: Counter[str] = Counter()
        self._sizes: defaultdict[str, dict[str, tuple[int, int | None]]] = defaultdict(dict)

    def count(self, event: CallEvent, step: int) -> None:
        """Add a call or, with a step of -1, take it out."""
        if not event.situations:
            return
        worked = event.status is Status.WORKED
        for key in (_ANY, *event.situations):
            move(self._worked if worked else self._failed, key, step)
            if not worked:
                move(self._lessons[key], event.lesson_id or "", step)
                if not self._lessons[key]:
                    del self._lessons[key]
            elif key.startswith(_AFTER):
                move(self._steps, key, step)
        call = event.as_call()
        if (size := _largest_number(call)) and (subject := _main_subject(call)):
            if step > 0:
                self._sizes[subject][event.id] = size, None if worked else _limit_in(event, size)
            elif self._sizes[subject].pop(event.id, None) and not self._sizes[subject]:
                del self._sizes[subject]

    def situations_of(self, call: Call, run: RunLog) -> tuple[str, ...]:
        operation, calls = operation_of(call), run.calls
        last = next((each for each in reversed(calls) if each.tool == call.tool), None)
        ending = "none" if last is None else last.lesson_id or "worked"
        found = [f"last|{ending}", f"last|{ending}|{operation}"]
        subjects = list(subjects_of(call).items())[:_MAX_SUBJECTS]
        for argument, (*folders, name) in subjects:
            use = run.last_use(name)
            if use == "new" and folders:
                use = f"new in {run.last_use(folders[-1])}"
            found += [f"subject|{operation}|{argument}|{use}", f"name|{operation}|{name[:60]}|{use}"]
        if subjects and (size := _largest_number(call)):
            found.append(f"limit|{operation}|{self._against_limits(call, size, run)}")
        steps = dict.fromkeys(
            each.tool for each in calls if each.status in MAY_HAVE_WORKED and each.tool != call.tool
        )
        return (*found, *(_AFTER + tool for tool in list(steps)[:_MAX_STEPS]))

    def weigh(self, situations: Iterable[str]) -> tuple[dict[str, float], dict[str, float], float]:
        """The signals, how strongly they point at each lesson, and the risk that a clear record sets.

        A signal is how far the worst situation of its group raises the odds of failure.
        """
        usual = (self._failed[_ANY] + 0.5) / (self._failed[_ANY] + self._worked[_ANY] + 1)
        worst: dict[str, float] = {}
        lessons: dict[str, float] = {}
        clear = 0.0
        for key in situations:
            if (group := key.partition("|")[0]) not in _GROUPS:
                continue
            calls = self._failed[key] + self._worked[key] + 2
            worst[group] = max(worst.get(group, 0), (self._failed[key] + 2 * usual) / calls)
            for lesson, failures in self._lessons.get(key, {}).items():
                lessons[lesson] = max(lessons.get(lesson, 0), failures / calls)
                # One run's retries after an error would soon make a clear record of that.
                if group != "last" and failures / calls >= max(_CLEAR_RECORD, usual + 0.25):
                    clear = max(clear, failures / calls)
        signals = {f"situation_{group}": logit(worst.get(group, usual)) - logit(usual) for group in _GROUPS}
        return signals, lessons, clear

    def missing_step(self, situations: Sequence[str]) -> MissingStep | None:
        found = []
        for key, after in self._steps.items() if situations else ():
            without = self._worked[_ANY] - after
            if key in situations or after < 2 or 4 * without > after:
                continue
            with_it = self._lessons.get(key, Counter())
            for lesson, failures in (self._lessons.get(_ANY, Counter()) - with_it).most_common(1):
                if failures >= _FAILURES_TO_SHOW_A_STEP and 2 * with_it[lesson] <= after:
                    found.append(
                        MissingStep(failures / (failures + without + 1), key.removeprefix(_AFTER), lesson)
                    )
        return max(found, default=None)

    def _against_limits(self, call: Call, size: int, run: RunLog) -> str:
        """How the call's number compares with what errors, results and other calls showed of its subject."""
        subject = _main_subject(call)
        earlier = self._sizes.get(subject, {}).values()
        if limits := [limit for _, limit in earlier if limit]:
            return "over an error's" if size > max(limits) else "under an error's"
        if (shown := run.size_of(subject.rpartition("/")[2])) is not None:
            return "over a result's" if size > shown else "under a result's"
        sizes = [each for each, limit in earlier if limit is None]
        return "unknown" if not sizes else "over all" if size > max(sizes) else "under another"


def _largest_number(call: Call) -> int:
    numbers = (
        value for path, value in leaves(call.args) if type(value) is int and not is_subject(path, value)
    )
    return max([0, *numbers])


def _main_subject(call: Call) -> str:
    """With its nearest folder alone, since each run may work in a copy of its own."""
    return next(("/".join(parts[-2:]) for parts in subjects_of(call).values()), "")


def _limit_in(failure: CallEvent, size: int) -> int:
    """The number, below the call's own, that its error states. 0 if there is none."""
    passed = {value for _, value in leaves(failure.args) if type(value) is int}
    stated = [each for each in numbers_in(failure.error or "") if each < size and each not in passed]
    return max(stated, default=0)
