"""The failure loop for any agent, with no framework. Every adapter calls it, and has no policy of its own."""

from ..core.experience.failures.envelopes import text_of
from ..core.experience.failures.frameworks import UNKNOWN_TOOL
from ..core.experience.failures.reading import ToolResult
from ..core.experience.model.results import Outcome
from ._decision import HELD_WITH_OTHERS, Decision
from ._guard import Guard, new_run_id
from ._options import AdviceOptions, GuardOptions, HoldOptions, Mode, checked_options
from ._run import Run
from ._scopes import NameSource, scoped
from ._tracking import track_runs

NO_SUCH_TOOL = ToolResult(UNKNOWN_TOOL, is_error=True)  # The result of a call that no tool answers.

__all__ = [
    "HELD_WITH_OTHERS",
    "NO_SUCH_TOOL",
    "AdviceOptions",
    "Decision",
    "Guard",
    "GuardOptions",
    "HoldOptions",
    "Mode",
    "NameSource",
    "Outcome",
    "Run",
    "ToolResult",
    "checked_options",
    "new_run_id",
    "scoped",
    "text_of",
    "track_runs",
]
