"""Telling a corrected call from an unrelated one.

An argument names a *subject* (which order, which file), a *setting* (how), or holds other text. A new
setting is a correction. A new subject is other work, unless it is the old one written differently.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from ...redaction import is_secret_name
from ...util.words import has_word, words_of_name
from ..calls.call import as_text
from ..calls.fix import Fix, same_value
from ..calls.purpose import HTTP_METHODS, command_in, is_subject, only_reads
from ..failures.kind import is_about_absence, needs_a_login
from ..model.events import CallEvent
from ..risk.traits import WORD, named_terms, shape_of, traits_of
from ..rules.forms import new_form
from ..rules.safeguards import is_unsafe
from . import command_corrections

_ALIKE, _TYPO = 0.6, 0.8
_SHORT_TEXT = 40
_SETTING = re.compile(
    r"\b(strategy|mode|format|type|kind|version|encoding|unit|model|engine|algorithm|level|region|locale"
    r"|lang|language|timezone|limit|size|count|timeout|retries|depth|max|min|top|k|n|batch|workers|sort)s?\b"
)
_MALFORMED = re.compile(r"(?i)syntax|(no such|unknown) (column|table)|table .* exist|command not found")
_LITERAL = re.compile(r"'[^'\s]*'|\"[^\"\s]*\"|\b\d+\b")
_OPERATION = re.compile(r"command|action|operation|op")
_REHEARSAL = re.compile(r"\b(dry ?run|preview|simulate|check only|validate only)\b")
_LISTS_VALUES = re.compile(r"(?i)\b(one of|(valid|allowed|supported) (values|options))\b")
# The call was understood, and refused for who asks or for the state of its subject.
_REFUSAL = re.compile(
    r"denied|forbidden|unauthori[sz]ed|not permitted|\blocked|frozen|suspended"
    r"|insufficient|balance|\balready\b|\brejected\b|\b40[13]\b"
)
_COMPLAINT = re.compile(
    r"\bbad (?!request)|invalid|malformed|unsupported|unrecogni[sz]ed|not (supported|allowed|valid|a valid)"
    r"|must|expected|should be|format|too (long|large|big|many|short|small)|out of range|exceed"
)


def fix_between(
    failure: CallEvent, success: CallEvent, between: Callable[[], Sequence[CallEvent]]
) -> Fix | None:
    """The change, if `success` is another try at what `failure` was for. None for other work, or in doubt.

    `between` gives the calls that worked from the one to the other.
    """
    failed, worked, error, task = failure.args, success.args, failure.error or "", failure.task
    changed = {
        name: new for name, new in worked.items() if name not in failed or not same_value(failed[name], new)
    }
    dropped = tuple(name for name in failed if name not in worked)
    if (not changed and not dropped) or _is_other_request(failed, worked, changed, dropped):
        return None
    if is_unsafe(failed, Fix(changed, dropped)) or any(
        _REHEARSAL.search(words_of_name(name)) for name in changed
    ):
        return None
    if needs_a_login(error) and not any(map(is_secret_name, changed)):
        return None  # A login cured that, whatever else changed.
    error, task = error.lower(), task.lower()
    if not changed and is_about_absence(error) and any(_mentions(error, failed[name]) for name in dropped):
        return None  # One coupon that is unknown is no reason to leave out every coupon.
    old_line, new_line = (command_in(each.as_call()) for each in (failure, success))
    if old_line and new_line and old_line != new_line:
        is_right = command_corrections.is_corrected(old_line, new_line, error, _is_same_subject)
        return Fix(changed, dropped) if is_right else None
    changes = [_Change(name, failed[name], new, error) for name, new in changed.items() if name in failed]
    kept = [
        name for name in failed if name in worked and name not in changed and _identifies(name, failed[name])
    ]
    if any(change.is_another_operation() for change in changes):
        return None
    doubtful = [change for change in changes if not change.is_correction()]
    if len(doubtful) > len(kept) or not all(change.is_plausible(kept) for change in doubtful):
        return None
    if any(
        change.leaves_the_task(task) or change.keeps_the_culprit() or change.takes_the_wrong_option()
        for change in changes
    ):
        return None
    # A call that changed something in between may have been the cure, unless the error asked for this change.
    is_asked_for = any(_mentions(error, name) for name in (*changed, *dropped)) or any(
        change.is_explained() for change in changes
    )
    if not is_asked_for and any(
        each.tool != failure.tool and not only_reads(each.as_call()) for each in between()
    ):
        return None
    return Fix(changed, dropped)


def is_a_way_round(failure: CallEvent, success: CallEvent) -> bool:
    """Whether the success is the failed call with a safeguard off, or only made what that was to read."""
    error, failed, worked = failure.error or "", failure.args, success.args
    if _LISTS_VALUES.search(error) or _MALFORMED.search(error):
        return False  # The careful call was simply wrong, and that is worth keeping.
    changed = {name: new for name, new in worked.items() if not same_value(failed.get(name), new)}
    if not all(_differs_by_a_word_or_two(failed.get(name), new) for name, new in changed.items()):
        return False
    if is_about_absence(error) and any(_words(new)[:1] == ["touch"] for new in changed.values()):
        return True
    fix = Fix(changed, tuple(name for name in failed if name not in worked))
    return is_unsafe(failed, fix) and all(
        is_unsafe(failed, Fix({name: new})) for name, new in changed.items()
    )


def asks_for_other_data(failure: CallEvent, success: CallEvent) -> bool:
    """Whether a query or command, among other edits, lost a number or string that was not at fault."""
    error = (failure.error or "").lower()
    return any(
        not _mentions(new.lower(), value) and not _mentions(error, value)
        for name, old in failure.args.items()
        if isinstance(old, str) and isinstance(new := success.args.get(name), str)
        if len(old.split()) > 3 and not _differs_by_a_word_or_two(old, new)
        for value in (literal.strip("'\"") for literal in _LITERAL.findall(old))
        if value
    )


def _differs_by_a_word_or_two(old: Any, new: Any) -> bool:
    before, after = set(as_text(old).split()), set(as_text(new).split())
    return not isinstance(new, str) or (len(before - after) <= 1 and len(after - before) <= 3)


@dataclass(frozen=True)
class _Change:
    name: str
    old: Any
    new: Any
    error: str

    def is_correction(self) -> bool:
        old, new = self.old, self.new
        if old in (None, "", [], {}) or isinstance(old, bool) or _is_respelling(old, new):
            return True
        if is_subject(self.name, old):
            rewritten = _is_same_subject(old, new) or self._is_suggested()
            return not self._is_refused() and (rewritten or self._is_reshaped())
        if new_form(old, new) and not self._is_refused():
            return True
        if _SETTING.search(words_of_name(self.name)) and len(as_text(new).split()) <= 3:
            return True
        if self._is_refused():
            return set(_words(old)) < set(_words(new))  # Only more was said: sudo, --force.
        if self._is_suggested() or (self._is_rejected() and len(_words(old)) <= 4):
            return True
        if re.search(rf"\b{re.escape(as_text(old).lower())}: (command )?not found", self.error):
            return True  # Another program for the same job.
        return isinstance(old, str | list | dict) and _is_alike(old, new) and not self._changes_the_verb()

    def is_explained(self) -> bool:
        return self._is_suggested() or _mentions(self.error, self.old) or bool(new_form(self.old, self.new))

    def is_another_operation(self) -> bool:
        """A tool that does several things was asked for another of them."""
        is_one = _OPERATION.fullmatch(words_of_name(self.name)) and not _is_respelling(self.old, self.new)
        return bool(is_one) and not (self._is_rejected() and _mentions(self.error, self.old))

    def is_plausible(self, kept: list[str]) -> bool:
        """Whether a change that nothing explains can pass, given that these arguments stayed the same."""
        if self._is_refused() or len(_words(self.old)) > 4:
            return False
        if is_subject(self.name, self.old):
            # A part of the same subject that the error objects to, such as an order's payment method.
            blamed = {*words_of_name(self.name).split(), *_words(self.old)} - {"id", "ids"}
            return any(is_subject(name, "") for name in kept) and bool(blamed & set(_words(self.error)))
        return isinstance(self.old, str | list | dict) and not is_about_absence(self.error)

    def leaves_the_task(self, task: str) -> bool:
        """The task asked for the old value, so putting another in its place does another job."""
        old, new = self.old, self.new
        if not _mentions(task, old) or _is_respelling(old, new) or new_form(old, new):
            return False
        explained = _mentions(self.error, old) or self._is_suggested() or self._is_rejected()
        return _mentions(task, new) or not (explained or _is_alike(old, new))

    def takes_the_wrong_option(self) -> bool:
        """The error listed another spelling of the old value, and the retry chose something else."""
        old = set(_words(self.old))
        if (
            not old
            or not isinstance(self.new, str)
            or not self._is_suggested()
            or old <= set(_words(self.new))
        ):
            return False
        return any(old < set(_words(option)) for option in re.findall(r"[\w-]+", self.error))

    def keeps_the_culprit(self) -> bool:
        """A query or command was rewritten, yet all that the error quoted still stands where it stood."""
        if len(as_text(self.old).split()) <= 3:
            return False
        before, after = traits_of({self.name: self.old}), traits_of({self.name: self.new})
        named = named_terms(self.error, {self.name: self.old}, before)
        unmoved = bool(named) and all(after.places.get(term) == before.places[term] for term in named)
        return unmoved and not before.places.keys() <= after.places.keys()

    def _is_refused(self) -> bool:
        return bool(_REFUSAL.search(self.error))

    def _is_suggested(self) -> bool:
        return _mentions(self.error, self.new)

    def _is_rejected(self) -> bool:
        """Whether the error calls this argument invalid, as opposed to not finding what it names."""
        about_it = any(_mentions(self.error, word) for word in (self.name, *words_of_name(self.name).split()))
        is_date = "date" in self.error and bool(re.search(r"\b\d{4}\b", as_text(self.new)))
        return (about_it or is_date or _mentions(self.error, self.old)) and bool(
            _COMPLAINT.search(self.error)
        )

    def _is_reshaped(self) -> bool:
        differs = shape_of(self.old) != shape_of(self.new) or as_text(self.old).lower() in HTTP_METHODS
        return differs and self._is_rejected()

    def _changes_the_verb(self) -> bool:
        """DELETE for SELECT, or ls for rm, is another job, unless the error is about that very word."""
        old, new = _words(self.old), _words(self.new)
        is_command = isinstance(self.old, str) and len(old) > 3
        return is_command and old[0] not in new and not _mentions(self.error, old[0])


def _is_same_subject(old: Any, new: Any) -> bool:
    """One thing written another way: in a list, with a prefix, in another folder, or without a typo."""
    if old is None:
        return False
    a, b = (re.sub(r"\bv\d+\b", "v", as_text(value).lower()) for value in (old, new))
    if re.findall(r"\d+", a) != re.findall(r"\d+", b) and re.sub(r"\D", "", a) != re.sub(r"\D", "", b):
        return False
    ours, theirs = (_words(text.rstrip("/").rpartition("/")[2][:200]) for text in (a, b))
    shorter, longer = sorted(["".join(ours), "".join(theirs)], key=len)
    if shorter == longer or (re.search(r"\d", shorter) and longer.endswith(shorter)):
        return bool(shorter)
    return len(ours) == len(theirs) and all(map(_is_typo, ours, theirs))


def _is_typo(old: str, new: str) -> bool:
    return old == new or (max(len(old), len(new)) > 3 and SequenceMatcher(None, old, new).ratio() >= _TYPO)


def _is_other_request(
    failed: dict[str, Any], worked: dict[str, Any], changed: dict[str, Any], dropped: tuple[str, ...]
) -> bool:
    """No argument is left of the failed call, not even under another name."""
    if not failed or not changed or len(dropped) < len(failed):
        return False
    return not any(
        _is_respelling(old, new) or _is_alike(old, new) for old in failed.values() for new in worked.values()
    )


def _identifies(name: str, value: Any) -> bool:
    """Whether keeping this argument shows that the subject is the same. A flag or a limit does not."""
    return bool(value) and (isinstance(value, str | list | dict) or is_subject(name, value))


def _words(value: Any) -> list[str]:
    return re.findall(r"[^\W_]+", as_text(value).lower())


def _mentions(text: str, value: Any) -> bool:
    needle = as_text(value).lower()
    return bool(needle) and has_word(text, needle)


def _is_respelling(old: Any, new: Any) -> bool:
    """The same words in another type, case, order or punctuation."""
    return old == new or sorted(_words(old)) == sorted(_words(new))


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
