"""What a search asks of a branch. A mirror answers in the process, and a server also in SQL."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from ...filters import Selection
from ..rows.branch import Reader
from .measuring import Found, Probe


class Index(Protocol):
    def nearest(self, reader: Reader, probe: Probe, selection: Selection, count: int) -> list[Found]:
        """The `count` nearest memories, nearest first. There are fewer only if the selection has fewer."""

    def measured(self, reader: Reader, probe: Probe | None, ids: Sequence[str]) -> list[Found]:
        """Those of these memories that are readable, nearest first."""

    def frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        """How many readable memories there are, of any kind, and how many of them hold each term."""

    def covering(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        """The `count` memories that hold the greatest weight of terms, the shorter first among equals."""
