"""The commands on agent logs: `replay` and `learn`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..core.experience.checking.verdict import DEFAULT_FALSE_ALARMS
from ..core.forge import MemoryForge
from ..transfer.logs.learn import learn_runs
from ..transfer.logs.log_file import Log, left_out_note, open_log
from ..transfer.logs.replay import Replay, replay_runs
from .experience import lesson_table
from .options import AsJson, Branch, Namespace, Url
from .output import out, plain, print_json, progress_bar, warn

commands = typer.Typer()

LogFile = Annotated[
    Path,
    typer.Argument(
        help="Episodes, a provider's or framework's messages, a Claude Code transcript, or LangSmith, "
        "Langfuse or OpenTelemetry traces. JSON or JSON Lines, plain or gzip."
    ),
]
Failure = Annotated[
    str | None,
    typer.Option(help="A regular expression that finds the failures among a message log's results."),
]

_TOP_LESSONS = 5


@commands.command()
def replay(
    file: LogFile,
    false_alarms: Annotated[
        float, typer.Option(help="The share of good calls that may be held.")
    ] = DEFAULT_FALSE_ALARMS,
    failure: Failure = None,
    as_json: AsJson = False,
) -> None:
    """Show what the guard would have saved you on your own logs. Nothing is stored."""
    log = open_log(file, failure)
    with progress_bar() as progress:
        report = replay_runs(
            progress.track(log, total=log.episodes, description="Replaying"), false_alarms, log.is_failure
        )
    if not as_json:
        _show(report)
        _show_left_out(log)
        return
    top = [
        asdict(each.lesson) | {"env": each.env, "caught": each.caught}
        for each in report.lessons[:_TOP_LESSONS]
    ]
    shares = {name: getattr(report, name) for name in ("repeats_caught_percent", "false_alarms_percent")}
    lessons = {"lessons": len(report.lessons), "top_lessons": top}
    print_json(vars(report) | shares | lessons | {"left_out": log.left_out})


@commands.command()
def learn(
    file: LogFile,
    failure: Failure = None,
    per_env: Annotated[
        bool, typer.Option("--per-env", help='Keep each "env" apart, in the namespace NAMESPACE/ENV.')
    ] = False,
    url: Url = None,
    namespace: Namespace = "default",
    branch: Branch = "main",
    as_json: AsJson = False,
) -> None:
    """Store the outcomes and lessons in a log. Learning it again changes nothing."""
    log = open_log(file, failure)
    names = {env: f"{namespace}/{env}" if per_env and env else namespace for env in log.envs}
    with MemoryForge(url, branch=branch) as forge, progress_bar() as progress:
        memories = {name: forge.scope(name) for name in names.values()}
        episodes = progress.track(log, total=log.episodes, description="Learning")
        calls, new = learn_runs(episodes, lambda env: memories[names[env]], log.is_failure)
        lessons = sum(len(each.experience.lessons()) for each in memories.values())
    if as_json:
        counts = {"episodes": log.episodes, "calls": calls, "new_calls": new, "lessons": lessons}
        print_json(counts | {"namespaces": sorted(memories), "left_out": log.left_out})
        return
    out.print(plain(f"Read {calls:,} calls in {log.episodes:,} episodes; {new:,} were new."))
    out.print(plain(f"Lessons in {', '.join(sorted(memories))}: {lessons:,}."))
    if len(log.envs) > 1 and not per_env:
        out.print(plain(f"The log's {len(log.envs)} envs share that namespace. --per-env keeps them apart."))
    _show_left_out(log)


def _show_left_out(log: Log) -> None:
    if log.left_out:
        warn(left_out_note(log.left_out))


def _show(report: Replay) -> None:
    good = report.calls - report.failures
    out.print(
        plain(f"{report.calls:,} calls in {report.episodes:,} episodes, of which {report.failures:,} failed.")
    )
    for label, part, whole, percent in [
        (
            "Repeats caught:",
            report.repeats_caught,
            f"{report.repeats:,} repeated failures",
            report.repeats_caught_percent,
        ),
        ("False alarms:  ", report.false_alarms, f"{good:,} good calls", report.false_alarms_percent),
    ]:
        out.print(plain(f"{label} {part:,} of {whole} ({percent}%)", "bold"))
    if top := report.lessons[:_TOP_LESSONS]:
        out.print(plain(f"\nThe top {len(top)} of {len(report.lessons):,} lessons:"))
        out.print(lesson_table([each.lesson for each in top], [each.caught for each in top]))
    elif not report.failures:
        out.print(plain("If some results in a message log are failures, --failure tells which."))
