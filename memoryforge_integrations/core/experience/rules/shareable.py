"""Which rules go in a file, and with which conditions. The file is for git, so it holds no user's value."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..calls.call import as_text, is_whole, leaves
from ..calls.fix import Fix
from ..calls.purpose import is_subject
from ..failures.frameworks import UNKNOWN_TOOL
from ..model.case import Case
from ..model.lesson import StoredLesson
from .audience import Audience, WordFilter, words_in
from .rule_file import Rule
from .view import view_of
from .vocabulary import may_be_a_name

logger = logging.getLogger("memoryforge")


def shareable(cases: Iterable[tuple[StoredLesson, Case, str]]) -> list[Rule]:
    """The distinct rules of these live cases, each given with its lesson and what any run would be told."""
    taught, learned = list[Rule](), list[Rule]()
    for lesson, case, said in cases:
        if case.taught:
            taught += filter(None, [_taught(lesson, case)])
        elif said and case.error != UNKNOWN_TOOL:  # Another agent may have that tool.
            learned.append(_learned(lesson, case, said))
    rules: dict[str, Rule] = {}
    for rule in [*taught, *sorted(learned, key=lambda each: (not each.holds, -len(each.rule), repr(each)))]:
        is_said = any(each.tool == rule.tool and rule.rule in each.rule for each in rules.values())
        if rule in taught or not is_said:
            rules.setdefault(rule.identity, rule)
    return list(rules.values())


def as_taught(tool: str, case: Case) -> Rule:
    fix, step = case.fix or Fix({}), case.step.tool if case.step else ""
    rule = Rule(tool, case.taught or "", None, case.given, step, case.instead or "", fix.set, list(fix.drop))
    has_when = not case.advice_only and (bool(case.args) or not rule.holds)
    return replace(rule, when=case.args if has_when else None, untrusted=case.untrusted)


def _taught(lesson: StoredLesson, case: Case) -> Rule | None:
    rule = as_taught(lesson.tool, case)
    values = [*leaves(case.args), *leaves(rule.fix)]
    private = [] if case.file else [each for each in values if not _is_a_setting(lesson.tool, case, *each)]
    said = words_in(rule.rule)
    names = (words_in(as_text(value)) for path, value in private if is_subject(path, value))
    if any(words and words <= said for words in names):
        logger.warning(
            "A taught rule of %s is left out of the file, as it names a record or a person.", lesson.id
        )
        return None
    # TOML has no null.
    if private or not is_whole([case.args, rule.fix]) or any(value is None for _, value in values):
        logger.warning(
            "A taught rule of %s is written without its call, which may hold a user's value or has a null. "
            "Give it a `when` in the file, or it will only advise.",
            lesson.id,
        )
        return Rule(rule.tool, rule.rule, untrusted=rule.untrusted)
    return rule


def _is_a_setting(tool: str, case: Case, path: str, value: Any) -> bool:
    """Whether a taught value says how to do something. A teacher may have copied the call from a real run."""
    if isinstance(value, bool) or value in (None, "", [], {}):
        return True
    if is_subject(path, value):
        return False
    if not isinstance(value, str):
        return not case.error and abs(value) < 1000
    word_filter = WordFilter(tool, {}, case.task if case.error else "", Audience())
    words = re.findall(r"[^\s*,=();]+", value)
    is_a_sentence = len(words) > 1 and bool(case.error)
    return not is_a_sentence and all(
        word_filter.is_a_tools_word(word) and not word.istitle() and not may_be_a_name(word) for word in words
    )


def _learned(lesson: StoredLesson, case: Case, said: str) -> Rule:
    """Its conditions are only those that its sentence states, since that is known to be safe and general."""
    own_words = (
        view_of(lesson, case, Audience(trusts_tools=False), is_general=each) for each in (True, False)
    )
    rule = Rule(lesson.tool, said, untrusted=all(each.rule != said for each in own_words))
    if lesson.instead and said == f"Use {lesson.instead} instead of {lesson.tool}.":
        return replace(rule, instead=lesson.instead)
    if lesson.step and said == f"Always call {lesson.step.tool} first, then {lesson.tool}.":
        return replace(rule, first=lesson.step.tool)
    fix = case.fix or Fix({})
    if len(fix.set) == 1:
        ((name, new),) = fix.set.items()
        if not fix.drop and said.endswith(f", use {name} {new} instead of {case.args.get(name)}."):
            return replace(rule, when={name: case.args[name]}, fix={name: new})
        if len(fix.drop) == 1 and said.endswith(f", name the argument {name}, not {fix.drop[0]}."):
            return replace(rule, given=list(fix.drop))
    return rule
