"""Memory and a callback for the chains and agents of `langchain-classic`."""
