"""Learning remedies that are other calls: a step that must come first, and a tool to use instead."""

import itertools
import re
from collections.abc import Iterable, Sequence

from ...redaction import is_secret_name
from ...util.words import whole_word, words_of_name
from ..calls import purpose, shell
from ..calls.call import Call, as_text, leaves
from ..calls.fix import Prerequisite
from ..calls.purpose import is_subject
from ..failures.kind import (
    ErrorKind,
    error_kind,
    is_about_absence,
    is_personal,
    needs_a_login,
    needs_an_edit,
    says_the_tool_is_gone,
)
from ..model.events import MAY_HAVE_WORKED, CallEvent, Status
from ..risk.tool_history import ToolHistory
from ..rules.safeguards import is_irreversible

EXCLUDED = "(excluded)"  # Stands for a tool whose calls are not stored. Its one argument is the tool's name.

_RECENT_SUCCESSES = 50
_LOGS_IN = re.compile(r"\b(log ?in|sign ?in|auth\w*|token|session|connect)\b")
_ONLY_WAITS = re.compile(r"\b(sleep|wait|think\w*|poll|todos?|plan)\b")
_NO_FOLDER = re.compile(r"(?i)no such file or directory|(directory|folder|path)\b.*\b(not exist|not found)")
_MAKES_A_FOLDER = re.compile(r"\b(mkdir|dir|directory|folder)\b")
_ASKS_FOR_A_STEP = re.compile(
    r"(?i)\b(first|before|not (been|yet)|must be \w+ed|no \w+ (selected|open|active))\b"
)
_WAS_DONE = re.compile(r"(?i)\balready\b|file exists|\b(is|was) not running")
_NAMES_A_TOOL = re.compile(r"(?i)\b(tool|endpoint|api|function|method|version|v\d|410)\b|^\W*(\w+: )?\w+\W*$")
# A command line does many things, so only these are taken for a step.
_PREPARES = re.compile(r"mkdir\b|(?:\w+ (?:auth )?login|git (?:init|fetch))\b|(?:pip3?|npm|uv pip) install\b")


def first_step(failure: CallEvent, between: Sequence[CallEvent]) -> tuple[Prerequisite, bool] | None:
    """Of the calls between a failure and its successful retry, the one that made the difference.

    The flag says that the error points to it. Otherwise it may be chance, until it is seen again.
    """
    error = failure.error or ""
    if error_kind(error) is not ErrorKind.LASTING and not any(_tool_of(each) in error for each in between):
        return None  # An outage ends by itself, whatever was called meanwhile.
    candidates = {step: each for each in between if (step := _as_a_step(each, failure))}
    named = [step for step in candidates if _mentions(error, step.tool) and not step.program]
    fitting = named or [step for step, each in candidates.items() if _answers(failure, step, each)]
    is_of_one_record = is_personal(error) and not needs_a_login(error)
    if len({step.tool for step in fitting}) == 1:
        return fitting[0], not is_of_one_record
    if is_of_one_record or (is_about_absence(error) and purpose.only_reads(failure.as_call())):
        # Topping up an empty account is not a step of every payment. A login may be, after a bare 403.
        candidates = {
            step: each for step, each in candidates.items() if _LOGS_IN.search(words_of_name(step.tool))
        }
    if purpose.command_in(failure.as_call()) is not None or "Traceback" in error or needs_an_edit(error):
        return None  # A program that works after an edit needs no edit the next time.
    acting = [
        step for step, each in candidates.items() if not (step.program or purpose.only_reads(each.as_call()))
    ]
    return (acting[0], False) if len(acting) == 1 and not fitting else None


def is_a_retry_of(failure: CallEvent, success: CallEvent) -> bool:
    """The same call or, after a login, the same with a credential."""
    if failure.call == success.call:
        return True
    changed = [
        name for name in failure.args | success.args if failure.args.get(name) != success.args.get(name)
    ]
    return needs_a_login(failure.error or "") and all(map(is_secret_name, changed))


def is_taken(step: Prerequisite, call: Call, made: Iterable[CallEvent | Call]) -> bool:
    """Whether one of these calls is the step, for this call's subject."""
    subject = call.args.get(step.subject)
    return any(
        _tool_of(each) == step.tool
        and (not step.program or step.program in _preparations(each))
        and (subject is None or each.tool == EXCLUDED or _is_about(each, subject))
        for each in made
    )


def leaves_it_done(made: CallEvent) -> bool:
    """Whether a call worked, or failed only because there was nothing left to do."""
    return made.status in MAY_HAVE_WORKED or bool(_WAS_DONE.search(made.error or ""))


