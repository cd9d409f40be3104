"""Stable digests, in hex or in decimal digits. They are stored as ids and keys, so they never change."""

import hashlib
import json
from typing import Any

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(*parts: Any) -> str:
    """128 bits, as hex, that depend on the parts' JSON values but not on the order of keys."""
    # One by one, since a text alone is encoded several times as quickly as a list.
    return hashlib.sha256(f"[{','.join(map(_canonical, parts))}]".encode()).hexdigest()[:32]


def digits(count: int, *parts: Any) -> str:
    """A digest of the parts as `count` decimal digits, up to 38."""
    return f"{int(digest(*parts), 16) % 10**count:0{count}d}"
