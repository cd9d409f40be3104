"""Work on whole databases: copying, diagnosing, and syncing with an outside service."""
