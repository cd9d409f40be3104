"""Telling a corrected call from an unrelated one, and applying the correction."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from .calls import as_text, leaves
from .traits import WORD, named_terms, shape_of, traits_of

_ALIKE = 0.6
_SHORT_TEXT = 40
_IDENTIFIER_NAME = re.compile(r"(?:^|_|[a-z](?=I))(?i:ids?|uuid|number|no)$")


@dataclass(frozen=True, slots=True)
class Fix:
    """What turned a failing call into one that worked."""

    set: dict[str, Any]
    drop: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, stored: dict[str, Any] | None) -> "Fix | None":
        return cls(stored["set"], tuple(stored["drop"])) if stored else None

    def is_in(self, args: dict[str, Any]) -> bool:
        return same_value(self.applied_to(args), args)

    def applied_to(self, args: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in args.items() if name not in self.drop} | self.set


def same_value(a: Any, b: Any) -> bool:
    """Equality that tells 1 from 1.0 and from True, as a tool may."""
    return a == b and [type(leaf) for _, leaf in leaves(a, ".")] == [type(leaf) for _, leaf in leaves(b, ".")]


def fix_between(failed: dict[str, Any], worked: dict[str, Any], *, error: str, task: str) -> Fix | None:
    """The change, if `worked` is another try at what `failed` was for. None if it is other work."""
    changed = {
        name: new for name, new in worked.items() if name not in failed or not same_value(failed[name], new)
    }
    dropped = tuple(name for name in failed if name not in worked)
    if not changed and not dropped:
        return None
    replaced = [name for name in changed if name in failed]
    error, task = error.lower(), task.lower()
    if any(_is_another_subject(failed[name], worked[name], error, task) for name in replaced):
        return None
    unexplained = [name for name in replaced if not _is_correction(name, failed[name], worked[name], error)]
    kept = [
        name for name in failed if name in worked and name not in changed and _identifies(name, failed[name])
    ]
    if len(unexplained) > len(kept) or _is_other_request(failed, worked, changed, dropped):
        return None
    if _keeps_the_culprit(failed, worked, replaced, error):
        return None
    return Fix(changed, dropped)


def _is_another_subject(old: Any, new: Any, error: str, task: str) -> bool:
    """The task asked for the old value, so putting another in its place does another job."""
    if not _mentions(task, old) or _is_respelling(old, new):
        return False
    return _mentions(task, new) or not (_mentions(error, old) or _mentions(error, new) or _is_alike(old, new))


def _is_correction(name: str, old: Any, new: Any, error: str) -> bool:
    if (
        old in (None, "", [], {})
        or isinstance(old, bool)
        or _is_respelling(old, new)
        or _mentions(error, new)
    ):
        return True
    if _IDENTIFIER_NAME.search(name):
        return shape_of(old) != shape_of(new) and _is_alike(old, new)  # Ids of one shape are all alike.
    if not isinstance(old, str | list | dict):
        return True  # A number that is no id is a setting: a limit, a size, a timeout.
    return _is_alike(old, new) or (len(WORD.findall(as_text(old))) <= 2 and _rejects(error, name))


def _is_other_request(
    failed: dict[str, Any], worked: dict[str, Any], changed: dict[str, Any], dropped: tuple[str, ...]
) -> bool:
    """No argument is left of the failed call, not even under another name."""
    if not failed or not changed or len(dropped) < len(failed):
        return False
    return not any(
        _is_respelling(old, new) or _is_alike(old, new) for old in failed.values() for new in worked.values()
    )


def _keeps_the_culprit(
    failed: dict[str, Any], worked: dict[str, Any], replaced: list[str], error: str
) -> bool:
    """A query or command was rewritten, yet everything that the error quoted still stands where it stood."""
    for name in replaced:
        old, new = {name: failed[name]}, {name: worked[name]}
        if len(as_text(failed[name]).split()) > 3:
            before, after = traits_of(old), traits_of(new)
            named = named_terms(error, old, before)
            if named and all(after.places.get(term) == before.places[term] for term in named):
                return not before.places.keys() <= after.places.keys()
    return False


def _identifies(name: str, value: Any) -> bool:
    """Whether keeping this argument shows that the subject is the same. A flag or a limit does not."""
    return bool(value) and (isinstance(value, str | list | dict) or bool(_IDENTIFIER_NAME.search(name)))


def _rejects(error: str, name: str) -> bool:
    """Whether the error calls this argument invalid, as opposed to not finding what it names."""
    return _mentions(error, name) and bool(
        re.search(r"invalid|unsupported|not (supported|allowed|valid)|must|expected", error)
    )


def _mentions(text: str, value: Any) -> bool:
    needle = as_text(value).lower()
    return (
        bool(needle) and needle in text and re.search(rf"(?<!\w){re.escape(needle)}(?!\w)", text) is not None
    )


def _is_respelling(old: Any, new: Any) -> bool:
    """The same words in another type, case, order or punctuation."""
    return old == new or sorted(WORD.findall(as_text(old).lower())) == sorted(
        WORD.findall(as_text(new).lower())
    )


def _is_alike(old: Any, new: Any) -> bool:
    a, b = as_text(old).lower(), as_text(new).lower()
    if re.sub(r"\d+", "", a) == re.sub(r"\d+", "", b) and len(a) == len(b):
        return False  # Only digits differ: the next page, day or order.
    words_a, words_b = WORD.findall(a)[:300], WORD.findall(b)[:300]
    if max(len(a), len(b)) <= _SHORT_TEXT and min(len(words_a), len(words_b)) <= 2:
        return SequenceMatcher(None, a, b).ratio() >= _ALIKE or (
            min(len(a), len(b)) > 2 and (a in b or b in a)
        )
    return SequenceMatcher(None, words_a, words_b, autojunk=False).ratio() >= _ALIKE
