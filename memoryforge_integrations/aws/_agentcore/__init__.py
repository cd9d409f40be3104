"""AgentCore Memory: migrating to it, reading from it, and pulling everything back."""
