"""What the guard would have done on a log: each call is put to it as a live agent would."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...core.experience.calls.call import make_call
from ...core.experience.checking.verdict import DEFAULT_FALSE_ALARMS
from ...core.experience.failures.classify import IsFailure
from ...core.experience.model.results import Lesson
from ...core.forge import MemoryForge
from ...guard import Guard, Outcome
from .runs import LoggedRun

_NO_PROBES = 1e9  # A log has no clock, so no cool-down ends, however long the replay takes.


@dataclass(frozen=True)
class ReplayedLesson:
    env: str
    lesson: Lesson
    caught: int


@dataclass
class Replay:
    episodes: int = 0
    calls: int = 0
    failures: int = 0
    repeats: int = 0  # Failures whose lesson an earlier episode had taught.
    repeats_caught: int = 0
    false_alarms: int = 0
    holds: int = 0  # With those of calls that the log shows were not run.
    lessons: list[ReplayedLesson] = field(default_factory=list)  # The most often caught first.
    left_out: dict[str, int] = field(default_factory=dict)  # Calls that teach nothing, by the reason.

    @property
    def repeats_caught_percent(self) -> float:
        return round(100 * self.repeats_caught / max(self.repeats, 1), 1)

    @property
    def false_alarms_percent(self) -> float:
        return round(100 * self.false_alarms / max(self.calls - self.failures, 1), 1)


def replay_runs(
    episodes: Iterable[LoggedRun], false_alarms: float = DEFAULT_FALSE_ALARMS, is_failure: IsFailure = None
) -> Replay:
    report = Replay()
    known: dict[str, set[str]] = {}
    caught: Counter[tuple[str, str]] = Counter()
    with MemoryForge(":memory:", embeddings=False) as forge:
        guard = Guard(
            forge,
            namespace=_namespace,
            is_failure=is_failure,
            false_alarms=false_alarms,
            cooldown=_NO_PROBES,
            fail_closed=True,
        )
        for logged in episodes:
            outcomes, held = _play(guard, logged)
            earlier = known.setdefault(logged.env, set())
            for (call, lesson_id), outcome in outcomes.items():
                report.failures += lesson_id is not None
                report.false_alarms += call in held and outcome.ending in ("worked", "bad_news")
                if lesson_id in earlier:
                    report.repeats += 1
                    caught[logged.env, lesson_id] += call in held
            earlier.update(lesson_id for _, lesson_id in outcomes if lesson_id)
            report.episodes += 1
            report.calls += len(outcomes)
            report.holds += len(held)
        lessons = [
            ReplayedLesson(env, lesson, caught[env, lesson.id])
            for env in known
            for lesson in forge.scope(_namespace(env)).experience.lessons()
        ]
    report.repeats_caught = caught.total()
    report.lessons = sorted(lessons, key=lambda each: (-each.caught, -each.lesson.failures))
    return report


def _play(guard: Guard, logged: LoggedRun) -> tuple[dict[tuple[str, str | None], Outcome], set[str]]:
    """The outcomes by call and lesson, so that identical retries count once, and the calls that were held."""
    run = guard.run(logged.task, id=logged.run, context=logged.env)
    outcomes: dict[tuple[str, str | None], Outcome] = {}
    held = set()
    for steps in logged.replies():
        decisions = run.review((step.tool, step.args) for step in steps)
        for step, decision in zip(steps, decisions, strict=True):
            call = make_call(step.tool, step.args).key
            if decision.lessons:
                held.add(call)
            if (
                outcome := run.record(step.tool, step.args, step.result, call_id=step.id)
            ).ending != "not_run":
                outcomes.setdefault((call, outcome.lesson_id), outcome)
    return outcomes, held


def _namespace(env: str) -> str:
    return f"env {env}"
