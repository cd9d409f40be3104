import pytest

from memoryforge_integrations import Guard


@pytest.fixture
def guard(local_forge):
    return Guard(local_forge)


@pytest.fixture
def play(guard):
    """Records one run of (tool, args, result) triples, and returns it."""

    def played(task, *calls, **options):
        run = guard.run(task, **options)
        for call in calls:
            run.record(*call)
        return run

    return played


@pytest.fixture
def rules(local_forge):
    return lambda: [
        lesson.rule for lesson in local_forge.experience.lessons() if lesson.active and lesson.rule
    ]
