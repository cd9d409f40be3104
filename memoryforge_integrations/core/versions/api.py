"""`forge.versions`: snapshots, forks, rollback, diff and merge."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Generic, TypeVar, get_args

from ..errors import InvalidInputError, ReadOnlyError
from ..storage.db import tables
from ..storage.rows import lineage, memories, old_versions
from ..storage.rows.branch import MAIN, Branch, Reader
from ..storage.rows.lineage import Editor
from ..util import clock
from ..util.async_twins import in_thread
from ..validation import checked_choice, checked_text
from .diff import Diff, between
from .merge import OnConflict, merge
from .three_way import Merger

Forge = TypeVar("Forge")
T = TypeVar("T")

_MAX_NAME_BYTES = 200


@dataclass(frozen=True, slots=True)
class Version:
    """A branch or a snapshot, with the name that it was made from."""

    name: str
    is_snapshot: bool
    parent: str
    created_at: datetime


class _DryRunError(Exception):
    """Carries a merge's result out of its transaction, which is thereby rolled back."""

    def __init__(self, diff: Diff) -> None:
        self.diff = diff


class Versions(Generic[Forge]):
    """The branches and snapshots of one namespace. They share one set of names."""

    def __init__(
        self,
        branch: Branch,
        view: Callable[[Branch], Forge],
        merger: Merger,
        store_queued: Callable[[], None],
    ) -> None:
        self._branch, self._view, self._merger = branch, view, merger
        self._store_queued = store_queued

    def snapshot(self, name: str) -> None:
        """Keep this branch as it is now, under a new name. Nothing is copied."""
        self._create(checked_name(name), frozen=True)

    def fork(self, name: str) -> Forge:
        """Start a new branch from here, and return it. Nothing is copied."""
        self._create(checked_name(name), frozen=False)
        return self._view(self._named(name))

    def snapshots(self) -> list[str]:
        """The names of the namespace's snapshots, the oldest first."""
        return [each.name for each in self.listed() if each.is_snapshot]

    def branches(self) -> list[str]:
        """The names of the namespace's branches, the oldest first."""
        return [MAIN, *(each.name for each in self.listed() if not each.is_snapshot)]

    def listed(self) -> list[Version]:
        """Every snapshot, and every branch but `main`; the oldest first."""
        names = self._named(MAIN).read(lineage.listed)
        return [Version(each.name, each.frozen, each.parent, each.created_at) for each in names]

    def at(self, name: str) -> Forge:
        """A read-only view of a snapshot or a branch."""
        return self._view(replace(self._existing(name), read_only=True))

    def checkout(self, name: str) -> Forge:
        """Another branch, sharing this one's connections. The forge that was asked stays where it is."""
        return self._view(self._existing(name))

    def rollback(self, name: str) -> str:
        """Make this branch what the snapshot was. Returns the name of a new snapshot that undoes this."""
        checked_name(name)
        token = secrets.token_hex(4)
        undo = f"before-rollback-{clock.now():%Y%m%d-%H%M%S}-{token}"

        def move(editor: Editor) -> None:
            self._branch.require_writable(editor.open(self._branch.name).head)
            if not (target := editor.open(name).head).frozen:
                raise InvalidInputError(
                    f"{name!r} is a branch, and a rollback needs a snapshot. Take one there, or merge it."
                )
            if _claim(editor, undo, token, frozen=True):
                editor.create(undo, editor.seal(self._branch.name), frozen=True)
                editor.restart(target.layers)

        self._edit(move)
        return undo

    def diff(self, name: str) -> Diff:
        """The memories and lessons that are added, changed or removed on the way from here to there."""
        other = self._named(name)

        def compare(here: Reader) -> Diff:
            there = other.reader(here.connection)
            ids = sorted(
                old_versions.written_between(here, tables.memories, here.head.layers, there.head.layers)
            )
            return between(memories.fetch(here, ids), memories.fetch(there, ids))

        return self._branch.read(compare)

    def merge(self, name: str, *, on_conflict: OnConflict = "error", dry_run: bool = False) -> Diff:
        """Bring in what a branch or snapshot did since the two parted, and return what changed here.

        Args:
            on_conflict: What to do if both changed a memory, and differently: raise `MergeConflictError`
                and change nothing (`error`), keep this branch's (`ours`), or take the other's (`theirs`).
            dry_run: Return or raise the same, and change nothing.
        """
        checked_choice(on_conflict, get_args(OnConflict), "on_conflict")
        if checked_name(name) == self._branch.name:
            raise InvalidInputError(f"{name!r} cannot be merged into itself. Merge it from the other branch.")

        def work(editor: Editor) -> Diff:
            diff = merge(editor, name, on_conflict, self._merger)
            if dry_run:
                raise _DryRunError(diff)
            return diff

        try:
            return self._edit(work)
        except _DryRunError as rolled_back:
            return rolled_back.diff

    def delete(self, name: str) -> None:
        """Delete a branch or a snapshot. The next `expire()` reclaims what only it could see."""
        if checked_name(name) == MAIN:
            raise InvalidInputError("The branch 'main' cannot be deleted. clear() empties it.")
        if self._branch.read_only:
            raise ReadOnlyError(f"This view of {self._branch.name!r} is read-only. Use checkout() to delete.")
        found = False

        def remove(editor: Editor) -> None:
            nonlocal found
            if not found:  # If a retry finds it gone, the first attempt did commit.
                editor.open(name)
            found = True
            if children := lineage.children(editor, name):
                raise InvalidInputError(
                    f"{name!r} has child branches: {', '.join(map(repr, children))}. Delete those first."
                )
            editor.remove(name)

        self._edit(remove)

    asnapshot = in_thread(snapshot)
    afork = in_thread(fork)
    asnapshots = in_thread(snapshots)
    abranches = in_thread(branches)
    alisted = in_thread(listed)
    aat = in_thread(at)
    acheckout = in_thread(checkout)
    arollback = in_thread(rollback)
    adiff = in_thread(diff)
    amerge = in_thread(merge)
    adelete = in_thread(delete)

    def _create(self, name: str, *, frozen: bool) -> None:
        token = secrets.token_hex(8)

        def create(editor: Editor) -> None:
            if _claim(editor, name, token, frozen=frozen):
                editor.create(name, editor.seal(self._branch.name), frozen=frozen)

        self._edit(create)

    def _edit(self, work: Callable[[Editor], T]) -> T:
        self._store_queued()
        return lineage.edit(self._branch, work)

    def _named(self, name: str) -> Branch:
        return Branch(self._branch.database, self._branch.namespace, checked_name(name))

    def _existing(self, name: str) -> Branch:
        branch = self._named(name)
        return branch.read(lambda _: branch)


def checked_name(name: Any) -> str:
    return checked_text(name, "name of a branch or snapshot", max_bytes=_MAX_NAME_BYTES)


def _claim(editor: Editor, name: str, token: str, *, frozen: bool) -> bool:
    """Take the name. False if an earlier attempt of this very call did; if anyone else did, an error."""
    if name != MAIN and editor.claim(name, token, frozen=frozen):
        return True
    existing = lineage.named(editor, name)
    if existing and existing.token == token:
        return False
    kind = "snapshot" if existing and existing.frozen else "branch"
    raise InvalidInputError(f"There is already a {kind} named {name!r}. Choose another name.")
