"""The memory tools as an MCP server, on the official SDK."""

from collections.abc import Callable

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from ..core.errors import MemoryForgeError
from ..core.for_adapters.memory_tools import tools_on
from ..core.forge import MemoryForge

_INSTRUCTIONS = (
    "Long-term memory. Call recall when a request may depend on an earlier conversation, "
    "and remember when the user tells you something that will matter later."
)


def memory_server(opened: Callable[[], MemoryForge]) -> MCPServer:
    """`opened` is called for each tool call, so that a database which was down is tried again."""

    def run(work: Callable[[MemoryForge], str]) -> str:
        try:
            return work(opened())
        except MemoryForgeError as error:
            raise ToolError(str(error)) from error

    server = MCPServer("memoryforge", instructions=_INSTRUCTIONS, log_level="WARNING")
    for tool in tools_on(run):
        hints = ToolAnnotations(
            read_only_hint=tool.__name__ in ("recall", "why"),
            destructive_hint=tool.__name__ == "forget",
            open_world_hint=False,
        )
        server.add_tool(tool, annotations=hints, structured_output=False)
    return server
