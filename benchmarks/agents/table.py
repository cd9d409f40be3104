"""Scores as the rows of a Markdown table."""

from dataclasses import astuple

from .attempts import Score

HEADER = """\
| World | Arm | Tasks | Success | Right first time | Wrong actions | Prompt tokens |
|---|---|--:|--:|--:|--:|--:|"""


def row(world: str, arm: str, score: Score) -> str:
    return f"| {world} | {arm} | {' | '.join(f'{number:,}' for number in astuple(score))} |"
