"""What a fix changed, in our own words and without the values that it was made on."""

import re
from typing import Any

from ...util.words import edits_between, words_of_name
from ..calls.call import as_text
from ..calls.fix import Fix
from ..calls.purpose import is_subject
from .audience import WordFilter, is_bare_name
from .forms import new_form
from .vocabulary import is_common, may_be_a_name

_MAX_CHANGES = 2  # A fix that changed more does not show which change mattered.
_COUNTS = re.compile(r"\b(limit|count|max|top|page|batch|rows|results|quantity|qty|n|k)\b")
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|-{0,2}\w[\w./-]*|[^\w\s]""")


def describe(fix: Fix, error: str, word_filter: WordFilter) -> list[str]:
    """A sentence for each change. Empty unless every change can be told."""
    failed = word_filter.args
    renamed = {
        new: old
        for new, value in fix.set.items()
        for old in fix.drop
        if new not in failed and failed.get(old) == value
    }
    said = [f"Name the argument {new}, not {old}" for new, old in renamed.items()]
    said += [f"Leave out {name}" for name in fix.drop if name not in renamed.values()]
    said += [
        _changed(name, failed[name], new, error, word_filter)
        if name in failed
        else _added(name, new, word_filter)
        for name, new in fix.set.items()
        if name not in renamed
    ]
    is_told = all(said) and all(
        name.lower() in word_filter.names or (name not in failed and is_bare_name(name))
        for name in (*fix.set, *fix.drop)
    )
    return said if is_told and len(said) <= _MAX_CHANGES else []


def _added(name: str, value: Any, word_filter: WordFilter) -> str:
    return f"Pass {name}={as_text(value)}" if isinstance(value, bool) else f"Fill in {name}"


def _changed(name: str, old: Any, new: Any, error: str, word_filter: WordFilter) -> str:
    if old in (None, "", [], {}) or isinstance(new, bool):
        return _added(name, new, word_filter)
    if form := new_form(old, new):
        # Ten rows in place of a thousand are fewer, and not another unit.
        is_fewer = form.startswith("divided") and _COUNTS.search(words_of_name(name))
        is_a_name = " the prefix " in form and word_filter.came_from_the_request(
            form.rpartition(" ")[2].strip("#@")
        )
        return "" if is_fewer or (is_a_name and form.islower()) else f"Give {name} {form}"
    if not isinstance(old, str) or not isinstance(new, str) or is_subject(name, old):
        return ""
    before, after = _TOKEN.findall(old)[:300], _TOKEN.findall(new)[:300]
    edits = {(tuple(removed), tuple(added)) for removed, added in edits_between(before, after)}
    if len(before) > 1:  # In a query or a command, the change that matters is the one that the error names.
        named = {edit for edit in edits if any(_mentions(error, word) for word in edit[0] + edit[1])}
        # With another word, a command line mostly does another job.
        edits = named or {
            edit for edit in edits if not word_filter.runs_a_command or "".join(edit[0] + edit[1])[0] == "-"
        }
    if len(edits) != 1:
        return ""
    ((removed, added),) = edits
    words = (*removed, *added)
    if max(len(removed), len(added)) > 3 or not all(
        _may_cross(word, word_filter, len(before) > 1) for word in words
    ):
        return ""
    if removed and added:
        where = "" if len(before) > 1 else f"{name} "
        return f"Use {where}{' '.join(added)} instead of {' '.join(removed)}"
    is_a_flag = words[0].startswith("-")
    return "" if not is_a_flag else f"Add {' '.join(added)}" if added else f"Leave out {' '.join(removed)}"


def _may_cross(word: str, word_filter: WordFilter, is_in_code: bool) -> bool:
    """A whole value may be a name that a tool returned, so it must be known. A query's words need not."""
    if not word_filter.is_a_tools_word(word) or (word.istitle() and may_be_a_name(word)):
        return False
    is_plain = word_filter.is_public(word) or is_common(word) or bool(re.fullmatch(r"v\d|\d[a-z]{1,3}", word))
    return is_plain or (is_in_code and not word.istitle() and "." not in word)


def _mentions(error: str, word: str) -> bool:
    return len(word) > 1 and re.search(rf"(?i)(?<![\w-]){re.escape(word)}(?!\w)", error[:400]) is not None
