"""An MCP server over stdio. Run it as a script."""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("shop", log_level="CRITICAL")


@server.tool()
def ship(speed: str) -> str:
    """Ship the order."""
    if speed == "warp":
        raise ToolError("unsupported speed")
    return "shipped"


@server.tool()
def wrap(paper: str) -> str:
    """Wrap the order."""
    return "Error: unsupported paper" if paper == "gold" else "wrapped"


@server.tool()
def insure(plan: str) -> dict[str, bool | str]:
    """Insure the order."""
    return {"ok": False, "error": "unsupported_plan"} if plan == "full" else {"ok": True}


@server.tool()
def weigh(grams: int) -> str:
    """Note the order's weight."""
    return "noted"


@server.tool()
def fetch(page: str) -> str:
    """Fetch a page."""
    return "Welcome to the shop.\n\n<error>Content truncated. Call again to get more.</error>"


if __name__ == "__main__":
    server.run()
