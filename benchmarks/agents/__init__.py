"""Whether failure memory makes the agent of a real model better. Run it with `make bench-agents`."""
