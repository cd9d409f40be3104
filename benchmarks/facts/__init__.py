"""Whether the current fact reaches the prompt after it has changed."""
