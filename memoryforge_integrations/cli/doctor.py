"""The `doctor` command."""

from dataclasses import asdict
from typing import Annotated

import typer
from rich.table import Table
from rich.text import Text

from ..core.doctor import examine
from .open_store import Embeddings, embeddings_named, name_for
from .options import AsJson, UncheckedUrl
from .output import out, plain, print_json

commands = typer.Typer()

_STYLES = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": "dim"}


@commands.command()
def doctor(
    url: UncheckedUrl = None,
    namespace: Annotated[str, typer.Option(help="A scratch namespace is made beside this one.")] = "default",
    embeddings: Embeddings = None,
    as_json: AsJson = False,
) -> None:
    """Check the connection, the schema, the grants, the embedder and search. Exits with 1 on a failure."""
    findings = examine(url, namespace, lambda theirs: embeddings_named(embeddings or name_for(theirs)))
    healthy = all(finding.status != "failed" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": [asdict(finding) for finding in findings]})
    else:
        table = Table(box=None, show_header=False, pad_edge=False)
        table.add_column(no_wrap=True)
        table.add_column(no_wrap=True)
        table.add_column(overflow="fold")
        for each in findings:
            lines = Text("\n").join(filter(None, [plain(each.detail), plain(each.remedy, "bold")]))
            table.add_row(plain(each.status, _STYLES[each.status]), each.check, lines)
        out.print(table)
    raise typer.Exit(0 if healthy else 1)
