"""Cutting text into sentences, and into pieces of a bounded size."""

import re
from collections.abc import Iterator

# A mark with no space after it is part of a URL or a number, except in a script that has no spaces.
_BREAK = re.compile(r"(?<=[.!?\u061f]\s)(?=\S)|(?<=[\n\u3002\uff01\uff1f])(?!\s)")


def sentences_of(text: str) -> list[str]:
    """Each keeps the space that follows it, so that together they are the text."""
    return [each for each in _BREAK.split(text) if each]


def pieces_of(text: str, max_bytes: int) -> Iterator[str]:
    """The whole text in pieces that end with a sentence or, failing that, with a word."""
    data, start = text.encode(), 0
    while start < len(data):
        piece = data[start : start + max_bytes].decode(errors="ignore")
        if start + max_bytes < len(data):
            ends = len(piece) - len(sentences_of(piece)[-1]), piece.rfind(" ") + 1, len(piece)
            piece = piece[: next(end for end in ends if end > len(piece) // 2)]
        yield piece
        start += len(piece.encode())
