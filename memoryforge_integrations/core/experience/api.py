"""`forge.experience`: record outcomes, check calls, and recall lessons."""

from ..storage.branch import Branch
from ..storage.store import Store


class Experience:
    def __init__(self, store: Store, branch: Branch) -> None:
        self._store = store
        self._branch = branch
