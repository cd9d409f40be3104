"""Agent logs: reading them, learning from them, and replaying them against the guard."""
