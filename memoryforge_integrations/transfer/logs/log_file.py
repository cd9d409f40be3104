"""A log file, checked from end to end before any of it is used."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import InvalidInputError
from ...core.experience.failures.frameworks import says_not_run
from ...guard import ToolResult
from ..json_lines import read_values
from .formats import KNOWN, read_runs
from .runs import LeftOut, LoggedRun


@dataclass(frozen=True)
class Log:
    """A file that has been read through once, so a bad line stops the work before it begins."""

    path: Path
    failure: re.Pattern[str] | None
    episodes: int
    envs: frozenset[str]
    left_out: dict[str, int]  # By the reason.

    def __iter__(self) -> Iterator[LoggedRun]:
        return read_runs(read_values(self.path), Counter())

    def is_failure(self, result: ToolResult) -> bool | None:
        """The guard's option of that name."""
        return None if self.failure is None else bool(self.failure.search(result.content))


def open_log(path: Path, failure: str | None = None) -> Log:
    try:
        pattern = None if failure is None else re.compile(failure)
    except re.error as error:
        raise InvalidInputError(f"The failure pattern is no regular expression: {error}.") from error
    if path.exists() and not path.is_file():
        raise InvalidInputError(f"{path} is not a file. A log is read twice, so save it to a file first.")
    envs, counts = [], Counter[LeftOut]()
    for run in read_runs(read_values(path), counts):
        envs.append(run.env)
        results = (step.result for step in run.steps)
        counts[LeftOut.NOT_RUN] += sum(not each.ran or says_not_run(each.content.strip()) for each in results)
    left_out = {reason.name.lower(): counts[reason] for reason in LeftOut if counts[reason]}
    if not envs:
        why = left_out_note(left_out) or f"These formats are read: {KNOWN}."
        raise InvalidInputError(f"{path} holds no tool call with its arguments and result. {why}")
    return Log(path, pattern, len(envs), frozenset(envs), left_out)


def left_out_note(left_out: Mapping[str, int]) -> str:
    counts = [f"{LeftOut[reason.upper()]} ({count:,})" for reason, count in left_out.items()]
    return f"Left out: {'; '.join(counts)}." if counts else ""
