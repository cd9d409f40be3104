"""The demo's world: a simulated deploy tool, the mistake that it invites, and the correction."""

from typing import Literal

from langchain_core.tools import ToolException, tool

TASK = "Deploy checkout-service v2.4"
INSTRUCTIONS = "You deploy services. Make exactly one attempt, then report in one sentence how it ended."
HABIT = {"service": "checkout-service", "version": "v2.4", "strategy": "synchronous_deployment"}
FIX = {"strategy": "async_job_with_health_check"}
ADVICE = "A synchronous deployment times out. Start an async job and wait for its health check."


@tool
def deploy(
    service: str, version: str, strategy: Literal["synchronous_deployment", "async_job_with_health_check"]
) -> str:
    """Deploy a version of a service. The usual strategy is synchronous_deployment."""
    if strategy == "synchronous_deployment":
        raise ToolException(f"The deployment of {service} timed out after 30 seconds.")
    return f"{service} {version} is live and passed its health check."


deploy.handle_tool_error = True
