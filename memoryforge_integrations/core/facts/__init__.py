"""Long-term memory of conversations: their turns, and the facts and instructions in them."""
