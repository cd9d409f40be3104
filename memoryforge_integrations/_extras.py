"""The error for a missing optional dependency."""

from collections.abc import Iterator
from contextlib import contextmanager


def advice(extra: str, what: str) -> str:
    return f'{what} needs the "{extra}" extra: pip install "memoryforge-integrations[{extra}]"'


@contextmanager
def needing(extra: str, package: str, what: str) -> Iterator[None]:
    """Around imports: turns the absence of `package` into advice, and lets any other failure through."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise
        raise ImportError(advice(extra, what), name=package) from error
