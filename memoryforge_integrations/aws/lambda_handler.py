"""The demo's deploy agent on Lambda: `memoryforge_integrations.aws.lambda_handler.handler`."""

import re

from ..core.forge import MemoryForge
from ..demo import deployment
from ..demo.stand_in import StandInModel
from ._agent_run import RunReport, run_agent
from ._lambda import configured_model, serve

__all__ = ["handler"]

_RELEASE = re.compile(r"(?P<service>[\w.-]+) (?P<version>v\d+(?:\.\d+)*)")


def _deploy_agent(forge: MemoryForge, task: str) -> RunReport:
    model = configured_model() or _stand_in(task)
    account = run_agent(forge, model, [deployment.deploy], deployment.INSTRUCTIONS, task)
    # This stands in for the operator who sees the timeout and says what to do instead.
    for outcome in (step.outcome for step in account.steps):
        if outcome.lesson_id and outcome.args.get("strategy") == deployment.HABIT["strategy"]:
            forge.experience.teach(
                outcome.tool, outcome.args, deployment.ADVICE, fix=deployment.FIX, task=task
            )
    return account


def _stand_in(task: str) -> StandInModel:
    release = found.groupdict() if (found := _RELEASE.search(task)) else {}
    return StandInModel(tool=deployment.deploy.name, args=deployment.HABIT | release)


handler = serve(_deploy_agent)
