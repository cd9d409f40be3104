"""The commands that list, teach and retire lessons."""

from collections.abc import Sequence
from dataclasses import asdict

import typer
from rich.table import Table
from rich.text import Text

from ..core.experience.failures.signature import gist
from ..core.experience.model.results import Lesson
from ..core.forge import MemoryForge
from .options import AsJson, Branch, Namespace, Url
from .output import err, out, plain, print_json, shortened

commands = typer.Typer()

_SHOWN_CHARACTERS = 200


@commands.command()
def lessons(
    url: Url = None, namespace: Namespace = "default", branch: Branch = "main", as_json: AsJson = False
) -> None:
    """List what is known: the active lessons first, then by how often they happened."""
    with MemoryForge(url, namespace=namespace, branch=branch) as forge:
        known = forge.experience.lessons()
    if as_json:
        print_json([asdict(lesson) for lesson in known])
    elif known:
        out.print(lesson_table(known))
    else:
        err.print(plain(f"The namespace {namespace!r} has no lessons yet."))


def lesson_table(shown: Sequence[Lesson], caught: Sequence[int] = ()) -> Table:
    table = Table(box=None, pad_edge=False)
    if caught:
        table.add_column("Caught", justify="right")
    table.add_column("Failures", justify="right")
    table.add_column("Tool", overflow="fold")
    table.add_column("Lesson", overflow="fold")
    for position, lesson in enumerate(shown):
        state = "retired" if not lesson.active else "taught" if lesson.taught else "active"
        lines = [
            plain(shortened(gist(lesson.error), _SHOWN_CHARACTERS), "red"),
            plain(shortened(lesson.advice, _SHOWN_CHARACTERS)),
            plain("" if lesson.taught or not lesson.rule else f"Rule: {lesson.rule}", "bold"),
            plain(f"[{lesson.id}, {state}]", "dim"),
        ]
        counts = [f"{count:,}" for count in (*caught[position : position + 1], lesson.failures)]
        table.add_row(*counts, plain(lesson.tool), Text("\n").join(filter(None, lines)))
    return table
