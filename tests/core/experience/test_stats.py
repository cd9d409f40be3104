"""`experience.stats()`: its counts, what pruning does to them, and the holdout's comparison."""

import json
import random
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from unittest import mock

import pytest

from benchmarks.holdout import simulate, true_effects
from memoryforge_integrations import Guard, InvalidInputError
from memoryforge_integrations.core.experience.learning import tally
from memoryforge_integrations.core.experience.risk.tool_history import WINDOWS
from memoryforge_integrations.core.experience.stats.comparison import compare
from memoryforge_integrations.core.experience.stats.results import Uses
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.rows import events, old_versions
from memoryforge_integrations.core.util import clock
from tests.support.cli import memoryforge

WRONG, RIGHT, ERROR = {"format": "CSV"}, {"format": "csv"}, ValueError("format must be lowercase")


def figures(forge, since=None):
    return replace(forge.experience.stats(since), until=None)


def hold_and_then(forge, *calls, **options):
    run = Guard(forge, **options).run("Export the orders")
    run.check("export", WRONG)
    for call in calls:
        run.record(*call)


def test_failures_and_holds_by_day_tool_and_rule(forge, advance_time):
    hold_and_then(forge, ("export", WRONG, ERROR), ("export", RIGHT, "done"))
    for _ in range(2):
        forge.experience.record("print", {"tray": 9}, error="invalid tray")
    advance_time(days=2)
    forge.experience.teach("export", WRONG, "Write the format in lowercase.")
    hold_and_then(forge, ("export", RIGHT, "done"))
    hold_and_then(forge, ("export", WRONG, ERROR))
    hold_and_then(forge, ("mail", {}, "sent"))
    hold_and_then(forge)
    hold_and_then(forge, ("export", WRONG, ERROR), mode="observe")
    hold_and_then(forge, ("log_in", {}, "hello"), ("export", WRONG, "done"))
    hold_and_then(forge, ("export", WRONG, "done"))
    Guard(forge).run("Export the orders").advice()

    stats = forge.experience.stats()
    assert [(day.calls, day.failures, day.holds) for day in stats.days] == [(4, 3, 0), (0, 0, 0), (7, 2, 6)]
    assert stats.holds == Uses(6, worked=2, unchanged_worked=1, unchanged_failed=1, other_tool=1, no_call=1)
    assert (stats.observed, stats.advice) == (Uses(1, unchanged_failed=1), Uses(1, no_call=1))
    assert [(each.tool, each.calls, each.failures) for each in stats.tools[:2]] == [
        ("export", 7, 3),
        ("print", 2, 2),
    ]
    assert [(each.tool, each.failures, each.holds.count) for each in stats.rules] == [
        ("export", 3, 6),
        ("print", 2, 0),
    ]
    assert [each.error for each in stats.unfixed] == ["invalid tray"]
    assert stats.holdout is None
    assert forge.experience.stats(clock.now() - timedelta(days=1)).failures == 2
    with pytest.raises(InvalidInputError, match="no time zone"):
        forge.experience.stats(datetime.fromisoformat("2026-01-01"))


def test_pruning_any_events_in_any_order_changes_no_figure(forge, advance_time):
    for seed in range(2):
        simulate(forge, seed, runs=12, heeds=0.5, holdout=0.3 + seed / 10)
        advance_time(days=1)
    before, branch, chance = figures(forge), handle_of(forge).branch, random.Random(0)
    assert min(before.holds.count, before.advice.count, before.observed.count, before.holdout.rated_runs) > 0

    def prune_some(writer):
        rows = [row for row in events.by_run(writer, None) if row.status != "tally"]
        chosen = chance.sample(rows, min(len(rows), 25))
        tally.keep(writer, chosen)
        old_versions.drop_events(writer, [row.id for row in chosen])
        return chosen

    def without_wording(stats):  # A rule's words depend on the calls that are left.
        return replace(stats, rules=[replace(each, rule="") for each in stats.rules])

    while branch.write(None, prune_some):
        assert without_wording(figures(forge)) == without_wording(before)


