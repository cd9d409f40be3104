"""What a log was read as."""

from memoryforge_integrations.core.experience.calls.call import make_call
from memoryforge_integrations.core.experience.failures.classify import classify


def told(log):
    """Each run's task and replies. A reply is the first argument and the ending of each of its calls."""

    def step_told(step):
        return next(iter(step.args.values())), classify(make_call(step.tool, step.args), step.result).ending

    return [(run.task, [sorted(map(step_told, reply)) for reply in run.replies()]) for run in log]
