"""boto3 clients that back off and retry, and give up in time."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, NoRegionError, ReadTimeoutError
from botocore.loaders import create_loader

from ..core.errors import InvalidInputError

# Bedrock's quotas are per minute, and this many attempts span about one.
_ATTEMPTS = 9
_ATTEMPTS_WITH_NO_ANSWER = 2
_CONNECT_SECONDS = 5
_LONGEST_BACKOFF = 20  # botocore's.

# Reading a service's model takes far longer than a call to it, so all clients share what has been read.
_models = create_loader(os.environ.get("AWS_DATA_PATH"))
_reading = threading.Lock()

# For the whole process: Lambda gives it one invocation at a time, whose calls come from several threads.
_deadline = math.inf


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Within this, a call that cannot end in time raises its last error."""
    global _deadline
    _deadline = time.monotonic() + seconds
    try:
        yield
    finally:
        _deadline = math.inf


def client_for(service: str, region: str | None, *, connections: int = 10, timeout: float = 60) -> Any:
    config = Config(
        retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
        connect_timeout=_CONNECT_SECONDS,
        read_timeout=timeout,
        max_pool_connections=connections,
    )
    try:
        session = botocore.session.get_session()  # A new one, since threads cannot share one.
        session.register_component("data_loader", _models)
        with _reading:
            client = session.create_client(
                service, region or os.environ.get("AWS_REGION") or None, config=config
            )
    except NoRegionError:
        raise InvalidInputError("No AWS region is set. Name one, or set AWS_REGION.") from None
    except BotoCoreError as error:
        raise InvalidInputError(f"The AWS settings cannot be used: {error}") from None
    name = client.meta.service_model.service_id.hyphenize()
    client.meta.events.register(f"request-created.{name}", _shorten_timeout)
    client.meta.events.register_first(f"needs-retry.{name}", _veto_retry)
    return client


def _shorten_timeout(request: Any, **_: Any) -> None:
    if (left := _deadline - time.monotonic()) <= 0:
        raise TimeoutError("No time is left for a call to AWS.")
    request.context["read_timeout"] = min(left, request.context["client_config"].read_timeout)


def _veto_retry(attempts: int, caught_exception: Exception | None, **_: Any) -> bool | None:
    """False forbids another attempt, and None leaves it to botocore."""
    silent = isinstance(caught_exception, ReadTimeoutError) and attempts >= _ATTEMPTS_WITH_NO_ANSWER
    backoff = min(2 ** (attempts - 1), _LONGEST_BACKOFF)
    return False if silent or time.monotonic() + backoff + _CONNECT_SECONDS > _deadline else None
