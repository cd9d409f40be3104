"""A lesson's rule: one or two plain sentences about the tool, true for any request. See `docs/rules.md`."""

import functools
import logging
import math
import re
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec

from ..calls.call import as_text, is_whole
from ..calls.describe import display_name
from ..calls.fix import Fix, Prerequisite
from ..calls.purpose import is_subject
from ..failures.cooldown import retry_after
from ..failures.frameworks import UNKNOWN_TOOL
from ..failures.kind import ErrorKind, error_kind, is_personal
from ..model.case import Case
from . import changes, safeguards
from .audience import Audience, WordFilter, is_bare_name, words_in
from .error_message import message_in
from .masking import MaskedError, mask
from .vocabulary import is_common, may_be_a_name

logger = logging.getLogger("memoryforge")

P = ParamSpec("P")

_NAME = r"""['"`]?(?:\w+\.)?(?P<name>-{0,2}\w[\w.-]*\w)"""
_IS_A_VARIANT = re.compile(r"Use (\w+)\d instead of \1")
_IS_REFUSED = r"(command |is )?(not (found|installed|supported)|no longer supported|deprecated)"
_MISSING = {
    "the program {} is not installed": r"(?m)(?:^|: )(?P<name>[a-z][\w+-]*): (?:command )?not found$",
    "the module {} is not installed": r"""No module named ['"]?(?P<name>\w+)['"]?(?![\w.])""",
    "there is no column {}": rf"(?i)(?:(?:no such|unknown) column:? |column (?=\S+ does not exist)){_NAME}",
    "there is no table {}": rf"(?i)(?:no such table:? |(?:table|relation) (?=\S+ does ?n.t exist)){_NAME}",
    "there is no argument {}": rf"(?i)(?:unexpected keyword|unknown) (?:argument|parameter):? {_NAME}",
}


def _empty_on_error(write: Callable[P, str]) -> Callable[P, str]:
    """A stored error that cannot be worded would otherwise break every later run of the namespace."""

    @functools.wraps(write)
    def written(*args: P.args, **kwargs: P.kwargs) -> str:
        try:
            return write(*args, **kwargs)
        except Exception:
            logger.exception("A lesson could not be put into words, so nothing is said of it.")
            return ""

    return written


@_empty_on_error
def rule(
    tool: str, case: Case, others: Sequence[Case], audience: Audience, *, is_general: bool = True
) -> str:
    """What the audience may be told, or "" if nothing that is known is both safe and true for it.

    Args:
        others: The lesson's other cases, which may bear it out.
        is_general: False if the tool has often worked without the remedy.
    """
    name, tools = display_name(tool), audience.tools
    if case.taught:
        needed = case.step.tool if case.step else case.instead
        lacks_it = needed and tools is not None and needed not in tools.names
        return "" if lacks_it or (case.untrusted and not audience.trusts_tools) else case.taught
    for each in (case, *others):
        if each.instead and (tools is None or each.instead in tools.names):
            return f"Use {display_name(each.instead)} instead of {name}."
        if each.step and not each.retired and (tools is None or each.step.tool in tools.names):
            return _step_first(name, each.step, is_general)
    if case.kept:
        return case.kept.text if audience.trusts_tools else case.kept.composed
    if case.error == UNKNOWN_TOOL:
        return (
            f"There is no tool {name}."
            if WordFilter("", {}, case.task, audience).is_a_tools_word(tool)
            else ""
        )
    if is_personal(case.error):
        return ""
    word_filter = WordFilter(tool, case.args, case.task, audience)
    if case.comment is not None:
        return safe_reflection(case, word_filter) if audience.trusts_tools else ""
    if audience.trusts_tools and (reflection := safe_reflection(case, word_filter)):
        return reflection
    others = [each for each in others if not each.kept]  # Nobody can tell whether theirs were other calls.
    return _from_the_error_and_the_fix(name, case, others, word_filter, is_general)


@_empty_on_error
def complaint(tool: str, case: Case, audience: Audience) -> str:
    """For a hold with no rule: what may be said of the failure."""
    if case.error and error_kind(case.error) is ErrorKind.OUTAGE:
        wait = retry_after(case.error, case.at)
        asked = f" It asked for a pause of {math.ceil(wait.total_seconds())} seconds." if wait else ""
        return f"{display_name(tool)} was not available a moment ago.{asked}"
    if is_personal(case.error):
        return ""
    said = mask(case.error, WordFilter(tool, case.args, case.task, audience)).text
    return f'{display_name(tool)} said: "{said}".' if said else ""


def is_portable(tool: str, case: Case, audience: Audience) -> bool:
    """Whether a fix's own values may go to a run that makes the very same call: they bring in nothing."""
    fix = case.fix
    if (
        not fix
        or not is_whole(fix.set)
        or fix.is_dictated_by(case.error)
        or safeguards.is_unsafe(case.args, fix)
    ):
        return False
    word_filter = WordFilter(tool, case.args, case.task, audience)

    def brings_nothing(name: str, new: Any) -> bool:
        if name in case.args and changes.describe(Fix({name: new}), case.error, word_filter):
            return True
        words = words_in("", {name: new})
        plain = not is_subject(name, new) and all(
            is_common(word) and not may_be_a_name(word) for word in words
        )
        return isinstance(new, bool) or plain or words <= audience.words

    return not is_personal(case.error) and all(brings_nothing(*change) for change in fix.set.items())


