"""The demo: a deploy agent that fails once, and the stand-in model that lets it run with no key."""
