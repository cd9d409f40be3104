"""Storing the outcomes in a log."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...core import clock
from ...core.experience.api import Experience
from .episodes import Episode


class Learned(NamedTuple):
    calls: int
    new_calls: int


def learn(episodes: Iterable[Episode], experience_of: Callable[[str], Experience]) -> Learned:
    """`experience_of` gives the memory for an episode's env."""
    calls, new, began = 0, 0, clock.now()
    for episode in episodes:
        experience = experience_of(episode.env)
        for step in episode.steps:
            calls += 1
            new += episode.record(experience, step).created_at >= began
    return Learned(calls, new)
