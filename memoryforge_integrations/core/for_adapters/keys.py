"""The parts of ids that are read by range. They are stored, so their form is the format's."""

from typing import Any

from ..util.digests import digest


def digits(count: int, *parts: Any) -> str:
    """A digest of the parts as `count` decimal digits, up to 38."""
    return f"{int(digest(*parts), 16) % 10**count:0{count}d}"
