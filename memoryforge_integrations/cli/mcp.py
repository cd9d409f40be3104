"""The `mcp` commands, which an MCP client starts: in any folder, and with next to no environment."""

import functools
import importlib.util
import logging
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from .. import _extras
from ..core.errors import MemoryForgeError, StorageError
from ..core.experience.checking.verdict import DEFAULT_FALSE_ALARMS, HoldSettings
from ..core.forge import MemoryForge
from ..core.storage.db import urls
from ..core.util.digests import digest
from ..mcp._guard_thread import GuardThread
from ..mcp._relay import Relay
from ..mcp._session import Session
from .open_store import Embeddings, open_forge
from .options import IntoBranch, Namespace

logger = logging.getLogger("memoryforge")

commands = typer.Typer()
_mcp = typer.Typer(help="Memory for the clients of MCP servers.", no_args_is_help=True)
commands.add_typer(_mcp, name="mcp")

_OWN_FILE = "~/.memoryforge/memory.db"

Url = Annotated[
    str | None, typer.Option(help=f"Database URL or file. By default $MEMORYFORGE_URL, else {_OWN_FILE}.")
]


@_mcp.command(context_settings={"allow_interspersed_args": False})
def guard(
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="What starts the server, after `--`.")
    ],
    mode: Annotated[
        Literal["bounce", "block", "observe"], typer.Option(help="What happens to a risky call.")
    ] = "bounce",
    exclude: Annotated[
        list[str] | None, typer.Option(help="A tool that is never held or stored. May be repeated.")
    ] = None,
    user: Annotated[str | None, typer.Option(help="Who is asking, if people share the namespace.")] = None,
    k: Annotated[int, typer.Option("-k", min=0, help="Rules for each tool's description, at most.")] = 3,
    false_alarms: Annotated[
        float, typer.Option(help="The share of good calls that may be held.")
    ] = DEFAULT_FALSE_ALARMS,
    cooldown: Annotated[
        float | None, typer.Option(help="Seconds for which a first failure holds calls.")
    ] = None,
    url: Url = None,
    namespace: Annotated[
        str | None,
        typer.Option(help=f"Whose memory to use. By default 'default', and in {_OWN_FILE} one for COMMAND."),
    ] = None,
    branch: IntoBranch = "main",
) -> None:
    """Run a stdio MCP server behind the failure loop, so that its client does not repeat a mistake."""
    HoldSettings.checked(false_alarms, cooldown)  # A mistake in an option is no outage.
    _log_to_stderr()
    named = _named_store(url)
    chosen = namespace or ("default" if named else _namespace_for(command))
    relay = Relay(command)
    thread = GuardThread(
        # Nothing is embedded here, so no model is loaded, whichever the store has.
        lambda: MemoryForge(_location(named, chosen), namespace=chosen, branch=branch, embeddings=False),
        mode=mode,
        exclude=exclude or (),
        user=user or None,
        k=k,
        false_alarms=false_alarms,
        cooldown=cooldown,
    )
    status = relay.run(Session(thread))
    if not thread.close():
        logger.warning("The database did not answer, so the last outcomes may not be stored.")
        os._exit(status)  # An orderly exit would wait for it.
    raise typer.Exit(status)


@_mcp.command()
def serve(
    url: Url = None,
    namespace: Namespace = "default",
    branch: IntoBranch = "main",
    embeddings: Embeddings = None,
) -> None:
    """Offer the tools remember, recall, why and forget to an MCP client, over stdio."""
    if not importlib.util.find_spec("mcp"):
        raise MemoryForgeError(_extras.advice("mcp", "`mcp serve`"))
    from ..mcp._server import memory_server

    _log_to_stderr()
    with ExitStack() as stack:

        @functools.cache
        def opened() -> MemoryForge:
            location = _location(_named_store(url), namespace)
            return stack.enter_context(open_forge(location, namespace, embeddings, branch))

        memory_server(opened).run()


def _log_to_stderr() -> None:
    """A client keeps it in a file, beside what the server writes there."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("memoryforge: %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False


def _named_store(url: str | None) -> str | None:
    return url or os.environ.get("MEMORYFORGE_URL") or None


def _location(named: str | None, namespace: str) -> str:
    """The working folder is the client's choice, and often cannot be written to, so no default is in it."""
    if named is None:
        try:
            Path(_OWN_FILE).expanduser().parent.mkdir(mode=0o700, exist_ok=True)
        except (OSError, RuntimeError) as error:
            raise StorageError(f"{_OWN_FILE} cannot be made. Name a store with --url. {error}") from None
    location = named or _OWN_FILE
    logger.info("Opening namespace %s of %s.", namespace, urls.describe(urls.resolve(location)))
    return location


def _namespace_for(command: list[str]) -> str:
    """Two servers may each have a `search`, and what is wrong for one is right for the other."""
    # `python server.py` is another server in another folder.
    parts = [os.path.abspath(each) if os.path.exists(each) else each for each in command]  # noqa: PTH100, PTH110
    return f"mcp-{Path(command[0]).stem}-{digest(*map(ascii, parts))[:8]}"
