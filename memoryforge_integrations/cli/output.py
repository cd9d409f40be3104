"""How every command prints: text, JSON and progress."""

import json
import re
from typing import Any

import typer
from rich.console import Console
from rich.progress import Progress
from rich.text import Text

out = Console(highlight=False)
err = Console(highlight=False, stderr=True)

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str, style: str = "") -> Text:
    """Stored text for the terminal, where neither markup nor escape codes in it take effect."""
    return Text(_CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text), style=style)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "\N{HORIZONTAL ELLIPSIS}"


def report(message: str, facts: Any, as_json: bool) -> None:
    """One line for a person, or the same facts for a program."""
    if as_json:
        print_json(facts)
    else:
        out.print(plain(message), soft_wrap=True)


def warn(message: str) -> None:
    err.print(plain(message, "yellow"), soft_wrap=True)


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2, default=lambda instant: instant.isoformat()))


def progress_bar() -> Progress:
    return Progress(console=err, transient=True, disable=not err.is_terminal)
