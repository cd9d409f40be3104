"""The shared core. It imports no agent framework, and nothing in it is public by this path."""
