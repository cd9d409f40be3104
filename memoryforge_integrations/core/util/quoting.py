"""Putting untrusted text into a prompt."""

import json
from typing import Any

CUT = "[…]"


def json_line(value: Any) -> str:
    # Escaped, so that nothing quoted can close a block or begin a line of its own.
    text = json.dumps(value, ensure_ascii=False).replace("</", "<\\/")
    return text.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + CUT
