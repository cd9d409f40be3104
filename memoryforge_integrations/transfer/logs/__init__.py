"""Agent logs: reading them, learning from them, and replaying them against the guard."""

from .api import learn_log, replay_log
from .replay import Replay

__all__ = ["Replay", "learn_log", "replay_log"]
