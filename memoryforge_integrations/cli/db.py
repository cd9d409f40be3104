"""`memoryforge db`: commands on a whole database."""

from contextlib import closing
from typing import Annotated

import typer

from ..core.embeddings import embedder_for
from ..core.maintenance.reembed import adopt, reembed_store
from ..core.storage.db import grants, migrations
from ..core.storage.store import Store
from .open_store import EMBEDDINGS_HELP, Embeddings, embeddings_named, name_for
from .options import AsJson, Url
from .output import out, plain, print_json, progress_bar, report

commands = typer.Typer()
_db = typer.Typer(help="Look after the database.", no_args_is_help=True)
commands.add_typer(_db, name="db")


@_db.command()
def upgrade(url: Url = None, embeddings: Embeddings = None, as_json: AsJson = False) -> None:
    """Create or upgrade all tables, so that applications can open the store with setup=False."""
    store = Store(url, None, setup=True)
    with closing(store.database) as database:
        active = store.vectors.active()
        if active is None or embeddings is not None:
            embedder = embedder_for(embeddings_named(embeddings or name_for(None)))
            embedder_id = adopt(database, embedder)
        else:
            embedder_id = active.embedder_id
        if active:
            store.vectors.create_table(active)  # Its index, if an earlier release or pgvector made none.
        grants.settle(database, [])
    version = len(migrations.MIGRATIONS)
    facts = {"format": version, "embedder": embedder_id.name, "dimensions": embedder_id.dimensions}
    report(f"{database.description} is at format {version}, for {embedder_id}.", facts, as_json)


@_db.command("grants")
def grants_(
    role: Annotated[str, typer.Argument(help="The application's role, spelled as the server has it.")],
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Print the SQL that lets a role read and write the store, but not change its schema."""
    with closing(Store(url, None, setup=False).database) as database:
        statements = grants.grant_statements(database, role)
    if as_json:
        print_json(statements)
    else:
        typer.echo("".join(f"{statement};\n" for statement in statements), nl=False)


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
        embedded = reembed_store(store, lambda done, total: bar.update(task, completed=done, total=total))
    name = store.embedder.name if store.embedder else None
    if as_json:
        print_json({"embedder": name, "embedded": embedded})
    else:
        out.print(plain(f"The store now uses {name or 'keywords only'}. Memories embedded: {embedded:,}."))
