"""A tool call made fit to store, and what it is for."""
