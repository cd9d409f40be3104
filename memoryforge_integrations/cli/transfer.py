"""`memoryforge export`, `import` and `copy`."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from ..core.errors import InvalidInputError
from ..core.storage.admin.dump import open_dump
from ..core.storage.admin.dump_rows import DumpRecord, DumpRow
from ..core.storage.rows.branch import MAIN
from ..transfer import detect_format, export_format, write_rows
from ..transfer.load import LoadReport, load
from .open_store import Embeddings
from .open_transfer import are_one, open_destination, open_source
from .options import AsJson, IntoBranch, Url
from .output import out, plain, print_json, progress_bar, warn

commands = typer.Typer()

OneNamespace = Annotated[str | None, typer.Option(help="Only this namespace. By default all of them.")]
OneBranch = Annotated[
    str | None, typer.Option(help="Only this branch or snapshot, which arrives as main. By default all.")
]
Replace = Annotated[
    bool, typer.Option("--replace", help="Make each namespace exactly the source's, deleting all else in it.")
]

_NAMESPACES_SHOWN = 5


@commands.command()
def export(
    file: Annotated[Path, typer.Argument(help="A JSON Lines file. A name that ends in .gz is compressed.")],
    url: Url = None,
    namespace: OneNamespace = None,
    branch: OneBranch = None,
    as_json: AsJson = False,
) -> None:
    """Write memories, links, lessons, outcomes, branches and snapshots to a file."""
    with open_source(url) as store, open_dump(store, namespace, branch) as dump, progress_bar() as bar:
        rows = dump.size()
        export_format.write(file, dump.source, _shown(bar, "Exporting", dump.records(), rows))
    if as_json:
        print_json({"file": str(file), "namespaces": dump.namespaces, "rows": rows})
    else:
        out.print(plain(f"Exported {rows:,} rows of {_listed(dump.namespaces)} to {file}."), soft_wrap=True)


@commands.command("import")
def import_(
    file: Annotated[
        str,
        typer.Argument(
            help="An export, a CSV or JSON Lines file of facts, mem0's memories, a better-memory file, or "
            "the URL of a database with an agent_memories table."
        ),
    ],
    url: Url = None,
    namespace: Annotated[
        str | None,
        typer.Option(
            help="Where to put it. By default where the source has it, else 'default'. Each of mem0's users "
            "gets NAMESPACE/USER, or what a pattern such as 'people/{user}' gives."
        ),
    ] = None,
    text_column: Annotated[
        str | None, typer.Option(help="The column or key that has the text, in a file of facts.")
    ] = None,
    branch: IntoBranch = MAIN,
    embeddings: Embeddings = None,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Bring memories in. All of the input is checked first, and a second run adds nothing twice."""
    with detect_format.opened(file, namespace, text_column) as found, progress_bar() as bar:
        if replace and found.source is None:
            raise InvalidInputError("--replace is only for files that `memoryforge export` wrote.")
        if replace and branch != MAIN:
            raise InvalidInputError("--replace replaces a whole namespace, so it cannot go with --branch.")
        checking = bar.add_task("Checking", total=None)
        namespaces, rows = found.checked()
        bar.remove_task(checking)
        with open_destination(url, embeddings, found.source.embedder if found.source else None) as store:
            write_rows.require_writable(store, namespaces, branch)
            restate = found.format in detect_format.FACTS
            records = _shown(bar, "Importing", found.records(), rows)
            report = load(store, records, found.source, branch_name=branch, replace=replace, restate=restate)
    report.notes += found.notes
    _report("Imported", report, as_json)


@commands.command()
def copy(
    to: Annotated[str, typer.Option(help="The destination's URL or file.")],
    url: Url = None,
    namespace: OneNamespace = None,
    branch: OneBranch = None,
    embeddings: Embeddings = None,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Copy a database into another, with branches and snapshots. Run it again to resume or catch up."""
    with (
        open_source(url) as origin,
        open_dump(origin, namespace, branch) as dump,
        open_destination(to, embeddings, dump.source.embedder) as store,
        progress_bar() as bar,
    ):
        if are_one(origin, store):
            raise InvalidInputError("The source and the destination are the same database.")
        records = _shown(bar, "Copying", dump.records(), dump.size())
        report = load(store, records, dump.source, delete_missing=True, replace=replace)
    _report("Copied", report, as_json)


def _shown(bar: Progress, verb: str, records: Iterable[DumpRecord], rows: int) -> Iterator[DumpRecord]:
    task = bar.add_task(verb, total=rows)
    for record in records:
        yield record
        bar.advance(task, isinstance(record, DumpRow))


def _report(verb: str, report: LoadReport, as_json: bool) -> None:
    if as_json:
        print_json(asdict(report))
        return
    counts = {name: n for name, n in asdict(report).items() if isinstance(n, int) and (n or name == "added")}
    summary = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    out.print(plain(f"{verb} into {_listed(report.namespaces)}. Rows: {summary}."), soft_wrap=True)
    for note in report.notes:
        warn(note)


def _listed(namespaces: list[str]) -> str:
    if not 0 < len(namespaces) <= _NAMESPACES_SHOWN:
        return f"{len(namespaces):,} namespaces"
    return f"the namespace{'s' * (len(namespaces) > 1)} {', '.join(map(repr, namespaces))}"
