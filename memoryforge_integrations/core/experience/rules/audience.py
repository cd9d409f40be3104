"""Who is to read a rule, and so which words of an earlier run they may see."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...util.words import words_of_name
from ..calls import purpose
from ..calls.call import as_text, leaves, stored_call
from ..calls.toolbox import Toolbox
from .vocabulary import is_common

_WORD = re.compile(r"[^\W_]+")
_BARE_NAME = re.compile(r"-{0,2}[A-Za-z][A-Za-z_.-]{0,38}(?:\d[A-Za-z_.-]{0,30}\d?|\d\d)?|\d[A-Za-z]{1,3}")


@dataclass(frozen=True)
class Audience:
    """The run that will read a rule. The default is any run at all.

    Attributes:
        args: Those of its call that is being held.
        trusts_tools: False where the text gets a system prompt's authority, which a tool's words must not.
    """

    task: str = ""
    args: dict[str, Any] = field(default_factory=dict)
    tools: Toolbox | None = None
    trusts_tools: bool = True

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.task, self.args)


@dataclass(frozen=True)
class WordFilter:
    """The words that may cross from one failed call to an audience."""

    tool: str
    args: dict[str, Any]
    task: str
    audience: Audience

    @cached_property
    def names(self) -> frozenset[str]:
        """The names of the tool's arguments. Nested keys may be data, so only a schema vouches for those."""
        tools = self.audience.tools
        known = tools.arguments(self.tool) if tools else None
        given = (name for name in self.args if not self.is_named_after_somebody(name))
        return frozenset(name.lower() for name in (*given, *(known or ())) if is_bare_name(name))

    @cached_property
    def runs_a_command(self) -> bool:
        return purpose.command_in(stored_call(self.tool, self.args)) is not None

    def is_public(self, word: str) -> bool:
        """Whether the word is the tool's own, or the audience has it already."""
        word, tools = word.lower(), self.audience.tools
        if word in self.names or word == self.tool.lower() or (tools and word in tools.words(self.tool)):
            return True
        return bool(parts := words_in(word)) and parts <= self.audience.words

    def came_from_the_request(self, word: str) -> bool:
        return bool(words_in(word) & self._asked) and not self.is_public(word)

    def was_passed(self, word: str) -> bool:
        return bool(words_in(word) & self._passed) and not self.is_public(word)

    def is_a_tools_word(self, word: str) -> bool:
        """Whether a name that a tool or a model chose, such as a column's, says nothing of the request."""
        if not is_bare_name(word):
            return False
        private = [
            part for part in words_in(word) if not is_common(part) and self.came_from_the_request(part)
        ]
        return self.is_public(word) or not private

    def is_named_after_somebody(self, name: str) -> bool:
        """A tool that takes any keyword may be called with `ann_lee=20` for "Ann Lee"."""
        words = words_of_name(name).title()
        return " " in words and words in self.task and not any(map(is_common, words.split()))

    @cached_property
    def _asked(self) -> frozenset[str]:
        return words_in(self.task)

    @cached_property
    def _passed(self) -> frozenset[str]:
        return words_in("", self.args)


def is_bare_name(word: str) -> bool:
    """An identifier or a flag, with too few digits to be an id."""
    return bool(_BARE_NAME.fullmatch(word))


def words_in(text: str, args: dict[str, Any] | None = None) -> frozenset[str]:
    values = (as_text(value) for _, value in leaves(args or {}))
    return frozenset(_WORD.findall(" ".join([text, *values]).lower()))
