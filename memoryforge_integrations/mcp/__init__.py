"""The Model Context Protocol: a proxy that guards any stdio server, and a server of the memory tools."""
