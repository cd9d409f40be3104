"""A call or a fix in words, with its values. This is for the operator, and for a run's own calls."""

import json
import re
from collections.abc import Iterable
from typing import Any

from ...util.quoting import CUT, cut
from .fix import Fix

_MAX_VALUE = 100
_MAX_ITEMS = 8


def display_name(name: str) -> str:
    """A tool's or an argument's name. A model may have made it up, so an odd one is quoted."""
    return name if re.fullmatch(r"[\w.:-]{1,80}", name) else json.dumps(name[:60])


def describe_call(tool: str, args: dict[str, Any]) -> str:
    return f"{display_name(tool)}({_arguments(args)})"


def corrected_call(tool: str, fix: Fix) -> str:
    return f"Call {display_name(tool)} {describe_fix(fix)}." if fix.set or fix.drop else ""


def describe_failure(tool: str, args: dict[str, Any], fix: Fix | None, error: str) -> str:
    """A case with its values, for the operator. It holds nothing that the tool returned."""
    if fix is None:
        return f"{describe_call(tool, args)} failed, and no fix is known."
    if fix.is_dictated_by(error):
        return f"{display_name(tool)} failed. It worked after a change to {_names(fix.set)}."
    wrong = {name: args[name] for name in (*fix.set, *fix.drop) if name in args}
    failed = f"with {_arguments(wrong)}" if wrong else f"without {_names(fix.set)}"
    return f"{display_name(tool)} failed {failed}. It worked {describe_fix(fix)}."


def describe_fix(fix: Fix) -> str:
    parts = [
        f"with {_arguments(fix.set)}" if fix.set else "",
        f"without {_names(fix.drop)}" if fix.drop else "",
    ]
    return " and ".join(filter(None, parts))


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(display_name, names))


def _arguments(args: dict[str, Any]) -> str:
    shown = shortened(args, _MAX_VALUE)
    return ", ".join(
        f"{display_name(name)}={json.dumps(value, ensure_ascii=False)}" for name, value in shown.items()
    )


def shortened(value: Any, limit: int) -> Any:
    if isinstance(value, dict):
        return {name: shortened(item, limit) for name, item in list(value.items())[: 2 * _MAX_ITEMS]}
    if isinstance(value, list):
        return [shortened(item, limit) for item in value[:_MAX_ITEMS]] + [CUT] * (len(value) > _MAX_ITEMS)
    return cut(value, limit) if isinstance(value, str) else value