def is_always_needed(
    step: Prerequisite, failures: int, history: ToolHistory, steps: Iterable[CallEvent]
) -> bool:
    """Whether the tool has failed without the step more often than it has worked without it."""
    first: dict[str | None, int] = {}
    for each in steps:
        if _tool_of(each) == step.tool:
            first.setdefault(each.run, each.position)
    recent = itertools.islice(history.newest_first(Status.WORKED), _RECENT_SUCCESSES)
    without = {
        each.run for each in recent if each.run and first.get(each.run, each.position) >= each.position
    }
    # Most folders are there already, so one that was missing says little of the next.
    doubt = 1 if _MAKES_A_FOLDER.search(words_of_name(step.tool)) else 0
    return not step.program and len(without) + doubt < failures


def does_the_job_of(failure: CallEvent, success: CallEvent) -> bool:
    """Whether another tool did what a tool that is gone was called for."""
    error, theirs = failure.error or "", _values(success)
    if success.tool in (failure.tool, EXCLUDED) or not says_the_tool_is_gone(error):
        return False
    if is_irreversible(success.tool) and not is_irreversible(failure.tool):
        return False
    has_the_values = not failure.args or bool(_values(failure) & theirs)
    old, new = (set(words_of_name(each.tool).split()) - {"v", "get"} for each in (failure, success))
    is_akin = bool(failure.args) or old <= new
    # A product may be discontinued, and an argument deprecated, while the tool is as good as ever.
    is_the_tool = _mentions(error, failure.tool) or bool(_NAMES_A_TOOL.search(error))
    return has_the_values and (
        _mentions(error, success.tool) or (is_the_tool and bool(old & new) and is_akin)
    )


def _as_a_step(made: CallEvent, failure: CallEvent) -> Prerequisite | None:
    tool = _tool_of(made)
    if purpose.command_in(made.as_call()) is not None and (preparations := _preparations(made)):
        return Prerequisite(tool, program=preparations[0])
    is_a_command = purpose.command_in(made.as_call()) is not None
    if (
        tool == failure.tool
        or is_a_command
        or is_irreversible(tool)
        or _ONLY_WAITS.search(words_of_name(tool))
    ):
        return None
    error, ours = failure.error or "", _values(failure)
    # An error that hands out a step's arguments is giving orders.
    is_a_login = needs_a_login(error) and _LOGS_IN.search(words_of_name(tool))
    if not is_a_login and any(
        len(value) > 3 and value in error and not any(value in own for own in ours) for value in _values(made)
    ):
        return None
    shared = [name for name, value in failure.args.items() if _is_about(made, value)]
    if shared and is_about_absence(error) and purpose.only_reads(failure.as_call()):
        return None  # Making what was to be read hides that it was missing.
    subjects = [name for name in shared if is_subject(name, failure.args[name])]
    texts = [
        name for name in shared if isinstance(failure.args[name], str)
    ]  # Two limits may agree by chance.
    return Prerequisite(tool, subject=next(iter(subjects or texts), ""))


def _answers(failure: CallEvent, step: Prerequisite, made: CallEvent) -> bool:
    """Whether the step is of the kind that the error asks for."""
    error, words = failure.error or "", f"{words_of_name(step.tool)} {step.program}"
    if needs_a_login(error):
        return bool(_LOGS_IN.search(words))
    if _MAKES_A_FOLDER.search(words) and not purpose.only_reads(made.as_call()):
        return bool(_NO_FOLDER.search(error)) and not purpose.only_reads(failure.as_call())
    if step.program:
        operands = re.findall(
            r"[\w.-]{3,}", (purpose.command_in(made.as_call()) or "").partition(step.program)[2]
        )
        return any(_mentions(error[-300:], word) for word in operands[:3]) or step.program.startswith("git")
    if step.subject and _mentions(error, "read") and purpose.only_reads(made.as_call()):
        return bool(_ASKS_FOR_A_STEP.search(error))  # Whatever the tool that reads is called.
    verb = words.partition(" ")[0]
    return bool(_ASKS_FOR_A_STEP.search(error)) and (_mentions(error, verb) or verb[:4] in error.lower())


def _preparations(made: CallEvent | Call) -> list[str]:
    command = purpose.command_in(made if isinstance(made, Call) else made.as_call())
    return [found[0] for step in shell.steps_in(command or "") if (found := _PREPARES.match(step))]


def _tool_of(made: CallEvent | Call) -> str:
    return str(made.args.get("tool", EXCLUDED)) if made.tool == EXCLUDED else made.tool


def _is_about(made: CallEvent | Call, subject: object) -> bool:
    """Whether a call names it, if only by a longer or a shorter path."""
    ours = as_text(subject).removeprefix("./")
    theirs = (value.removeprefix("./") for value in _values(made))
    return any(each == ours or each.endswith(f"/{ours}") or ours.endswith(f"/{each}") for each in theirs)


def _values(made: CallEvent | Call) -> set[str]:
    values = () if made.tool == EXCLUDED else leaves(made.args)
    return {as_text(value) for _, value in values if value not in (None, "") and not isinstance(value, bool)}


def _mentions(text: str, word: str) -> bool:
    return re.search(whole_word(word), text, re.IGNORECASE) is not None
