"""A world's tasks in order, under each way of carrying failures from one task to the next."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from memoryforge_integrations import MemoryForge, track_runs
from memoryforge_integrations.langchain import FailureMemoryMiddleware

from .attempts import Attempt, Score, attempt
from .world import Task, World

ModelFor = Callable[[Task], BaseChatModel]


def no_memory(world: World, model_for: ModelFor) -> Iterator[Attempt]:
    for task in world.tasks:
        yield attempt(world, task, model_for(task))


def pasted(world: World, model_for: ModelFor) -> Iterator[Attempt]:
    """Each distinct failed call of the earlier tasks follows the request, word for word."""
    errors: list[str] = []
    for task in world.tasks:
        note = "\n".join(["\n\nErrors in earlier tasks:", *dict.fromkeys(errors)]) if errors else ""
        yield (result := attempt(world, task, model_for(task), note=note))
        errors += result.errors + [world.complaint] * bool(world.complaint and not result.score.success)


def memory(world: World, model_for: ModelFor) -> Iterator[Attempt]:
    """MemoryForge with its defaults, from an empty store."""
    with tempfile.TemporaryDirectory() as folder, MemoryForge(Path(folder, "memory.db")) as forge:
        middleware = [FailureMemoryMiddleware(forge, user="the user" if world.complaint else None)]
        for task in world.tasks:
            with track_runs() as runs:
                result = attempt(world, task, model_for(task), middleware)
            if world.complaint:
                success = bool(result.score.success)
                runs[0].finish(success, None if success else world.complaint)
            yield result


ARMS = {"none": no_memory, "pasted": pasted, "memory": memory}


def counted(attempts: Iterable[Attempt]) -> Score:
    """The first task is there to be learned from, and is left out."""
    return sum((each.score for each in list(attempts)[1:]), Score())
