"""The `demo` command."""

import re
import tempfile
import uuid
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table
from rich.text import Text

from ..core.errors import InvalidInputError
from .open_store import Embeddings, open_forge
from .options import AsJson
from .output import err, out, plain, print_json, progress_bar

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from ..demo.runs import DemoResult

commands = typer.Typer()

_STAND_IN = "The model is a stand-in that applies whatever fix its prompt gives. For a real one, use --model."
_NO_KEY = re.compile(r"(?i)api[ _-]?key|credentials")


@commands.command()
def demo(
    model: Annotated[str | None, typer.Option(help="A name for init_chat_model, as PROVIDER:MODEL.")] = None,
    url: Annotated[
        str | None, typer.Option(help="Database URL or file. By default a temporary file.")
    ] = None,
    namespace: Annotated[str | None, typer.Option(help="Whose memory to use. By default a new one.")] = None,
    embeddings: Embeddings = None,
    as_json: AsJson = False,
) -> None:
    """Watch a LangChain agent fail once and never again, beside the same agent without memory."""
    from ..demo import deployment, runs  # Here, so that the other commands do not wait for LangChain.

    chat_model = _chat_model(model) if model else None
    namespace = namespace or f"demo-{uuid.uuid4().hex[:8]}"
    with tempfile.TemporaryDirectory() as folder, progress_bar() as progress:
        location = url or str(Path(folder, "demo.db"))
        each = runs.compare(
            chat_model or runs.stand_in(), lambda: open_forge(location, namespace, embeddings)
        )
        pairs = list(progress.track(each, total=runs.RUNS, description="Running the agents"))
    if as_json:
        print_json(
            {
                "task": deployment.TASK,
                "model": model if chat_model else "stand-in",
                "namespace": namespace,
                "with_memory": [asdict(run) for run, _ in pairs],
                "without_memory": [asdict(run) for _, run in pairs],
            }
        )
        return
    out.print(plain(f"Task: {deployment.TASK}", "bold"))
    out.print(plain(f"Model: {model}" if chat_model else _STAND_IN), end="\n\n")
    out.print(_table(pairs))
    for number, (run, _) in enumerate(pairs, 1):
        if run.written_memory_id:
            out.print(
                plain(f"\nRun {number} failed: {run.result}\nThe demo then taught: {deployment.ADVICE}")
            )
    remembering, forgetful = (sum(run.succeeded for run in side) for side in zip(*pairs, strict=True))
    total = len(pairs)
    out.print(
        plain(f"\nSucceeded: {remembering} of {total} with memory, {forgetful} of {total} without.", "bold")
    )
    if url:
        out.print(plain(f"The lesson is kept in the namespace {namespace}."))


def _chat_model(name: str) -> "BaseChatModel | None":
    """The named model, or None if there is no key for it."""
    from langchain.chat_models import init_chat_model

    try:
        model = init_chat_model(name)
        model.invoke("Say OK.")  # Some providers miss their key only at the first call.
    except Exception as error:
        if isinstance(error, ImportError) or not _NO_KEY.search(str(error)):
            raise InvalidInputError(f"The model {name} cannot be used: {error}") from error
        err.print(plain(f"There is no working key for {name}, so a stand-in model is used.", "yellow"))
        return None
    return model


def _table(pairs: "list[tuple[DemoResult, DemoResult]]") -> Table:
    table = Table("Run", "With MemoryForge", "Without", box=None, pad_edge=False, padding=(0, 2))
    for number, (remembering, forgetful) in enumerate(pairs, 1):
        table.add_row(str(number), _cell(remembering), _cell(forgetful))
    return table


def _cell(run: "DemoResult") -> Text:
    outcome = ("success", "green") if run.succeeded else ("failed ", "red")
    lines = [Text.assemble(outcome, " ", plain(str(run.strategy or "no attempt")))]
    lines += [plain(f"recalled {id}", "dim") for id in run.recalled_memory_ids]
    if run.written_memory_id:
        lines.append(plain(f"stored {run.written_memory_id}", "dim"))
    return Text("\n").join(lines)
