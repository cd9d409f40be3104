"""Bringing one namespace's records in line with its memories.

AWS mints the ids, and its list lags. So a create is written to the ledger before it is sent, to be
replayed with the same token after a crash, and whatever the list does not confirm is read by id.
"""

import itertools
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from ...core.storage.admin.sync_ledger import Ledger, LedgerLine, PartKey, PendingBatch
from ...core.storage.rows.branch import chunks
from ...core.util import clock
from . import ratings, record_format
from .errors import RejectedError
from .expected_records import ExpectedRecord, ExpectedRecords
from .memory_resource import path_of
from .record_api import RETRY_SECONDS, Record, Records
from .record_format import Part
from .report import Failure, Report

_LONGEST_LIST_LAG = timedelta(minutes=3)  # Twice the longest that has been reported.
_POLL_SECONDS = 5


class _Listed(NamedTuple):
    hash: str
    rating_count: int


class Sync:
    """`on_progress` is called before each step, with how many records were dealt with since the last."""

    def __init__(
        self,
        records: Records,
        ledger: Ledger,
        report: Report,
        batch_size: int,
        on_progress: Callable[[int], None],
    ) -> None:
        self._records, self._ledger, self._report = records, ledger, report
        self._batch_size, self._on_progress = batch_size, on_progress
        self._namespace = ledger.namespace
        self._lines = ledger.lines()
        self._listed: dict[PartKey, dict[str, _Listed]] = {}

    def converge(self, expected: ExpectedRecords, *, restart: bool) -> None:
        if self._ledger.is_new():
            # An earlier ledger may have been lost, and the list may not show its records yet.
            self._ledger.set_doubt(None if self._records.resource.is_new else clock.now())
        self._read_list()
        for batch in self._ledger.batches():
            self._resolve(batch)
        failed = self._sync_all(expected, restart, progress=True)
        for delay in RETRY_SECONDS:
            if failed:
                time.sleep(delay)
                failed = self._sync_all([wanted for wanted, _ in failed], restart, progress=False)
        self._fail({wanted.part.key[0]: reason for wanted, reason in failed} | expected.unfit)

        dropped = [line for line in self._lines.values() if expected.has_dropped(line)]
        self._remove_extras(expected.is_extra_part)
        ours = {id for id, _ in self._lines}
        self._report.only_in_agentcore += sum(
            not expected.knows(id) and id not in ours for id, _ in self._listed
        )
        self._retire(dropped)

    def settle(self) -> None:
        """If records may exist that the ledger lacks, wait until the list shows them, and remove them."""
        if (doubted_at := self._ledger.doubted_at()) is None:
            return
        since = [line for line in self._lines.values() if line.created_at >= doubted_at]
        while since:
            overdue = clock.now() > doubted_at + _LONGEST_LIST_LAG
            self._read_list()
            if overdue or all(line.record_id in self._listed.get(line.key, ()) for line in since):
                self._remove_extras(lambda _: False)
                break
            time.sleep(_POLL_SECONDS)
        if since or clock.now() > doubted_at + _LONGEST_LIST_LAG:
            self._ledger.set_doubt(None)

    def verify(self, expected: ExpectedRecords) -> None:
        """Read every record back by its id, and compare it with its memory."""
        wrong = {}
        for wanted in expected:
            self._on_progress(1)
            line = self._lines.get(wanted.part.key)
            record = line and self._records.get(line.record_id, line.created_at)
            if record and record.part and record.part.hash == wanted.part.hash:
                self._report.verified += 1
                continue
            wrong[wanted.part.key[0]] = f"Verification: its record {'differs' if record else 'is missing'}."
            if line:  # The next run then looks at the record, whatever the list says.
                self._note([line._replace(hash="")])
        self._fail(wrong)

    def _read_list(self) -> None:
        listed: defaultdict[PartKey, dict[str, _Listed]] = defaultdict(dict)
        for number, record in enumerate(self._records.under(path_of(self._namespace))):
            if number % 1000 == 0:
                self._on_progress(0)
            if (part := record.part) and part.content["namespace"] == self._namespace:
                listed[part.key][record.id] = _Listed(part.hash, sum(part.ratings.values()))
        self._listed = dict(listed)

    def _resolve(self, batch: PendingBatch) -> None:
        """Find out what became of a create that an earlier run got no answer to."""
        self._ledger.set_doubt(clock.now())  # Nobody knows how long AWS honours a token.
        if any(part.key in self._listed for part in _parts_of(batch)):
            self._ledger.note([], answers=batch)
        else:
            self._send(batch)

    def _sync_all(
        self, wanted_records: Iterable[ExpectedRecord], restart: bool, *, progress: bool
    ) -> list[tuple[ExpectedRecord, str]]:
        failed, rest = [], iter(wanted_records)
        while some := list(itertools.islice(rest, self._batch_size)):
            self._on_progress(len(some) * progress)
            reasons = self._sync_batch(some, restart)
            failed += [(wanted, reasons[wanted.part.key]) for wanted in some if wanted.part.key in reasons]
        return failed

    def _sync_batch(self, wanted_records: Sequence[ExpectedRecord], restart: bool) -> dict[PartKey, str]:
        """Create, update or skip each. Returns the reasons for failures."""
        new, changed, noted = [], [], []
        for wanted in wanted_records:
            if not restart and self._is_confirmed(wanted.part):
                self._report.skipped += 1
            elif (record := self._current(wanted.part.key)) is None:
                new.append(wanted.part.text(wanted.entry, ratings.included(wanted.entry)))
            else:
                line = self._line_for(wanted.part, record)
                if line != self._lines.get(line.key):
                    noted.append(line)
                if restart or line.hash != wanted.part.hash:
                    changed.append((wanted, record, line))
                else:
                    self._report.skipped += 1
        self._note(noted)
        reasons = self._update(changed)
        if new:
            reasons |= self._create(new)
        return reasons

    def _is_confirmed(self, part: Part) -> bool:
        line, listed = self._lines.get(part.key), self._listed.get(part.key, {})
        if line is None or listed.keys() != {line.record_id}:
            return False
        return line.hash == listed[line.record_id].hash == part.hash

    def _current(self, key: PartKey) -> Record | None:
        """The record to keep: the most rated one and, among equals, the ledger's."""
        line = self._lines.get(key)
        counts = {line.record_id: 0} if line else {}
        counts |= {id: listed.rating_count for id, listed in self._listed.get(key, {}).items()}
        for id in sorted(counts, key=lambda id: -counts[id]):
            if record := self._records.get(id, line.created_at if line and id == line.record_id else None):
                return record
        return None

    def _line_for(self, part: Part, record: Record) -> LedgerLine:
        hash, line = record.part.hash if record.part else "", self._lines.get(part.key)
        if line and line.record_id == record.id:
            return line._replace(kind=part.content["kind"], hash=hash)
        self._report.relinked += 1
        return LedgerLine(*part.key, part.content["kind"], record.id, hash, record.created_at)

    def _create(self, texts: list[str]) -> dict[PartKey, str]:
        batch = PendingBatch(str(uuid.uuid4()), texts, clock.now())
        self._ledger.add_pending(batch)
        reasons, rejected = self._send(batch)
        if not rejected or len(texts) == 1:
            return reasons
        half = len(texts) // 2  # One bad record must not sink the others.
        return self._create(texts[:half]) | self._create(texts[half:])

    def _send(self, batch: PendingBatch) -> tuple[dict[PartKey, str], bool]:
        """The reasons for failures, and whether AWS rejected the batch as a whole."""
        parts = _parts_of(batch)
        try:
            ids, reasons = self._records.create(self._namespace, batch)
        except RejectedError as error:
            self._ledger.note([], answers=batch)
            return {part.key: str(error) for part in parts}, True
        now = clock.now()
        made = [(parts[position], id) for position, id in ids.items()]
        self._note(
            [LedgerLine(*part.key, part.content["kind"], id, part.hash, now) for part, id in made], batch
        )
        self._report.created += len(made)
        return {parts[position].key: reason for position, reason in reasons.items()}, False

    def _update(self, changed: Sequence[tuple[ExpectedRecord, Record, LedgerLine]]) -> dict[PartKey, str]:
        texts = {
            record.id: wanted.part.text(wanted.entry, _ratings(wanted, record))
            for wanted, record, _ in changed
        }
        reasons = self._records.update(self._namespace, texts)
        done = [
            line._replace(hash=wanted.part.hash)
            for wanted, _, line in changed
            if line.record_id not in reasons
        ]
        self._note(done)
        self._report.updated += len(done)
        return {line.key: reasons[line.record_id] for _, _, line in changed if line.record_id in reasons}

    def _remove_extras(self, is_extra: Callable[[PartKey], bool]) -> None:
        extras: dict[str, PartKey] = {}
        for key, listed in self._listed.items():
            if (line := self._lines.get(key)) or is_extra(key):
                others = (id for id in listed if line is None or id != line.record_id)
                extras |= {id: key for id in others if self._records.get(id)}
        reasons = self._delete(dict.fromkeys(extras))
        self._report.duplicates_removed += len(extras) - len(reasons)
        self._fail({extras[id][0]: f"A duplicate stays. {reason}" for id, reason in reasons.items()})

    def _retire(self, lines: Sequence[LedgerLine]) -> None:
        reasons = self._delete({line.record_id: line for line in lines})
        gone = [line.key for line in lines if line.record_id not in reasons]
        self._ledger.remove(gone)
        for key in gone:
            del self._lines[key]
        self._report.retired += len(gone)
        self._fail({line.id: reasons[line.record_id] for line in lines if line.record_id in reasons})

    def _delete(self, records: Mapping[str, LedgerLine | None]) -> dict[str, str]:
        reasons = dict.fromkeys(records, "")
        for delay in (0, *RETRY_SECONDS):
            if not reasons:
                break
            time.sleep(delay)
            for ids in chunks(list(reasons), self._batch_size):
                self._on_progress(0)
                failed = self._records.delete(ids)
                for id in ids:
                    # The error codes are not documented, so only a look tells "already gone" from a failure.
                    line = records[id]
                    if id in failed and self._records.get(id, line.created_at if line else None):
                        reasons[id] = failed[id]
                    else:
                        del reasons[id]
        return reasons

    def _note(self, lines: Sequence[LedgerLine], answers: PendingBatch | None = None) -> None:
        self._ledger.note(lines, answers=answers)
        self._lines |= {line.key: line for line in lines}

    def _fail(self, reasons: Mapping[str, str]) -> None:
        known = {(failure.namespace, failure.id) for failure in self._report.failures}
        self._report.failures += [
            Failure(self._namespace, id, reason)
            for id, reason in reasons.items()
            if (self._namespace, id) not in known
        ]


def _parts_of(batch: PendingBatch) -> list[Part]:
    return list(filter(None, map(record_format.parse, batch.texts)))


def _ratings(wanted: ExpectedRecord, record: Record) -> ratings.Totals:
    """An update keeps the ratings given in AgentCore, unless they were about another text."""
    own, old = ratings.included(wanted.entry), record.part
    if old is None or old.content["text_hash"] != wanted.part.content["text_hash"]:
        return own
    return ratings.greatest(own, old.ratings)
