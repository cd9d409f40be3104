"""The options that every command shares."""

from typing import Annotated

import typer

from ..core.storage.db.urls import file_of
from .output import warn


def _note_a_new_file(url: str | None) -> str | None:
    """Say when a file is about to be created, or a mistyped path would look like an empty memory."""
    if url and (file := file_of(url)) and not file.exists():
        warn(f"Note: there is no store at {file} yet.")
    return url


_URL_HELP = "Database URL or file. By default $MEMORYFORGE_URL, else ./memoryforge.db."

Url = Annotated[str | None, typer.Option(help=_URL_HELP, callback=_note_a_new_file)]
UncheckedUrl = Annotated[str | None, typer.Option(help=_URL_HELP)]
Namespace = Annotated[str, typer.Option(help="Whose memory to use.")]
Branch = Annotated[str, typer.Option(help="The branch to use, or a snapshot to read.")]
IntoBranch = Annotated[str, typer.Option(help="The branch to write to.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
