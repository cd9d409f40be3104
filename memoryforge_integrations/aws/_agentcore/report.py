"""What a migration did, or in a dry run would do. The counts are of records."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Failure:
    namespace: str
    id: str
    reason: str


@dataclass
class Report:
    memory_id: str | None
    created: int = 0
    updated: int = 0
    skipped: int = 0
    retired: int = 0
    relinked: int = 0  # Found in AWS and missing from the ledger.
    duplicates_removed: int = 0
    only_in_agentcore: int = 0
    verified: int = 0
    failures: list[Failure] = field(default_factory=list)
    stopped: str | None = None

    @property
    def converged(self) -> bool:
        return not self.failures and self.stopped is None
