"""What uses lessons: holding a call, advising a run, and adapting a plan."""
