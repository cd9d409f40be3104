"""One run of `memoryforge agentcore migrate`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from ...core.errors import InvalidInputError
from ...core.storage.admin import sync_ledger
from ...core.storage.admin.sync_ledger import Ledger, run_lock
from ...core.storage.db.database import Database
from ...core.storage.rows import lineage
from ...core.storage.rows.branch import MAIN, Branch
from . import memory_resource
from .errors import UnansweredError
from .expected_records import ExpectedRecords
from .record_api import Records
from .report import Failure, Report
from .sync import Sync

LOCK = "agentcore"

Progress = Callable[[str, int], None]  # Takes what is being done, and how many more records it was done to.


@dataclass(frozen=True)
class AgentCoreMigration:
    database: Database
    namespace: str | None
    branch: str
    kinds: Collection[str] | None
    memory_id: str | None
    restart: bool

    def plan(self) -> Report:
        """What the ledger alone expects a run to do. It calls no AWS service and writes nothing."""
        targets = sorted({target for target, _ in sync_ledger.scopes(self.database)})
        if self.memory_id:
            targets = [memory_resource.plain_id(self.memory_id)]
        else:
            targets = [target for target in targets if target.rpartition("-")[0] == memory_resource.NAME]
        if len(targets) > 1:
            raise InvalidInputError(f"The ledger knows {' and '.join(targets)}. Choose one with --memory-id.")
        report = Report(target := next(iter(targets), None))
        for namespace in self._namespaces(target):
            lines = Ledger(self.database, target, namespace).lines() if target else {}
            for wanted in (expected := self._expected(namespace, target)):
                if (line := lines.get(wanted.part.key)) is None:
                    report.created += 1
                elif self.restart or line.hash != wanted.part.hash:
                    report.updated += 1
                else:
                    report.skipped += 1
            report.retired += sum(map(expected.has_dropped, lines.values()))
            report.failures += [Failure(namespace, *unfit) for unfit in expected.unfit.items()]
        return report

    def run(
        self, region: str | None, progress: Progress, *, provision: bool, batch_size: int, verify: bool
    ) -> Report:
        with run_lock(self.database, LOCK) as confirm_lock:
            self._namespaces(None)  # A mistyped name fails before anything is provisioned.
            progress("Finding the memory", 0)
            target = memory_resource.find(self.memory_id, region, provision=provision)
            records, report = Records(target, region), Report(target.id)

            def sync(namespace: str, doing: str) -> Sync:
                def on_progress(done: int) -> None:
                    confirm_lock()
                    progress(doing, done)

                return Sync(
                    records, Ledger(self.database, target.id, namespace), report, batch_size, on_progress
                )

            namespaces = self._namespaces(target.id)
            try:
                for name in namespaces:
                    sync(name, "Migrating").converge(self._expected(name, target.id), restart=self.restart)
                for name in namespaces:
                    sync(name, "Waiting for AgentCore's list to catch up").settle()
                for name in namespaces if verify else ():
                    sync(name, "Verifying").verify(self._expected(name, target.id))
            except UnansweredError as error:
                report.stopped = str(error)
            return report

    def _expected(self, namespace: str, target: str | None) -> ExpectedRecords:
        return ExpectedRecords(Branch(self.database, namespace, self.branch), self.kinds, target)

    def _namespaces(self, target: str | None) -> list[str]:
        migrated = (namespace for each, namespace in sync_ledger.scopes(self.database) if each == target)
        known = sorted({*self.database.read(lineage.namespaces), *migrated})
        if self.namespace is not None and self.namespace not in known:
            raise InvalidInputError(f"{self.database.description} has no namespace {self.namespace!r}.")
        chosen = known if self.namespace is None else [self.namespace]
        for name in chosen if self.branch != MAIN else ():
            Branch(self.database, name, self.branch).read(lambda reader: None)  # Fails if there is none.
        return chosen
