"""The commands on memories: `remember`, `recall`, `history`, `why` and `forget`."""

import json
import sys
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any

import typer
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from ..core.errors import InvalidInputError
from ..core.forge import MemoryForge
from ..core.records import Explanation, Memory, SearchMode, with_steps
from ..core.search.why import RELEVANCE_FLOOR
from .open_store import Embeddings, open_forge, open_to_search
from .options import AsJson, Branch, Namespace, Url
from .output import err, out, plain, print_json, report, shortened

commands = typer.Typer()

Query = Annotated[str, typer.Argument(help="What to look for.")]
Filter = Annotated[
    str | None, typer.Option(metavar="JSON", help='A condition on metadata, as in \'{"team": "red"}\'.')
]

_TIME = "ISO-8601"
_SHOWN_CHARACTERS = 300


@commands.command()
def remember(
    text: Annotated[
        str, typer.Argument(help="A fact, an event, or a procedure's name. - reads standard input.")
    ],
    id: Annotated[str | None, typer.Option(help="Replaces the memory with this id, if there is one.")] = None,
    kind: Annotated[str, typer.Option(help="semantic, episodic or procedural.")] = "semantic",
    metadata: Annotated[str | None, typer.Option(metavar="JSON", help="An object, for filters.")] = None,
    ttl: Annotated[float | None, typer.Option(metavar="SECONDS", help="How long it lasts.")] = None,
    link: Annotated[
        list[str] | None, typer.Option(metavar="RELATION=ID", help="A link to another memory. Repeatable.")
    ] = None,
    step: Annotated[list[str] | None, typer.Option(help="A procedure's step. Repeatable.")] = None,
    created_at: Annotated[
        str | None, typer.Option(metavar=_TIME, help="When it happened; local time if it names no zone.")
    ] = None,
    replaces: Annotated[str | None, typer.Option(metavar="ID", help="The fact that this one ends.")] = None,
    pinned: Annotated[bool, typer.Option("--pinned", help="Show it to an agent in every turn.")] = False,
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = "main",
    embeddings: Embeddings = None,
    as_json: AsJson = False,
) -> None:
    """Store a memory and print its id."""
    options: dict[str, Any] = {
        "metadata": _json_of(metadata, "--metadata"),
        "links": [_link_of(each) for each in link or []],
        "created_at": _instant_of(created_at, "--created-at"),
        "replaces": replaces,
        "pinned": pinned,
    }
    if text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace").strip()
    with open_forge(url, namespace, embeddings, branch) as forge:
        stored = forge.remember(text, id=id, kind=kind, ttl=ttl, steps=step or (), **options)
    report(stored, {"id": stored}, as_json)


