"""Storing the outcomes in a log."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...core.experience.calls.call import make_call
from ...core.experience.failures.classify import IsFailure, classify
from ...core.experience.model.caller import Caller
from ...core.experience.service import Service
from ...core.forge import MemoryForge, handle_of
from ...core.util import clock
from .runs import LoggedRun


class Learned(NamedTuple):
    calls: int
    new_calls: int


def learn_runs(
    episodes: Iterable[LoggedRun], forge_of: Callable[[str], MemoryForge], is_failure: IsFailure = None
) -> Learned:
    """`forge_of` gives the memory for an episode's env. No call is checked, so no receipt is left."""
    calls, new, began = 0, 0, clock.now()
    for logged in episodes:
        service = Service(handle_of(forge_of(logged.env)))
        for steps in logged.replies():
            made = [(step, make_call(step.tool, step.args)) for step in steps]
            read = [(step, call, classify(call, step.result, is_failure)) for step, call in made]
            # They ran side by side. Successes go first, so that none passes for a fix.
            for step, call, reading in sorted(read, key=lambda each: each[2].ending == "failed"):
                if reading.ending != "not_run":
                    calls += 1
                    new += (
                        service.record(
                            call, reading, Caller(logged.run, logged.task), step.id, from_a_log=True
                        ).created_at
                        >= began
                    )
        if logged.success is not None:
            service.feedback(Caller(logged.run, logged.task), logged.success, None)
    return Learned(calls, new)
