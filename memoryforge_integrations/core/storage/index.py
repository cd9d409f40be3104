"""What a search asks of a branch. SQLite answers from a mirror in the process, and servers in SQL."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from ..embeddings import Vectors
from ..filters import Selection
from .branch import Reader
from .vectors import VectorTable


class Index(Protocol):
    def nearest(
        self, reader: Reader, table: VectorTable, query: Vectors, selection: Selection, count: int
    ) -> dict[str, float]:
        """The cosines of the `count` nearest memories. There are fewer only if the selection has fewer."""

    def cosines(
        self, reader: Reader, table: VectorTable, query: Vectors, ids: Sequence[str]
    ) -> dict[str, float]:
        """The cosines of those of these memories that have a vector."""

    def frequencies(self, reader: Reader, terms: Sequence[str]) -> tuple[int, list[int]]:
        """How many readable memories there are, of any kind, and how many of them hold each term."""

    def covering(
        self, reader: Reader, weights: Mapping[str, int], selection: Selection, count: int
    ) -> list[str]:
        """The `count` memories that hold the greatest weight of terms, the shorter first among equals."""
