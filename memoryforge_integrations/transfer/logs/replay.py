"""What the guard would have done on a log. Each episode is judged from the earlier ones alone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...core.experience.calls import make_call
from ...core.experience.checking import DEFAULT_FALSE_ALARMS
from ...core.experience.framework_errors import UNKNOWN_TOOL
from ...core.experience.results import Lesson
from ...core.forge import MemoryForge
from .episodes import Episode, Step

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
    lessons: list[ReplayedLesson] = field(default_factory=list)  # The most often caught first.

    @property
    def repeats_caught_percent(self) -> float:
        return round(100 * self.repeats_caught / max(self.repeats, 1), 1)

    @property
    def false_alarms_percent(self) -> float:
        return round(100 * self.false_alarms / max(self.calls - self.failures, 1), 1)


def replay(episodes: Iterable[Episode], false_alarms: float = DEFAULT_FALSE_ALARMS) -> Replay:
    report = Replay()
    known: dict[str, set[str]] = {}
    caught: Counter[tuple[str, str]] = Counter()
    with MemoryForge(":memory:", embeddings=False) as forge:
        for episode in episodes:
            experience, steps = forge.scope(f"env {episode.env}").experience, _distinct(episode.steps)
            verdicts = [
                experience.check(step.tool, step.args, false_alarms=false_alarms, cooldown=_NO_PROBES)
                for step in steps
            ]
            lesson_ids = [episode.record(experience, step).lesson_id for step in steps]
            earlier = known.setdefault(episode.env, set())
            for step, verdict, lesson_id in zip(steps, verdicts, lesson_ids, strict=True):
                report.false_alarms += verdict.hold and lesson_id is None
                report.failures += lesson_id is not None
                if lesson_id in earlier:
                    report.repeats += 1
                    caught[episode.env, lesson_id] += verdict.hold and step.output != UNKNOWN_TOOL
            earlier.update(filter(None, lesson_ids))
            report.episodes += 1
            report.calls += len(steps)
        lessons = [
            ReplayedLesson(env, lesson, caught[env, lesson.id])
            for env in known
            for lesson in forge.scope(f"env {env}").experience.lessons()
        ]
    report.repeats_caught = caught.total()
    report.lessons = sorted(lessons, key=lambda each: (-each.caught, -each.lesson.failures))
    return report


def _distinct(steps: list[Step]) -> list[Step]:
    """Identical retries within an episode count once."""
    first: dict[tuple[str, bool], Step] = {}
    for step in steps:
        first.setdefault((make_call(step.tool, step.args).key, step.ok), step)
    return list(first.values())