@commands.command()
def recall(
    query: Query,
    k: Annotated[int, typer.Option("-k", "--k", help="How many to show at most.")] = 5,
    mode: Annotated[SearchMode, typer.Option(help="By meaning, by keywords, or both.")] = "hybrid",
    kind: Annotated[str | None, typer.Option(help="One kind only; failure searches lessons.")] = None,
    filter: Filter = None,
    min_score: Annotated[float | None, typer.Option(help="Leave out what scores less.")] = None,
    hops: Annotated[int, typer.Option(help="Let matches lift memories this many links away.")] = 0,
    since: Annotated[str | None, typer.Option(metavar=_TIME, help="Only from this time on.")] = None,
    until: Annotated[str | None, typer.Option(metavar=_TIME, help="Only from before this time.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar=_TIME, help="Search what held at this time.")] = None,
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = "main",
    embeddings: Embeddings = None,
    as_json: AsJson = False,
) -> None:
    """Find the memories that best answer a query."""
    condition = _json_of(filter, "--filter")
    times: dict[str, Any] = {
        "since": _instant_of(since, "--since"),
        "until": _instant_of(until, "--until"),
        "as_of": _instant_of(as_of, "--as-of"),
    }
    with open_to_search(url, namespace, embeddings, branch) as forge:
        matches = forge.recall(
            query, k=k, mode=mode, kind=kind, filter=condition, min_score=min_score, hops=hops, **times
        )
    if as_json:
        print_json([asdict(match) for match in matches])
    elif not matches:
        err.print("Nothing found.")
    else:
        table = Table("Score", "Kind", box=None, pad_edge=False)
        table.add_column("Memory", overflow="fold")
        for match in matches:
            table.add_row(f"{match.score:.2f}", plain(match.memory.kind), _shown(match.memory, match.excerpt))
        out.print(table)


@commands.command()
def history(
    id: Annotated[str, typer.Argument(help="The id of any version of a fact.")],
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = "main",
    as_json: AsJson = False,
) -> None:
    """Show the versions of a fact, the oldest first."""
    with open_to_search(url, namespace, None, branch) as forge:
        versions = forge.history(id)
    if not versions:
        raise InvalidInputError(f"There is no memory {id!r}.")
    if as_json:
        print_json([asdict(each) for each in versions])
        return
    table = Table("From", box=None, pad_edge=False)
    table.add_column("Memory", overflow="fold")
    for each in versions:
        table.add_row(_local(each.valid_from), _shown(each))
    out.print(table)


@commands.command()
def why(
    query: Query,
    hops: Annotated[int, typer.Option(help="How many links to follow.")] = 2,
    min_score: Annotated[float, typer.Option(help="The least score to start from.")] = RELEVANCE_FLOOR,
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = "main",
    embeddings: Embeddings = None,
    as_json: AsJson = False,
) -> None:
    """Show the best matches and what they are linked with, as a tree."""
    with open_to_search(url, namespace, embeddings, branch) as forge:
        explanation = forge.why(query, hops=hops, min_score=min_score)
    if as_json:
        print_json(asdict(explanation))
    elif not explanation.nodes:
        err.print("Nothing relevant found.")
    else:
        out.print(_tree_of(query, explanation))
        if explanation.truncated:
            err.print("Cut short: more is linked than is shown.")


@commands.command()
def forget(
    ids: Annotated[list[str] | None, typer.Argument(help="The memories' ids.")] = None,
    filter: Filter = None,
    purge: Annotated[bool, typer.Option("--purge", help="Erase from every branch and snapshot.")] = False,
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = "main",
    as_json: AsJson = False,
) -> None:
    """Delete memories, with their links, by id or by filter."""
    condition = _json_of(filter, "--filter")
    if not ids and not condition:
        raise InvalidInputError("Give the ids to forget, or a --filter that is not empty.")
    with MemoryForge(url, namespace=namespace, branch=branch) as forge:
        forgotten = forge.forget(ids or None, filter=condition, purge=purge)
    if as_json:
        print_json({"forgotten": forgotten})
    else:
        elsewhere = " here, and erased what matched on every branch and snapshot" if purge else ""
        out.print(f"Forgot {forgotten:,} {'memory' if forgotten == 1 else 'memories'}{elsewhere}.")


def _json_of(text: str | None, option: str) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{option} is not JSON: {error}") from None


def _link_of(text: str) -> tuple[str, str]:
    relation, equals, target = text.partition("=")
    if not equals:
        raise InvalidInputError(f"--link takes RELATION=ID, as in caused_by=ticket-7, not {text!r}.")
    return target, relation


def _instant_of(text: str | None, option: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).astimezone() if text else None
    except (ValueError, OverflowError):
        raise InvalidInputError(f"{option} takes a time such as 2026-03-01T09:30, not {text!r}.") from None


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def _shown(memory: Memory, excerpt: str | None = None) -> Text:
    text = excerpt or shortened(with_steps(memory), _SHOWN_CHARACTERS)
    ended = f" (until {_local(memory.valid_until)})" if memory.valid_until else ""
    return Text.assemble(plain(text), plain(ended, "yellow"), "  ", plain(f"[{memory.id}]", "dim"))


def _tree_of(query: str, explanation: Explanation) -> Tree:
    """Each memory appears once, under the first that links with it. Its other links show only an id."""
    root = Tree(plain(query, "bold"))
    branches: dict[str, Tree] = {}
    for node in explanation.nodes:
        id, label = node.memory.id, Text.assemble(f"{node.score:.2f} ", _shown(node.memory))
        branch = root.add(label) if node.hop == 0 else None
        for edge in explanation.edges:
            if edge.target == id and edge.source in branches:
                parent, arrow = branches[edge.source], plain(f"{edge.relation} -> ", "cyan")
            elif edge.source == id and edge.target in branches:
                parent, arrow = branches[edge.target], plain(f"<- {edge.relation} ", "cyan")
            else:
                continue
            added = parent.add(Text.assemble(arrow, plain(f"[{id}]", "dim") if branch else label))
            branch = branch or added
        branches[id] = branch or root.add(label)
    return root
