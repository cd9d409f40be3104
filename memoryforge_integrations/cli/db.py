"""`memoryforge db`: commands on a whole database."""

from contextlib import closing
from typing import Annotated

import typer

from ..core import reembedding
from ..core.embeddings import embedder_for
from ..core.storage.store import Store
from .opening import EMBEDDINGS_HELP, embeddings_named
from .options import AsJson, Url, out, plain, print_json, progress_bar

commands = typer.Typer()
_db = typer.Typer(help="Look after the database.", no_args_is_help=True)
commands.add_typer(_db, name="db")


@_db.command()
def reembed(
    embeddings: Annotated[str, typer.Option(help=f"The new embedder: {EMBEDDINGS_HELP}")],
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Move every namespace to another embedder. The store stays in use; if cut short, run it again."""
    store = Store(url, embedder_for(embeddings_named(embeddings)), setup=True)
    with closing(store.database), progress_bar() as bar:
        task = bar.add_task("Embedding", total=None)
        embedded = reembedding.reembed(
            store, lambda done, total: bar.update(task, completed=done, total=total)
        )
    name = store.embedder.name if store.embedder else None
    if as_json:
        print_json({"embedder": name, "embedded": embedded})
    else:
        out.print(plain(f"The store now uses {name or 'keywords only'}. Memories embedded: {embedded:,}."))
