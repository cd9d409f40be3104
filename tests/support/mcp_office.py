"""An MCP server over stdio that uses more of the protocol than tool calls. Run it as a script."""

import os

from mcp import types
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("office", instructions="Be polite.", log_level="CRITICAL")


class Answer(BaseModel):
    room: str


@server.tool()
def deploy(strategy: str, service: str = "cart") -> str:
    """Deploy a service."""
    if strategy == "sync":
        raise ToolError(f"unsupported strategy '{strategy}'")
    return "deployed"


@server.tool()
async def count(ctx: Context) -> str:
    """Report progress, and a variable of the environment."""
    await ctx.report_progress(1, 2)
    return os.environ["OFFICE_TOKEN"]


@server.tool()
async def book(ctx: Context) -> str | types.InputRequiredResult:
    """Ask the person for a room, in the way of the client's protocol."""
    if ctx.protocol_version < "2026":
        return (await ctx.elicit("Which room?", Answer)).data.room
    if ctx.input_responses:
        return ctx.input_responses["room"].content["room"]
    form = types.ElicitRequestFormParams(message="Which room?", requested_schema=Answer.model_json_schema())
    return types.InputRequiredResult(input_requests={"room": types.ElicitRequest(params=form)})


@server.resource("office://plan")
def plan() -> str:
    return "Two floors."


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name}."


if __name__ == "__main__":
    server.run()
