"""Whether a tool's present schema contradicts what was learned of it."""

import re
from collections.abc import Mapping
from typing import Any

from ...util.words import has_word
from ..calls.toolbox import Toolbox
from ..model.case import Case
from ..model.lesson import StoredLesson
from ..model.lessons import Lessons

_WAS_NEVER_ONE = re.compile(
    r"(?i)unexpected|unknown|unrecogni[sz]ed|extra |not (permitted|allowed)|additional"
)


class SchemaChecks:
    """Remembers what passed, since each run asks again and little has changed."""

    def __init__(self) -> None:
        self._passed: dict[str, tuple[str, object, dict[str, StoredLesson]]] = {}  # By tool.

    def contradicted(self, lessons: Lessons, tools: Toolbox) -> list[str]:
        """The ids of the learned lessons that the tools' present schemas have made wrong."""
        wrong = []
        for tool in tools.names & lessons.tools():
            schema = repr(tools.schema(tool))
            known_schema, version, passed = self._passed.get(tool, ("", None, {}))
            if schema == known_schema and version is lessons.version:
                continue
            passed, sound = passed if schema == known_schema else {}, {}
            for lesson in lessons.of_tool(tool):
                if passed.get(lesson.id) is not lesson and _is_contradicted(lesson, tools):
                    wrong.append(lesson.id)
                else:
                    sound[lesson.id] = lesson
            self._passed[tool] = schema, None if wrong else lessons.version, sound
        return wrong


def _is_contradicted(lesson: StoredLesson, tools: Toolbox) -> bool:
    cases = [case for case in lesson.cases if not case.retired]
    return bool(cases) and all(not case.taught and contradicts(tools, lesson.tool, case) for case in cases)


def contradicts(tools: Toolbox, tool: str, case: Case) -> bool:
    if (arguments := tools.arguments(tool)) is None:
        return False
    if case.kept:
        return not arguments.keys() >= {*case.kept.arguments} - {"input"}
    given, dropped = (case.fix.set, case.fix.drop) if case.fix else ({}, ())
    # A tool that takes one text is recorded with it under "input", whatever its schema calls it.
    gone = {name for name in (*case.args, *given) if name not in arguments} - {"input"}
    if gone & given.keys() or set(dropped) & set(tools.schema(tool).get("required") or ()):
        return True
    if any(_is_not_in_enum(value, arguments[name]) for name, value in given.items() if name in arguments):
        return True
    # The trouble was with an argument that no call has any more, unless the trouble was passing it at all.
    blamed = [name for name in gone if name in dropped or re.search(rf"\b{re.escape(name)}\b", case.error)]
    return bool(blamed) and not _WAS_NEVER_ONE.search(case.error) and not (dropped and given)


def needed_arguments(case: Case, rule: str) -> list[str]:
    """The arguments that a rule names, and that it would be wrong without."""
    right = (
        case.fix.applied_to(case.args) if case.fix else {} if _WAS_NEVER_ONE.search(case.error) else case.args
    )
    return [name for name in right if has_word(rule, name)]


def _is_not_in_enum(value: Any, schema: Any) -> bool:
    return (
        isinstance(schema, Mapping) and isinstance(schema.get("enum"), list) and value not in schema["enum"]
    )
