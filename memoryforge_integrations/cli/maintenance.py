"""The commands that delete for good: `erase` and `expire`."""

from typing import Annotated

import typer

from ..core.errors import InvalidInputError
from ..core.forge import MemoryForge, handle_of
from ..core.records import namespace_of
from ..core.storage.admin import erasure
from ..core.storage.db import urls
from ..core.storage.rows import lineage
from .options import AsJson, UncheckedUrl
from .output import err, plain, report, warn

commands = typer.Typer()


@commands.command()
def erase(
    user: Annotated[str | None, typer.Option(help="Only this user. By default the whole namespace.")] = None,
    namespace: Annotated[
        str | None, typer.Option(help="The namespace. With --user it is 'default' unless you name another.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    url: UncheckedUrl = None,
    as_json: AsJson = False,
) -> None:
    """Erase one user, or a whole namespace, from every branch and snapshot. It cannot be undone."""
    if user is None and namespace is None:
        raise InvalidInputError("Name the --user to erase, or the --namespace to erase whole.")
    if user is not None and not user.strip():
        raise InvalidInputError("--user is empty, so nothing was erased.")
    with _opened(url, "default" if namespace is None else namespace) as forge:
        known, where = forge.namespaces(), handle_of(forge).store.database.description
        own = [] if user is None else [namespace_of(user, forge.namespace)]
        reached = [name for name in (forge.namespace, *own) if name in known]
        if not reached:
            raise _no_namespace(forge)
        what = _whole(forge) if user is None else _user(forge, user, own[0] in known)
        if not yes:
            for note in _left_by_erasing(forge, known) if user is None else ():
                warn(note)
            err.print(plain(f"This erases {what}, in {where}. It cannot be undone."), soft_wrap=True)
            typer.confirm("Erase?", abort=True, err=True)
        erased = forge.erase() if user is None else forge.erase(user=user)
    message = f"Erased {what}, in {where}. Memories and events: {erased:,}."
    facts = {"database": where, "namespaces": reached, "erased": erased}
    report(message if erased or user is None else f"Found nothing of {what}, in {where}.", facts, as_json)


@commands.command()
def expire(
    namespace: Annotated[
        str | None, typer.Option(help="Only this namespace. By default all of them.")
    ] = None,
    url: UncheckedUrl = None,
    as_json: AsJson = False,
) -> None:
    """Delete expired memories, old tool outcomes, and history that no branch or snapshot shows."""
    with _opened(url, "default" if namespace is None else namespace) as forge:
        names, where = forge.namespaces(), handle_of(forge).store.database.description
        if namespace is not None and namespace not in names:
            raise _no_namespace(forge)
        expired = {name: forge.scope(name).expire() for name in names if namespace in (None, name)}
    scope = f"the namespace {next(iter(expired))!r}" if len(expired) == 1 else f"{len(expired):,} namespaces"
    message = f"Reclaimed space in {scope} of {where}. Expired memories deleted: {sum(expired.values()):,}."
    report(message, {"database": where, "expired": expired}, as_json)


def _opened(url: str | None, namespace: str) -> MemoryForge:
    """A mistyped path must not look like a store in which all went well."""
    if (file := urls.file_of(urls.chosen(url))) and not file.exists():
        raise InvalidInputError(f"There is no store at {file}.")
    return MemoryForge(url, namespace=namespace)


def _no_namespace(forge: MemoryForge) -> InvalidInputError:
    where = handle_of(forge).store.database.description
    return InvalidInputError(f"{where} has no namespace {forge.namespace!r}.")


def _whole(forge: MemoryForge) -> str:
    others = len(handle_of(forge).branch.read(lineage.listed))
    versions = f" with its branches and snapshots ({others:,} besides main)" if others else ""
    return f"the whole namespace {forge.namespace!r}{versions}"


def _user(forge: MemoryForge, user: str, has_a_namespace: bool) -> str:
    own = f", and their own namespace {namespace_of(user, forge.namespace)!r}" if has_a_namespace else ""
    return f"the user {user!r} on every branch and snapshot of the namespace {forge.namespace!r}{own}"


def _left_by_erasing(forge: MemoryForge, known: list[str]) -> list[str]:
    notes, prefix = [], namespace_of("", forge.namespace)
    if below := sum(name.startswith(prefix) for name in known):
        notes.append(f"Namespaces that begin with {prefix!r} are others, and stay: {below:,}.")
    if records := handle_of(forge).branch.read(erasure.migrated_records):
        notes.append(f"Records that were migrated to AgentCore stay there: {records:,}.")
    return notes
