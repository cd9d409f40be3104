"""The commands that list, teach and retire lessons."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table
from rich.text import Text

from ..core.experience.failures.signature import gist
from ..core.experience.model.results import Lesson, LoadedRules
from ..core.experience.rules.rule_file import problem_in_name
from ..core.forge import MemoryForge
from .options import AsJson, Branch, IntoBranch, Namespace, Url
from .output import err, out, plain, print_json, report, shortened

commands = typer.Typer()

_SHOWN_CHARACTERS = 200


@commands.command()
def lessons(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the rules to this TOML file, which `teach` loads."),
    ] = None,
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = "main",
    as_json: AsJson = False,
) -> None:
    """List what is known: the active lessons first, then by how often they happened."""
    with MemoryForge(url, namespace=namespace, branch=branch) as forge:
        if output:
            count = forge.experience.save_rules(output)
            report(f"Rules written to {output}: {count:,}.", {"rules": count}, as_json)
            return
        known = forge.experience.lessons()
    if as_json:
        print_json([asdict(lesson) for lesson in known])
    elif known:
        out.print(lesson_table(known))
    else:
        err.print(plain(f"The namespace {namespace!r} has no lessons yet."))


@commands.command()
def teach(
    file: Annotated[Path | None, typer.Argument(help="A file of rules, as `lessons -o` writes.")] = None,
    tool: Annotated[str | None, typer.Option(help="In place of a file: the tool of one rule.")] = None,
    rule: Annotated[str | None, typer.Option(help="What a model is told.")] = None,
    when: Annotated[
        str | None, typer.Option(help="Hold the calls that have these arguments, in JSON.")
    ] = None,
    fix: Annotated[str | None, typer.Option(help="The arguments to use instead, in JSON.")] = None,
    drop: Annotated[list[str] | None, typer.Option(help="An argument to leave out.")] = None,
    url: Url = None,
    namespace: Namespace = "default",
    branch: IntoBranch = "main",
    as_json: AsJson = False,
) -> None:
    """Load a file of rules, or teach one. Loading a file again takes over what has changed in it."""
    if any((tool, rule, when, fix, drop)) if file else not (tool and rule):
        raise typer.BadParameter("Give either a file, or --tool and --rule.")
    if (fix or drop) and when is None:
        raise typer.BadParameter("--fix and --drop need --when, to say which calls they correct.")
    if problem := problem_in_name(tool := (tool or "").strip()):
        raise typer.BadParameter(f"{problem}.", param_hint="--tool")
    args, fixed = _arguments(when, "--when"), _arguments(fix, "--fix")
    with MemoryForge(url, namespace=namespace, branch=branch) as forge:
        if file:
            _report_loaded(forge.experience.load_rules(file), as_json)
            return
        lesson = forge.experience.teach(
            tool, args, rule or "", fix=fixed, drop=drop or (), hold=args is not None
        )
    does = "advises, and holds no call" if args is None else f"holds {'such calls' if args else 'every call'}"
    report(f"Taught {lesson.id}. It {does}.", asdict(lesson), as_json)


@commands.command()
def retire(
    lesson_id: Annotated[str, typer.Argument(help="As `lessons` shows it.")],
    url: Url = None,
    namespace: Namespace = "default",
    branch: IntoBranch = "main",
    as_json: AsJson = False,
) -> None:
    """Stop a lesson from holding and advising. Its history stays."""
    with MemoryForge(url, namespace=namespace, branch=branch) as forge:
        lesson = forge.experience.retire(lesson_id)
    report(f"Retired {lesson.id}.", asdict(lesson), as_json)


def _arguments(text: str | None, option: str) -> dict[str, Any] | None:
    if text is None:
        return None
    with suppress(ValueError):
        if isinstance(parsed := json.loads(text), dict):
            return parsed
    raise typer.BadParameter("""It must be a JSON object, such as '{"format": "csv"}'.""", param_hint=option)


def _report_loaded(loaded: LoadedRules, as_json: bool) -> None:
    lines = [
        f"{len(loaded.taught):,} taught, {loaded.unchanged:,} unchanged, {len(loaded.retired):,} retired."
    ]
    for title, listed in (
        ("Retired, as the file no longer has them:", loaded.retired),
        ("Also in force, though not in the file. `memoryforge retire ID` ends one:", loaded.others),
    ):
        lines += [title] if listed else []
        lines += (f"  [{each.id}] {shortened(each.rule, _SHOWN_CHARACTERS)}" for each in listed)
    report("\n".join(lines), asdict(loaded), as_json)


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
