"""The `ui` command."""

import importlib.util
import secrets
import socket
import webbrowser
from typing import Annotated

import typer

from .. import _extras
from ..core.errors import InvalidInputError, MemoryForgeError
from ..core.forge import MemoryForge, handle_of
from ..core.maintenance import reembed
from .open_store import Embeddings, open_to_search
from .options import Branch, Namespace, Url
from .output import out, plain

commands = typer.Typer()

_LOOPBACK = "127.0.0.1"


@commands.command()
def ui(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 for any.")] = 8765,
    browser: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = "main",
    embeddings: Embeddings = None,
) -> None:
    """Look through lessons, memories and branches in a browser."""
    if not all(map(importlib.util.find_spec, ("fastapi", "uvicorn"))):
        raise MemoryForgeError(_extras.advice("ui", "The inspector"))
    import uvicorn

    from ..inspector.app import create_app

    with _listener(port) as listener, open_to_search(url, namespace, embeddings) as forge:
        forge.versions.at(branch)  # A mistyped name is better reported here than on the page.
        token, database = secrets.token_urlsafe(24), handle_of(forge).store.database.description
        app = create_app(
            forge, token=token, database=database, branch=branch, before_adding=lambda: _adopt(forge)
        )
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        out.print(plain(f"Inspecting {database}. Ctrl+C stops it.\n{address}"), soft_wrap=True)
        if browser:
            webbrowser.open(address)
        # No access log, which would repeat the token and every search.
        config = uvicorn.Config(app, log_level="warning", access_log=False, lifespan="off", ws="none")
        uvicorn.Server(config).run([listener])


def _adopt(forge: MemoryForge) -> None:
    """The first memory that a person adds chooses the store's embedder, as `remember` would."""
    if (store := handle_of(forge).store).vectors.active() is None:
        reembed.adopt(store.database, store.embedder)


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InvalidInputError(
            f"Port {port} cannot be used: {error.strerror}. Choose one with --port."
        ) from None