def safe_reflection(case: Case, word_filter: WordFilter, also_private: frozenset[str] = frozenset()) -> str:
    """The sentences of a model's reflection that repeat nothing private and give no orders."""
    said = words_in(
        f"{case.error} {case.task} {case.comment or ''}", case.args | {"": case.fix.set if case.fix else None}
    )
    said |= also_private
    shown = words_in(mask(case.error, word_filter).text)

    def is_safe(sentence: str) -> bool:
        if safeguards.gives_orders(sentence, word_filter.tool, word_filter.audience.tools):
            return False
        if re.search(r"[<>{}@\n]|://|\w/\w+/", sentence) or safeguards.is_irreversible(
            sentence, but=word_filter.tool
        ):
            return False
        for place, word in enumerate(re.findall(r"[^\W_]+", sentence)):
            is_shown = (
                word.lower() in shown
                or word_filter.is_public(word)
                or word.lower() in words_in(word_filter.tool)
            )
            is_plain = is_common(word) and (not word.istitle() or place == 0)
            if not is_shown and (any(map(str.isdigit, word)) or (word.lower() in said and not is_plain)):
                return False
        return True

    return " ".join(filter(is_safe, re.split(r"(?<=[.!?])\s+", case.reflection))) if case.reflection else ""


def _step_first(name: str, step: Prerequisite, is_general: bool) -> str:
    if step.program:
        return f"{name} can fail unless {step.program} is run first."
    first = display_name(step.tool)
    return (
        f"Always call {first} first, then {name}."
        if is_general
        else f"{name} can fail unless {first} is called first."
    )


def _from_the_error_and_the_fix(
    name: str, case: Case, others: Sequence[Case], word_filter: WordFilter, is_general: bool
) -> str:
    # The error of a program or a script is seldom about the tool that ran it.
    runs_code = word_filter.runs_a_command or "Traceback (most recent call last)" in case.error
    wording = MaskedError() if runs_code else mask(case.error, word_filter)
    unrelated = [other for other in others if other.task != case.task and other.args != case.args]
    changed = _changes(case, unrelated, word_filter, wording) if is_general else []
    is_confirmed = wording.requirement and not case.blamed_subjects and bool(case.fix or unrelated)

    sentences = []
    if (wording.is_about_the_tool or is_confirmed) and word_filter.audience.trusts_tools:
        sentences.append(f'{name} says: "{wording.text}".')
        # Told only that an argument is required, a small model still leaves it out.
        required = [each for each in re.findall(r"(\w+) is required", wording.text) if each not in case.args]
        sentences += [f"Fill in {' and '.join(required)}."] if required else []
        # A list of values says it all, and a small model would take one of them for every request.
        changed = [each for each in changed if " instead of " in each and not wording.lists_values]
    elif wording.lists_values:
        changed = [wording.text]  # Our own sentence, around bare names.
    elif not changed and (remaining := _remaining_values(case, word_filter)):
        changed = [remaining]
    elif not changed and (missing := _missing_name(case, unrelated, word_filter)):
        changed = [missing]
    if changed:
        sentences.append(f"In {name}, {' and '.join(each[0].lower() + each[1:] for each in changed)}.")
    return " ".join(sentences)


def _changes(
    case: Case, unrelated: Sequence[Case], word_filter: WordFilter, wording: MaskedError
) -> list[str]:
    fix = case.fix
    if not fix or fix.is_dictated_by(case.error) or safeguards.is_unsafe(case.args, fix):
        return []
    said = changes.describe(fix, case.error, word_filter)
    is_repeated = any(
        other.fix
        and changes.describe(
            other.fix, other.error, WordFilter(word_filter.tool, other.args, other.task, word_filter.audience)
        )
        == said
        for other in unrelated
    )
    is_only_form = all(each.startswith(("Give ", "Name ")) for each in said)
    if is_repeated or is_only_form:
        return said
    if (
        word_filter.runs_a_command and not case.confirmed
    ):  # One other program that happened to work may not do the same job.
        return [each for each in said if "-" in each or _IS_A_VARIANT.fullmatch(each)]
    # What the user asked for was given up, or one record was the trouble: another request may need neither.
    asked = words_in(case.task)
    old = [(name, case.args[name]) for name in (*fix.set, *fix.drop) if name in case.args]
    choices = [words_in(name if isinstance(value, bool) else as_text(value)) for name, value in old]
    was_asked_for = any(words and len(words) <= 2 and words & asked - {"by", "to", "is"} for words in choices)
    return [] if case.blamed_subjects or (was_asked_for and not wording.requirement) else said


def _remaining_values(case: Case, word_filter: WordFilter) -> str:
    """What is left of a schema's values once the tool has refused one. To name that one invites its use."""
    tools = word_filter.audience.tools
    for name, schema in ((tools and tools.arguments(word_filter.tool)) or {}).items():
        options, value = schema.get("enum") if isinstance(schema, dict) else None, case.args.get(name)
        said = re.escape(as_text(value))
        is_refused = re.search(rf"(?i)\b{said}\W+{_IS_REFUSED}|\bunsupported \w*\W*{said}\b", case.error)
        if isinstance(options, list) and value in options and len(options) > 1 and is_refused:
            rest = [as_text(option) for option in options if option != value]
            return "" if case.blamed_subjects else f"{name} must be {' or '.join(rest)}"
    return ""


def _missing_name(case: Case, unrelated: Sequence[Case], word_filter: WordFilter) -> str:
    message = message_in(case.error)
    for sentence, pattern in _MISSING.items():
        if (found := re.search(pattern, message)) and is_bare_name(name := found["name"]):
            # A run's own scratch module, or a line that was never meant as a command, is missing only once.
            was_run = re.search(rf"(^|-m ){re.escape(name)}( |$)", " ".join(map(as_text, case.args.values())))
            is_repeated = any(name in each.error for each in unrelated)
            is_lasting = "installed" not in sentence or was_run or is_repeated or name in case.args.values()
            return sentence.format(name) if is_lasting and word_filter.is_a_tools_word(name) else ""
    return ""
