"""The `memoryforge` command."""

import io
import sys

import typer

from ..core.errors import MemoryForgeError
from . import (
    agentcore,
    db,
    demo,
    doctor,
    experience,
    logs,
    maintenance,
    mcp,
    memories,
    stats,
    transfer,
    ui,
    versions,
)
from .output import err, plain

app = typer.Typer(
    help="Memory that keeps an agent from making the same mistake twice.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They print local variables, a database URL among them.
)
app.add_typer(demo.commands)
app.add_typer(logs.commands)
app.add_typer(experience.commands)
app.add_typer(stats.commands)
app.add_typer(memories.commands)
app.add_typer(maintenance.commands)
app.add_typer(versions.commands)
app.add_typer(transfer.commands)
app.add_typer(mcp.commands)
app.add_typer(agentcore.commands)
app.add_typer(db.commands)
app.add_typer(doctor.commands)
app.add_typer(ui.commands)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show every stored text.
    try:
        app()
    except MemoryForgeError as error:
        message = str(error).replace("as embeddings=,", "as --embeddings MODULE:NAME,")
        err.print(plain(f"Error: {message}", "red"), soft_wrap=True)
        raise SystemExit(1) from None
