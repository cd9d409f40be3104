"""Keeping secrets out of the store: by name, by shape, and wherever they are echoed."""

from .fields import secret_fields
from .names import is_secret_name, mentions_secrets
from .text import LOOKAHEAD, redact, redact_together, redact_within, secrets_in
from .values import REDACTED, is_random, is_unlike_a_word

__all__ = [
    "LOOKAHEAD",
    "REDACTED",
    "is_random",
    "is_secret_name",
    "is_unlike_a_word",
    "mentions_secrets",
    "redact",
    "redact_together",
    "redact_within",
    "secret_fields",
    "secrets_in",
]
