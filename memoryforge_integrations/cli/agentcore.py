"""`memoryforge agentcore`: moving memories to Amazon Bedrock AgentCore Memory and back."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ..core.errors import InvalidInputError
from ..core.records import ITEM_KIND, LESSON_KIND, MESSAGE_KIND, PASSAGE_KIND, USER_KINDS
from ..core.storage.rows.branch import MAIN
from .open_store import Embeddings
from .open_transfer import open_destination, open_source
from .options import AsJson, Branch, IntoBranch
from .output import err, out, plain, print_json, progress_bar, warn

commands = typer.Typer()
_agentcore = typer.Typer(help="Move memories to AgentCore Memory and back.", no_args_is_help=True)
commands.add_typer(_agentcore, name="agentcore")

PARTIAL = 2

_MAX_BATCH = 100
_FAILURES_SHOWN = 20
_KINDS = {kind: (kind,) for kind in USER_KINDS} | {
    "lessons": (LESSON_KIND,),
    "messages": (MESSAGE_KIND,),
    "items": (ITEM_KIND, PASSAGE_KIND),
}
_OTHER_NAMES = {
    LESSON_KIND: (LESSON_KIND,),
    "reflections": (LESSON_KIND, "procedural"),
    "observations": ("episodic",),
}

Db = Annotated[
    str | None,
    typer.Option(
        "--url", "--db", help="Database URL or file. By default $MEMORYFORGE_URL, else ./memoryforge.db."
    ),
]
Project = Annotated[
    str | None, typer.Option("--namespace", "--project", help="Only this namespace. By default all of them.")
]
MemoryId = Annotated[
    str | None,
    typer.Option(
        envvar="AGENTCORE_MEMORY_ID", help="The memory's id or ARN. By default the one named memoryforge."
    ),
]
Region = Annotated[str | None, typer.Option(help="By default $AWS_REGION, else that of the AWS profile.")]


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except Exception as error:
            # Typer exits with 2 on a mistyped option, which here would mean "run it again".
            if getattr(error, "exit_code", None) == PARTIAL:
                vars(error)["exit_code"] = 1
            raise


@_agentcore.command(cls=_Command)
def migrate(
    url: Db = None,
    namespace: Project = None,
    branch: Branch = MAIN,
    memory_id: MemoryId = None,
    region: Region = None,
    include: Annotated[
        str | None, typer.Option(help=f"Some of {', '.join(_KINDS)}, with commas. By default all.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan, with no call to AWS.")] = False,
    restart: Annotated[bool, typer.Option("--restart", help="Rewrite unchanged records too.")] = False,
    provision: Annotated[
        bool, typer.Option("--provision", help="Create the memory if it is missing.")
    ] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Read every record back and compare it.")] = False,
    batch_size: Annotated[int, typer.Option(help=f"Records in one call, up to {_MAX_BATCH}.")] = 25,
    as_json: AsJson = False,
) -> None:
    """Make AgentCore hold what a branch holds. Exit 0: converged. 2: partly, so run it again. 1: fatal."""
    if not 1 <= batch_size <= _MAX_BATCH:
        raise InvalidInputError(f"--batch-size must be from 1 to {_MAX_BATCH}, not {batch_size}.")
    kinds = None if include is None else _kinds(include)
    _require_extra()
    from ..aws._agentcore.migrate import AgentCoreMigration

    with open_source(url) as store, _progress() as progress:
        migration = AgentCoreMigration(store.database, namespace, branch, kinds, memory_id, restart)
        if dry_run:
            report = migration.plan()
        else:
            report = migration.run(
                region, progress, provision=provision, batch_size=batch_size, verify=verify
            )
    notes = [report.stopped] if report.stopped else []
    if report.only_in_agentcore:
        notes.append(
            "Records that only AgentCore lists were left there. `memoryforge agentcore pull` fetches them."
        )
    title = "Dry run. Records to be" if dry_run else f"Records in {report.memory_id}"
    _finish(title, asdict(report) | {"dry_run": dry_run, "converged": report.converged}, notes, as_json)


@_agentcore.command(cls=_Command)
def pull(
    url: Db = None,
    namespace: Project = None,
    branch: IntoBranch = MAIN,
    memory_id: MemoryId = None,
    region: Region = None,
    embeddings: Embeddings = None,
    as_json: AsJson = False,
) -> None:
    """Bring back memories, links, lessons, ratings and what AWS extracted. Local changes are kept."""
    _require_extra()
    from ..aws._agentcore.pull import pull_records

    with open_destination(url, embeddings, None) as store, _progress() as progress:
        pulled = pull_records(store, namespace, branch, memory_id, region, progress)
    notes = (
        [] if pulled.namespaces else ["AgentCore lists nothing here. New records can take minutes to show."]
    )
    _finish(f"Memories from {pulled.memory_id}", asdict(pulled), notes, as_json)


def _kinds(include: str) -> set[str]:
    known, names = _KINDS | _OTHER_NAMES, include.lower().replace(",", " ").split()
    if not names or not known.keys() >= set(names):
        raise InvalidInputError(f"--include takes some of {', '.join(_KINDS)}, not {include!r}.")
    return {kind for name in names for kind in known[name]}


def _require_extra() -> None:
    try:
        importlib.import_module("..aws", __package__)
    except ImportError as error:
        raise InvalidInputError(str(error)) from None


@contextmanager
def _progress() -> Iterator[Callable[[str, int], None]]:
    with progress_bar() as bar:
        task, doing, done = bar.add_task("", total=None), "", 0

        def show(now_doing: str, more: int) -> None:
            nonlocal doing, done
            doing, done = now_doing, done * (now_doing == doing) + more
            bar.update(task, description=f"{doing}: {done:,}" if done else doing)

        yield show


def _finish(title: str, result: dict[str, Any], notes: list[str], as_json: bool) -> None:
    failures = result["failures"]
    if as_json:
        print_json(result)
    else:
        counts = [f"{n:,} {name.replace('_', ' ')}" for name, n in result.items() if type(n) is int and n]
        counts += [f"{len(failures):,} failed"] * bool(failures)
        out.print(plain(f"{title}: {', '.join(counts) or 'none'}."), soft_wrap=True)
        shown = ["{namespace}/{id}: {reason}".format_map(each) for each in failures[:_FAILURES_SHOWN]]
        for line in (*shown, *notes):
            warn(line)
    if failures or result.get("stopped"):
        err.print("Not all of it is done. Run the command again to go on from here.")
        raise typer.Exit(PARTIAL)
