"""Agent memory that keeps an agent from making the same mistake twice."""

from .core.errors import (
    EmbedderError,
    InvalidInputError,
    MemoryForgeError,
    MergeConflictError,
    ReadOnlyError,
    SchemaError,
    StorageError,
)
from .core.experience.model.results import Lesson, LoadedRules, Outcome, Preview, Receipt, RunReport, Verdict
from .core.experience.stats.results import Stats
from .core.forge import MemoryForge
from .core.records import Edge, Explanation, Match, Memory, Node, Statement
from .core.versions.api import Version
from .core.versions.diff import Diff
from .guard import Decision, Guard, Run, track_runs

__all__ = [
    "Decision",
    "Diff",
    "Edge",
    "EmbedderError",
    "Explanation",
    "Guard",
    "InvalidInputError",
    "Lesson",
    "LoadedRules",
    "Match",
    "Memory",
    "MemoryForge",
    "MemoryForgeError",
    "MergeConflictError",
    "Node",
    "Outcome",
    "Preview",
    "ReadOnlyError",
    "Receipt",
    "Run",
    "RunReport",
    "SchemaError",
    "Statement",
    "Stats",
    "StorageError",
    "Verdict",
    "Version",
    "track_runs",
]
