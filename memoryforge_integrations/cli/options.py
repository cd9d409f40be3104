"""The options and the output that every command shares."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress
from rich.text import Text

from ..core.storage import urls


def _note_a_new_file(url: str | None) -> str | None:
    """A mistyped path would otherwise pass for an empty memory."""
    address = urls.resolve(url) if url else None
    is_file = address is not None and address.get_backend_name() == "sqlite" and not address.query
    if address and is_file and address.database != ":memory:" and not Path(address.database or "").exists():
        err.print(plain(f"Note: there is no store at {address.database} yet.", "yellow"), soft_wrap=True)
    return url


Url = Annotated[
    str | None,
    typer.Option(
        help="Database URL or file. By default $MEMORYFORGE_URL, else ./memoryforge.db.",
        callback=_note_a_new_file,
    ),
]
Namespace = Annotated[str, typer.Option(help="Whose memory to use.")]
Branch = Annotated[str, typer.Option(help="The branch to use, or a snapshot to read.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

out = Console(highlight=False)
err = Console(highlight=False, stderr=True)

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str, style: str = "") -> Text:
    """Stored text for the terminal, where neither markup nor escape codes in it take effect."""
    return Text(_CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text), style=style)


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2, default=lambda instant: instant.isoformat()))


def progress_bar() -> Progress:
    return Progress(console=err, transient=True, disable=not err.is_terminal)
