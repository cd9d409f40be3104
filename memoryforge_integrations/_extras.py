"""The error for a missing optional dependency."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str, package: str, what: str) -> Iterator[None]:
    """Around imports: turns the absence of `package` into advice, and lets any other failure through."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise
        raise ImportError(
            f'{what} needs the "{extra}" extra: pip install "memoryforge-integrations[{extra}]"', name=package
        ) from error
