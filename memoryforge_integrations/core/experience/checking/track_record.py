"""Whether a rule has earned its place, judged by the runs that were shown it."""

from datetime import timedelta

from ...util import clock
from ...util.digests import digest
from ..cache import ExperienceCache
from ..calls.call import as_text, leaves
from ..model.case import Case
from ..model.events import Status
from ..model.results import Lesson
from ..risk.tool_history import ToolHistory
from ..risk.traits import named_terms, traits_of

_RUNS_JUDGED = 20
_NEW_TRIAL_AFTER = timedelta(days=7)
_FAILED_RUNS = 3
_RUNS_NOT_HELPED = 5


def rule_key(rule: str) -> str:
    """A reworded rule starts a new record."""
    return digest(rule)[:12] if rule else ""


def is_discredited(
    cache: ExperienceCache, lesson: Lesson, case: Case, run: str | None, *, in_a_hold: bool
) -> bool:
    """A rule that does no good before the plan may still be what a held call needs."""
    history = cache.history(lesson.tool)
    uses = [each for each in history.advice if each.lesson_id == lesson.id and each.run != run]
    if len(uses) < _FAILED_RUNS:
        return False
    key, since = rule_key(lesson.rule), clock.now() - _NEW_TRIAL_AFTER
    shown = {
        each.run
        for each in [use for use in uses if use.rule == key and use.created_at > since][-_RUNS_JUDGED:]
    }
    if _is_followed_by_failed_runs(history, shown, {each.run for each in uses}, cache.feedback()):
        return True
    return (
        not in_a_hold and len(shown) >= _RUNS_NOT_HELPED and _does_not_help(history, shown, lesson.id, case)
    )


def _is_followed_by_failed_runs(
    history: ToolHistory,
    shown: set[str | None],
    ever_shown: set[str | None],
    went_well: dict[str | None, bool],
) -> bool:
    """Users mostly report what went wrong, so a run with no feedback counts as one that did not."""
    failed = sum(went_well.get(run) is False for run in shown)
    if failed < _FAILED_RUNS:
        return False
    # Where the tool's other runs fail as often, the tasks are hard and the rule is not to blame.
    others = {each.run for window in history.windows.values() for each in window} - ever_shown
    usual = sum(went_well.get(run) is False for run in others) / (len(others) + 2)
    return failed / len(shown) > max(0.5, usual + 0.25)


def _does_not_help(history: ToolHistory, shown: set[str | None], lesson_id: str, case: Case) -> bool:
    """Whether nearly every run that was told, and then called the tool, made the mistake all the same."""
    # One lesson has every unknown column, and a rule about one of them is no promise about the others.
    is_code = any(" " in value for _, value in leaves(case.args) if isinstance(value, str))
    blamed = named_terms(case.error, case.args, traits_of(case.args)) if is_code else frozenset()
    blamed -= {as_text(value).lower() for _, value in leaves(case.args)}
    calls = [each for window in history.windows.values() for each in window if each.run in shown]
    failed = {
        each.run
        for each in calls
        if each.lesson_id == lesson_id and each.status is not Status.WORKED
        if not blamed or not blamed.isdisjoint(traits_of(each.args).places)
    }
    return len(failed) >= _RUNS_NOT_HELPED and len(failed) >= 0.8 * len({each.run for each in calls})
