"""The commands on versions: `snapshot`, `rollback` and `branch`."""

import shlex
from dataclasses import asdict
from typing import Annotated

import typer
from rich.table import Table

from ..core.forge import MemoryForge, handle_of
from ..core.storage.rows import lineage
from ..core.storage.rows.branch import MAIN
from ..core.versions.diff import Diff
from ..core.versions.merge import OnConflict
from .options import AsJson, Branch, Namespace, Url
from .output import err, out, plain, print_json, report

commands = typer.Typer()
_branch = typer.Typer(help="List, fork, compare, merge and delete branches.", no_args_is_help=True)
commands.add_typer(_branch, name="branch")

NewName = Annotated[str, typer.Argument(help="A name that no branch or snapshot has.")]
Name = Annotated[str, typer.Argument(help="A branch or a snapshot.")]


@commands.command()
def snapshot(
    name: NewName,
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = MAIN,
    as_json: AsJson = False,
) -> None:
    """Keep a branch as it is now, to read or roll back to later."""
    with MemoryForge(url, namespace=namespace, branch=branch) as forge:
        forge.versions.snapshot(name)
    report(f"Took the snapshot {name!r} of {branch!r}.", {"snapshot": name}, as_json)


@commands.command()
def rollback(
    name: Annotated[str, typer.Argument(help="The snapshot to go back to.")],
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = MAIN,
    as_json: AsJson = False,
) -> None:
    """Make a branch what a snapshot was. It can be undone."""
    with MemoryForge(url, namespace=namespace, branch=branch) as forge:
        undo = forge.versions.rollback(name)
    advice = f"To undo it, roll {branch!r} back to {undo}"
    report(f"Rolled {branch!r} back to {name!r}. {advice}", {"undo": undo}, as_json)


@_branch.command("list")
def list_names(url: Url = None, namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """List the branches and snapshots, the oldest first."""
    with MemoryForge(url, namespace=namespace) as forge:
        names = handle_of(forge).branch.read(lineage.listed)
    rows = [(MAIN, "branch", None, None)] + [
        (each.name, "snapshot" if each.frozen else "branch", each.parent, each.created_at) for each in names
    ]
    if as_json:
        print_json([dict(zip(("name", "kind", "from", "created_at"), row, strict=True)) for row in rows])
        return
    table = Table(box=None, pad_edge=False)
    for heading in ("Name", "Kind", "From", "Created"):
        table.add_column(heading, overflow="fold")
    for name, kind, parent, created_at in rows:
        created = f"{created_at.astimezone():%Y-%m-%d %H:%M}" if created_at else ""
        table.add_row(plain(name), kind, plain(parent or ""), created)
    out.print(table)


@_branch.command()
def fork(
    name: NewName,
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = MAIN,
    as_json: AsJson = False,
) -> None:
    """Start a new branch from --branch."""
    with MemoryForge(url, namespace=namespace, branch=branch) as forge:
        forge.versions.fork(name)
    report(
        f"Forked {branch!r}. Use the new branch with --branch {shlex.quote(name)}", {"branch": name}, as_json
    )


@_branch.command()
def diff(
    name: Name,
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = MAIN,
    as_json: AsJson = False,
) -> None:
    """Show the ids that are added (+), changed (~) or removed (-) on the way from --branch to NAME."""
    with MemoryForge(url, namespace=namespace, branch=branch) as forge:
        _show(forge.versions.diff(name), as_json, "No memory differs.")


@_branch.command()
def merge(
    name: Name,
    on_conflict: Annotated[
        OnConflict, typer.Option(help="Whose memory to keep if both changed it.")
    ] = "error",
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = MAIN,
    as_json: AsJson = False,
) -> None:
    """Merge NAME into --branch, and show what that changed."""
    with MemoryForge(url, namespace=namespace, branch=branch) as forge:
        _show(forge.versions.merge(name, on_conflict=on_conflict), as_json, "Merged. No memory changed.")


@_branch.command()
def delete(name: Name, url: Url = None, namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """Delete a branch or a snapshot."""
    with MemoryForge(url, namespace=namespace) as forge:
        forge.versions.delete(name)
    report(f"Deleted {name!r}.", {"deleted": name}, as_json)


def _show(changes: Diff, as_json: bool, if_none: str) -> None:
    if as_json:
        print_json(asdict(changes))
        return
    if not changes:
        err.print(if_none)
    kinds = (("+", "green", changes.added), ("~", "yellow", changes.changed), ("-", "red", changes.removed))
    for sign, colour, ids in kinds:
        for id in ids:
            out.print(plain(f"{sign} {id}", colour), soft_wrap=True)
