"""Telling a corrected command line from the next thing that an agent tried. Most are the latter."""

import re
from collections.abc import Callable

from ...util.words import edits_between
from ..failures.kind import is_about_absence

_MAX_EDITS = 2
_MAX_WORDS = 400
_LOOKS = re.compile(r"(?:\S*/)?(cat|head|tail|less|sed|awk|grep|ls|find|wc|echo|file|stat|which|touch|true)")
_SETTING = re.compile(r"[A-Z_]+=\S+")
_BAD_SYNTAX = re.compile(r"syntax|unmatched|unexpected|unterminated|invalid \w* ?(regular )?expression")
_BAD_USAGE = re.compile(
    r"usage:|(invalid|illegal|unknown|unrecognized) (option|argument|flag)|requires an arg"
)
_JOINERS = {"&&", "||", ";", "|"}


def is_corrected(old: str, new: str, error: str, is_same_subject: Callable[[str, str], bool]) -> bool:
    """Whether the line is changed a little, and only where the lower-cased error found fault."""
    edits = edits_between(old.split()[:_MAX_WORDS], new.split()[:_MAX_WORDS])

    def is_explained(removed: list[str], added: list[str]) -> bool:
        if _JOINERS & {*removed, *added} or max(len(removed), len(added)) > 3:
            return False
        if _letters(removed) == _letters(added):  # Only quotes or escapes.
            return bool(_BAD_SYNTAX.search(error))
        if all(word.startswith("-") for word in (*removed, *added)):
            return bool(_BAD_USAGE.search(error)) or any(word.lower() in error for word in added)
        if not removed:
            return all(map(_SETTING.fullmatch, added)) or (added[-1] == "-m" and "not found" in error)
        if _is_missing(removed[-1], error) or (
            len(removed) == 1 and "no module named" in error and "python" in removed[0]
        ):
            # Looking at a file is no way to run it.
            return bool(added) and bool(_LOOKS.fullmatch(added[0])) == bool(_LOOKS.fullmatch(removed[0]))
        is_one_name = (
            len(removed) == len(added) == 1 and removed[0].lower() in error and is_about_absence(error)
        )
        return is_one_name and is_same_subject(removed[0], added[0])

    return 0 < len(edits) <= _MAX_EDITS and all(is_explained(*edit) for edit in edits)


def _is_missing(program: str, error: str) -> bool:
    name = re.escape(program.lower())
    return bool(
        re.search(rf"(?<![\w/.-]){name}: (command )?not found|no module named '?{name}'?(?![\w.])", error)
    )


def _letters(words: list[str]) -> str:
    return re.sub(r"[\W_]", "", "".join(words))
