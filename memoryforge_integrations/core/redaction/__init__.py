"""Keeping secrets out of the store: by name, by shape, and wherever they are echoed."""

from .text import LOOKAHEAD, REDACTED, is_secret_name, redact, redact_together, redact_within, secrets_in

__all__ = [
    "LOOKAHEAD",
    "REDACTED",
    "is_secret_name",
    "redact",
    "redact_together",
    "redact_within",
    "secrets_in",
]