def test_expire_and_an_export_change_no_figure_and_a_pruned_day_counts_whole(local_forge, tmp_path):
    simulate(local_forge, 0, runs=15, heeds=0.5)
    before, branch = figures(local_forge), handle_of(local_forge).branch
    stored = branch.read(lambda reader: len(list(events.by_run(reader, None))))
    assert figures(local_forge, now := clock.now()).since == now

    with mock.patch.dict(WINDOWS, worked=2):
        local_forge.expire()

    assert branch.read(lambda reader: len(list(events.by_run(reader, None)))) < stored - 10
    assert figures(local_forge) == before == figures(local_forge, now)
    memoryforge("export", tmp_path / "all.jsonl", "--url", tmp_path / "local.db").check_returncode()
    memoryforge("import", tmp_path / "all.jsonl", "--url", tmp_path / "copy.db").check_returncode()
    copied = json.loads(memoryforge("stats", "--json", "--url", tmp_path / "copy.db").stdout)
    assert (copied["calls"], copied["holdout"]["guarded_runs"]) == (before.calls, before.holdout.guarded_runs)


@pytest.mark.parametrize(("heeds", "verdict"), [(1, "helps"), (0, "no clear difference")])
def test_the_interval_covers_a_known_effect_and_claims_none_without_one(local_forge, heeds, verdict):
    simulate(local_forge, 0, runs=130 if heeds else 80, heeds=heeds, holdout=0.5)
    comparison = local_forge.experience.stats().holdout
    assert comparison.verdict == verdict
    assert all(each.low <= true_effects(heeds)[each.name] <= each.high for each in comparison.effects)


def test_runs_with_no_call_count_and_late_feedback_joins_its_group(local_forge, tmp_path):
    runs = [Guard(local_forge, holdout=0.5).run("Say hello", id=str(number)) for number in range(10)]
    for run in runs:
        run.advice()
        local_forge.experience.feedback(run.id, not run.held_out)

    comparison = local_forge.experience.stats().holdout
    assert (comparison.held_out_runs, comparison.rated_runs) == (sum(run.held_out for run in runs), 10)
    assert [(each.guarded, each.held_out, each.low) for each in comparison.effects[3:]] == [
        (1, 0, None),
        (0, 1, None),
    ]
    assert "Too little data" in memoryforge("stats", "--since", "7d", "--url", tmp_path / "local.db").stdout


def test_it_says_when_another_adapter_advises_held_out_runs(local_forge):
    local_forge.experience.teach("export", WRONG, "Write the format in lowercase.")
    runs = [Guard(local_forge, holdout=0.5).run("Export", id=str(number)) for number in range(6)]
    held_out = [run.id for run in runs if run.held_out]
    Guard(local_forge).run("Export", id=held_out[0]).advice()
    assert "reached 1 of the held-out runs" in local_forge.experience.stats().holdout.summary


def sums_of(*runs):
    """Each is how many runs there are, their failures, and their working calls."""
    sums = Counter()
    for count, failures, worked in runs:
        each = {"runs": 1, "failures": failures, "failed_runs": failures > 0, "worked": worked}
        each |= {"failures squared": failures**2, "worked squared": worked**2}
        sums.update({name: count * number for name, number in each.items()})
    return sums


@pytest.mark.parametrize(
    ("guarded", "held_out", "verdict"),
    [
        ([(500, 1, 1), (500, 0, 1)], [(100, 1, 1), (900, 0, 1)], "hurts"),
        ([(500, 0, 0), (500, 0, 1)], [(500, 1, 1), (500, 0, 1)], "mixed"),  # Holds made it give up.
        ([(1000, 0, 1)], [(2, 200, 1), (998, 0, 1)], "no clear difference"),  # 400 calls, but two runs.
        ([(1000, 0, 1)], [(29, 5, 1)], "too little data"),
    ],
)
def test_verdicts(guarded, held_out, verdict):
    assert (
        compare({(0.5, "guarded"): sums_of(*guarded), (0.5, "held_out"): sums_of(*held_out)}).verdict
        == verdict
    )


def test_a_smaller_holdout_in_better_times_is_no_effect():
    early = {(0.5, group): sums_of((1000, 1, 1)) for group in ("guarded", "held_out")}
    late = {(0.05, "guarded"): sums_of((1900, 0, 1)), (0.05, "held_out"): sums_of((100, 0, 1))}
    assert compare(early | late).effects[1].difference == pytest.approx(0)


@pytest.mark.parametrize("since", ["yesterday", "03/04/2026", "9" * 12 + "d"])
def test_the_command_refuses_a_time_that_it_cannot_read(since, tmp_path):
    refused = memoryforge("stats", "--since", since, "--url", tmp_path / "m.db")
    assert (refused.returncode, "such as 12h" in refused.stderr) == (2, True)
