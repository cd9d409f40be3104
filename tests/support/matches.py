"""Shorthand for tests of search."""

MODES = ("hybrid", "vector", "text")


def ids(matches):
    return [match.memory.id for match in matches]


def remember_all(forge, texts, **options):
    """Store a mapping of ids to texts."""
    forge.remember_many({"id": id, "text": text, **options} for id, text in texts.items())
