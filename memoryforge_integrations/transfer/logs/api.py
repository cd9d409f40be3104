"""What the `replay` and `learn` commands do, for programs and notebooks."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path

from ...core.experience.checking.verdict import DEFAULT_FALSE_ALARMS
from ...core.forge import MemoryForge
from .learn import learn_runs
from .log_file import left_out_note, open_log
from .replay import Replay, replay_runs

logger = logging.getLogger("memoryforge")


def replay_log(
    path: str | PathLike[str], *, false_alarms: float = DEFAULT_FALSE_ALARMS, failure: str | None = None
) -> Replay:
    """What the guard would have held in a log, starting from an empty memory. Nothing is stored.

    Args:
        false_alarms: The share of good calls that may be held.
        failure: A regular expression that finds the failures among a message log's results.
    """
    log = open_log(Path(path), failure)
    return replace(replay_runs(log, false_alarms, log.is_failure), left_out=log.left_out)


def learn_log(forge: MemoryForge, path: str | PathLike[str], *, failure: str | None = None) -> None:
    """Store a log's outcomes and lessons in the forge's namespace. Learning it again changes nothing."""
    log = open_log(Path(path), failure)
    learn_runs(log, lambda _: forge, log.is_failure)
    if log.left_out:
        logger.warning("%s was learned. %s", path, left_out_note(log.left_out))
