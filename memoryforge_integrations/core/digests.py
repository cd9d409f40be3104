"""Stable digests. They are stored as ids and keys, so their form is part of the format."""

import hashlib
import json
from typing import Any


def digest(*parts: Any) -> str:
    """128 bits, as hex, that depend on the parts' JSON values but not on the order of keys."""
    canonical = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()[:32]
