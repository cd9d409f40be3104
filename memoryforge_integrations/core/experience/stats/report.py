"""From counts of events to `Stats`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from typing import Any

from ...display.tables import Rows
from ...storage.rows import events
from ...storage.rows.branch import Branch, Reader
from ...util import clock
from ..failures.signature import gist
from ..learning import tally
from ..learning.tally import Key
from ..model.events import Status
from ..service import Service
from .comparison import compare
from .results import DayStats, RuleStats, Stats, ToolStats, Uses

_ByDay = Mapping[date, Counter[str]]


def report(branch: Branch, service: Service, since: datetime | None) -> Stats:
    until = clock.now()
    since, counts = branch.read(lambda reader: _count(reader, since))
    overall = defaultdict[date, Counter[str]](Counter)
    tools = defaultdict[str, defaultdict[date, Counter[str]]](lambda: defaultdict(Counter))
    lessons = tools.copy()
    groups = defaultdict[tuple[float, str], Counter[str]](Counter)
    for key, number in counts.items():
        if key.section == "groups":
            groups[float(key.subject), key.part][key.name] += number
        else:
            for by_day in (overall, tools[key.subject], lessons[key.part]):
                by_day[key.day][key.name] += number

    known = service.lessons()
    fixed = {each.id for each in known if any(c.is_in_force or c.has_remedy for c in each.cases)}
    views = service.views((each, each.leading_case) for each in known if each.id in lessons)
    rules = (
        RuleStats(
            **_activity(lessons[each.id], tools[each.tool], sorted(lessons[each.id])),
            lesson_id=each.id,
            tool=each.tool,
            rule=each.rule,
            error=gist(each.error),
            active=each.active,
            has_fix=each.id in fixed,
        )
        for each in views
    )
    by_tool = [ToolStats(**_activity(days, days, sorted(days)), tool=tool) for tool, days in tools.items()]
    first = min((key.day for key in counts), default=None)
    span = (max(overall) - min(overall)).days + 1 if overall else 0
    return Stats(
        **_activity(overall, overall, [min(overall) + timedelta(days=number) for number in range(span)]),
        since=since or (tally.midnight(first) if first else None),
        until=until,
        tools=Rows(sorted(by_tool, key=lambda each: (-each.failures, -each.calls, each.tool))),
        rules=Rows(sorted(rules, key=lambda each: (-each.failures - each.holds.count, each.lesson_id))),
        holdout=compare(groups),
    )


def _count(reader: Reader, since: datetime | None) -> tuple[datetime | None, Counter[Key]]:
    # A day's tally cannot be split, and the events that pruning left are no fair sample of that day.
    if since and events.fetch(reader, [tally.id_of(since.date())]):
        since = tally.midnight(since.date())
    return since, tally.count(events.by_run(reader, since))


def _activity(own: _ByDay, of_tool: _ByDay, days: Iterable[date]) -> dict[str, Any]:
    def on(day: date) -> DayStats:
        counts, tool = own.get(day, Counter()), of_tool.get(day, Counter())
        uses = _uses(counts, Status.ADVISED).count, _uses(counts, Status.HELD).count
        return DayStats(day, tool["worked"] + tool["failures"], counts["failures"], *uses)

    total = sum(own.values(), Counter[str]())
    return {
        "calls": sum(each["worked"] + each["failures"] for each in of_tool.values()),
        "failures": total["failures"],
        "advice": _uses(total, Status.ADVISED),
        "holds": _uses(total, Status.HELD),
        "observed": _uses(total, Status.OBSERVED),
        "days": Rows(map(on, days)),
    }


def _uses(counts: Counter[str], status: Status) -> Uses:
    prefix = f"{status} "
    then = {name.removeprefix(prefix): number for name, number in counts.items() if name.startswith(prefix)}
    return Uses(sum(then.values()), **then)
