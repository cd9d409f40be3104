"""The `stats` command."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer
from rich.table import Table

from ..core.display.tables import Cells, cells_of
from ..core.experience.stats.results import RuleStats, Stats, Uses
from ..core.forge import MemoryForge
from ..core.util import clock
from .options import AsJson, Branch, Namespace, Url
from .output import err, out, plain, print_json, shortened

commands = typer.Typer()

_SHOWN_DAYS = 14
_SHOWN_ROWS = 10
_SHOWN_CHARACTERS = 160
_THEN = {
    "worked": "worked",
    "failed": "failed",
    "unchanged_worked": "ran unchanged and worked",
    "unchanged_failed": "ran unchanged and failed",
    "other_tool": "went to another tool",
    "no_call": "led to no call",
}


def _start(text: str) -> datetime:
    try:
        if span := re.fullmatch(r"(\d+) ?(h|hours?|d|days?|w|weeks?)", text.strip().lower()):
            return clock.now() - int(span[1]) * timedelta(hours={"h": 1, "d": 24, "w": 168}[span[2][0]])
        instant = datetime.fromisoformat(text.strip())
    except (OverflowError, ValueError):
        raise typer.BadParameter("Give a span such as 12h, 7d or 4w, or a date such as 2026-03-31.") from None
    return instant if instant.tzinfo else instant.replace(tzinfo=UTC)


@commands.command()
def stats(
    since: Annotated[
        datetime | None,
        typer.Option(parser=_start, metavar="WHEN", help="A span such as 7d, or a date in UTC."),
    ] = None,
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = "main",
    as_json: AsJson = False,
) -> None:
    """Show failures, advice and holds by day, tool and rule and, with a holdout, whether memory helps."""
    with MemoryForge(url, namespace=namespace, branch=branch) as forge:
        found = forge.experience.stats(since)
    if as_json:
        print_json(asdict(found) | {"unfixed": [each.lesson_id for each in found.unfixed]})
    elif found.days or found.holdout:
        _print(found)
    else:
        err.print(plain(f"The namespace {namespace!r} has no calls{' in that time' if since else ' yet'}."))


def _print(found: Stats) -> None:
    period = f"From {found.since:%Y-%m-%d %H:%M} to {found.until:%Y-%m-%d %H:%M} UTC"
    out.print(plain(f"{period}: {found.failures:,} of {found.calls:,} calls failed."))
    for name, uses in (("Advice", found.advice), ("Holds", found.holds), ("Would have held", found.observed)):
        if uses.count:
            out.print(plain(f"{name}: {uses.count:,}, of which {_then(uses)}."))
    _section("Days", list(map(cells_of, found.days[-_SHOWN_DAYS:])), len(found.days))
    _section("Tools", list(map(cells_of, found.tools[:_SHOWN_ROWS])), len(found.tools))
    unfixed = found.unfixed
    fixed = [each for each in found.rules if each not in unfixed]
    _section("Rules", _rows(fixed), len(fixed))
    _section("No fix yet", _rows(unfixed), len(unfixed))
    if comparison := found.holdout:
        title = f"Holdout: {comparison.guarded_runs:,} runs guarded, {comparison.held_out_runs:,} held out"
        effects = [cells_of(each) for each in comparison.effects if each.guarded or each.held_out]
        _section(title, effects, len(effects))
        out.print(plain(f"\n{comparison.summary}", "bold"))
    else:
        out.print(plain("\nTo measure whether memory helps, give the guard holdout=0.1.", "dim"))


def _then(uses: Uses) -> str:
    return ", ".join(f"{count:,} {words}" for name, words in _THEN.items() if (count := getattr(uses, name)))


def _rows(rules: Sequence[RuleStats]) -> list[Cells]:
    def described(rule: RuleStats) -> Iterable[str]:
        yield shortened(rule.rule or rule.error, _SHOWN_CHARACTERS)
        yield from [f"Of its holds, {_then(rule.holds)}."] if rule.holds.count else []
        yield f"[{rule.lesson_id}{'' if rule.active else ', inactive'}]"

    return [
        {
            "Failures": each.failures,
            "Advice": each.advice.count,
            "Holds": each.holds.count,
            "Tool": each.tool,
            "Lesson": "\n".join(described(each)),
        }
        for each in rules[:_SHOWN_ROWS]
    ]


def _section(title: str, rows: Sequence[Cells], total: int) -> None:
    if not rows:
        return
    table = Table(box=None, pad_edge=False)
    for name, value in rows[0].items():
        table.add_column(name, justify="right" if isinstance(value, int) else "left", overflow="fold")
    for row in rows:
        table.add_row(*(plain(f"{cell:,}" if isinstance(cell, int) else str(cell)) for cell in row.values()))
    rest = f" ({len(rows)} of {total:,}; --json has all)" if total > len(rows) else ""
    out.print(plain(f"\n{title}{rest}", "bold"), table)
