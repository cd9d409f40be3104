"""Sorting AWS's errors by what can be done about them."""

from collections.abc import Iterator
from contextlib import contextmanager

from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError
from botocore.exceptions import ConnectionError as NotConnectedError

from ...core.errors import StorageError


class UnansweredError(StorageError):
    """AWS was busy or out of reach through every retry. A write may or may not have happened."""


class RejectedError(StorageError):
    """AWS found fault with the request, and did none of it."""


class NotFoundError(StorageError):
    pass


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        kinds = {400: RejectedError, 409: RejectedError, 404: NotFoundError, 429: UnansweredError}
        kind = UnansweredError if status >= 500 else kinds.get(status, StorageError)
        raise kind(f"AgentCore: {error}") from error
    except (NotConnectedError, HTTPClientError) as error:
        raise UnansweredError(f"AgentCore: {error}") from error
    except BotoCoreError as error:
        raise StorageError(f"AgentCore: {error}") from error
